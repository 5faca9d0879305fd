/* Linear algebra in double precision. */
#ifndef MSENSE_COMPRESS_ALGEBRA_H
#define MSENSE_COMPRESS_ALGEBRA_H

#include "base/pool.h"
#include "kernels/kernels.h"

/* Rows are padded with zeros to whole vectors. */
enum { MSENSE_ALIGNED_DOUBLES = 8 };

static inline size_t msense_eigen_stride(size_t n) {
    return (size_t)msense_round_up(n, MSENSE_ALIGNED_DOUBLES);
}

/* A symmetric n x n matrix on its way to eigenvectors. Usually few of those are wanted, so the
 * steps that lead to them are kept, and taken back for just those. */
typedef struct msense_eigen {
    const msense_training_kernels *kernels;
    size_t n;
    double *matrix; /* with that stride; overwritten */
    double *values; /* largest first */
    size_t *places; /* where each lay on the diagonal */
    struct msense_turn *turns;
    size_t turn_count;
} msense_eigen;

/* Fills in all that follows `matrix`, from the pool. */
msense_status msense_find_eigenvalues(msense_eigen *eigen, msense_pool *pool, msense_error *error);

/* Writes the unit vectors of the first `count` values, as the columns of an n x count matrix.
 * `work` needs room for `count`. */
void msense_find_eigenvectors(const msense_eigen *eigen, size_t count, double *vectors,
                              double *work);

double msense_dot(const double *a, const double *b, size_t count);

static inline void msense_add_multiple(double *__restrict to, double factor,
                                       const double *__restrict from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

#endif
