/* The support vector machine of one pair of classes, by sequential minimal optimisation. */
#ifndef MSENSE_TRAIN_SMO_H
#define MSENSE_TRAIN_SMO_H

#include "classifiers/svm.h"
#include "train/training.h"

/* What all pairs share. */
typedef struct msense_svm_problem {
    const msense_training *training;
    const msense_svm_config *config;
    msense_similarity similarity;
    const msense_vector_bank *banks; /* per class */
    const float *diagonal;           /* each row's similarity to itself */
} msense_svm_problem;

/* A solver, for one thread. Its arrays hold the rows of the first class and then the second's. */
typedef struct msense_smo {
    const msense_svm_problem *problem;
    size_t classes[2];
    size_t counts[2];
    msense_dual dual;
    float *diagonal;
    double
        *weights; /* label x alpha, with the label +1 for the first class and -1 for the second */
    double bias;

    /* Rows of the kernel matrix, replaced in turn. */
    float *cache;
    size_t cache_floats;
    size_t slots; /* at least 2 */
    size_t next_slot;
    uint32_t *slot_of; /* per row: 1 + its slot, or 0 */
    uint32_t *row_in;  /* per slot: 1 + its row, or 0 */
} msense_smo;

/* A solver for pairs of up to `rows` rows. Failure shows in the pool. */
msense_smo msense_smo_new(msense_pool *pool, const msense_svm_problem *problem, size_t rows);

/* Turns to another pair. */
void msense_smo_select(msense_smo *smo, size_t first_class, size_t second_class);

/* Solves for `weights` and `bias`, leaving out the rows whose element of `folds` is `fold`; `folds`
 * may be NULL. Reports progress as pair `pair` of `pairs`. */
msense_status msense_smo_solve(msense_smo *smo, const uint8_t *folds, size_t fold, size_t pair,
                               size_t pairs, msense_error *error);

/* The solution's output for a row, left out or not. */
float msense_smo_margin(const msense_smo *smo, size_t row);

#endif
