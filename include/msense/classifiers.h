/* Stages that classify, made from parameters that you already have. train.h learns them.
 *
 * These may fuse multiply and add, so targets agree closely but not bit for bit. */
#ifndef MSENSE_CLASSIFIERS_H
#define MSENSE_CLASSIFIERS_H

#include "msense/layers.h"

MSENSE_BEGIN_DECLARATIONS

extern const msense_stage_kind msense_gmm_stage, msense_total_stage, msense_svm_stage,
    msense_vote_stage, msense_couple_stage, msense_forest_stage, msense_small_forest_stage;

/* The log-likelihood of each row under each of several diagonal Gaussian mixtures. `weights` is
 * mixtures x components; `means` and `variances` have a row for each of its elements. */
msense_status msense_add_gmm(msense_builder *builder, msense_matrix weights, msense_matrix means,
                             msense_matrix variances, msense_error *error);

/* One row per window: the sum of its rows. It holds none of them, so windows may be any length. */
msense_status msense_add_total(msense_builder *builder, msense_error *error);

typedef enum msense_svm_kernel {
    MSENSE_SVM_LINEAR,     /* x . v */
    MSENSE_SVM_POLYNOMIAL, /* (gamma x . v + coef0) ^ degree */
    MSENSE_SVM_RBF         /* exp(-gamma |x - v|^2) */
} msense_svm_kernel;

typedef struct msense_similarity {
    msense_svm_kernel kernel;
    float gamma;
    float coef0;
    unsigned degree;
} msense_similarity;

/* One margin for each pair of classes (0, 1), (0, 2) ... (1, 2) ..., positive for the first.
 * `vectors` are sorted by class, with `counts` of each. A vector's row of `coefficients` holds its
 * signed weight against each of the other classes in order. `bias` is one row, a number per pair.
 * Centre the rows first: RBF distances come from dot products, which lose digits far from 0. */
msense_status msense_add_svm(msense_builder *builder, const msense_similarity *similarity,
                             msense_matrix vectors, const int32_t *counts, size_t classes,
                             msense_matrix coefficients, msense_matrix bias, msense_error *error);

/* Those margins to a score per class: its wins and, to `break_ties`, under 1/3 from its margins. */
msense_status msense_add_vote(msense_builder *builder, size_t classes, bool break_ties,
                              msense_error *error);

/* The log-odds of the first class of each pair, to one probability per class (the second method
 * of Wu, Lin and Weng, 2004). */
msense_status msense_add_couple(msense_builder *builder, size_t classes, msense_error *error);

typedef struct msense_node {
    /* A row goes to node `next` if row[feature] <= threshold, and else to node `next` + 1; both
     * come later in the array. In a leaf `feature` is -1, and `next` is a row of the leaves. */
    int32_t feature;
    float threshold;
    int32_t next;
} msense_node;

/* The mean, over the trees that start at `roots`, of the class probabilities in their `leaves`.
 * `exact` is optional: the same leaves as doubles, to decide close calls as its source did. */
msense_status msense_add_forest(msense_builder *builder, const msense_node *nodes,
                                size_t node_count, const int32_t *roots, size_t trees,
                                msense_matrix leaves, const double *exact, size_t exact_count,
                                msense_error *error);

MSENSE_END_DECLARATIONS

#endif
