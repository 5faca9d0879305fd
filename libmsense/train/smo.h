/* The support vector machine of one pair of classes, by sequential minimal optimisation. */
#ifndef MSENSE_TRAIN_SMO_H
#define MSENSE_TRAIN_SMO_H

#include "classifiers/svm.h"
#include "train/training.h"

/* What all pairs share. */
typedef struct msense_svm_problem {
    const msense_training *training;
    msense_similarity similarity;
    float tolerance;
    size_t pairs;
} msense_svm_problem;

/* The rows of one class. */
typedef struct msense_side {
    msense_matrix rows;
    msense_vector_bank bank; /* the same rows */
    const float *diagonal;   /* each one's similarity to itself */
    double cost;
} msense_side;

/* A solver, for one thread. Its arrays hold the rows of the first side and then the second's. */
typedef struct msense_smo {
    const msense_svm_problem *problem;
    size_t pair; /* for reporting progress */
    msense_side sides[2];
    size_t rows;
    msense_dual dual;
    float *diagonal;
    double *weights; /* label x alpha, with the label +1 for the first side and -1 for the second */
    size_t steps_left;

    float *matrix; /* borrowed: room for dual.count squared similarities */
    bool *known;   /* which of its rows have been computed */
} msense_smo;

/* A solver for up to `rows` rows. Failure shows in the pool. */
msense_smo msense_smo_new(msense_pool *pool, const msense_svm_problem *problem, size_t rows,
                          float *matrix);

/* Turns to other rows, none of which can move yet. */
void msense_smo_select(msense_smo *smo, const msense_side sides[2], size_t pair);

/* Sets all weights to 0, and holds there the rows whose element of `folds` is `fold`. `folds` may
 * be NULL. */
void msense_smo_start(msense_smo *smo, const uint8_t *folds, size_t fold);

/* Sets a row's weight, and lets it move within its bounds. */
void msense_smo_set_weight(msense_smo *smo, size_t row, double weight);

/* Steps until no row that can rise is steeper by `tolerance` than one that can fall. */
msense_status msense_smo_improve(msense_smo *smo, float tolerance, msense_error *error);

/* Of a solution: the bias, and a row's output without it, whether or not that row was held. */
double msense_smo_bias(const msense_smo *smo);
float msense_smo_output(const msense_smo *smo, size_t row);

#endif
