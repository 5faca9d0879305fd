/* Linear algebra in double precision. */
#ifndef MSENSE_COMPRESS_ALGEBRA_H
#define MSENSE_COMPRESS_ALGEBRA_H

#include "base/portable.h"

/* Of a symmetric n x n matrix, which is overwritten: the eigenvalues, largest first, and their unit
 * vectors as rows. `values` needs room for 3n. */
void msense_eigen(double *matrix, size_t n, double *values, double *vectors);

double msense_dot(const double *a, const double *b, size_t count);

static inline void msense_add_multiple(double *restrict to, double factor,
                                       const double *restrict from, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += factor * from[i];
}

#endif
