/* Models that can answer "unknown". learner.h has the one that goes on to learn what it was. */
#ifndef MSENSE_OPEN_SET_H
#define MSENSE_OPEN_SET_H

#include "msense/train.h"

MSENSE_BEGIN_DECLARATIONS

extern const msense_stage_kind msense_extreme_stage, msense_openmax_stage, msense_reject_stage;

typedef enum msense_metric {
    MSENSE_COSINE,    /* 1 - the cosine of the angle; a row of zeros is 1 from everything */
    MSENSE_EUCLIDEAN, /* from dot products, which lose digits far from 0: centre the rows first */

    /* The cosine distance of all columns but the last, plus half the square of the difference in
     * that. The cosine alone would accept a familiar direction at any strength. */
    MSENSE_POLAR
} msense_metric;

/* Appends a last column for MSENSE_POLAR: 0 for rows up to the length `usual`, and for longer ones
 * `weight` x ln(length / usual). */
msense_status msense_add_excess_length(msense_builder *builder, float usual, float weight,
                                       msense_error *error);

/* The share of values above x is exp(-(x / scale) ^ shape). */
typedef struct msense_weibull {
    float shape;
    float scale;
} msense_weibull;

#define MSENSE_MAX_SHAPE 10000

/* By maximum likelihood. Values that are all equal, as a single one is, give MSENSE_MAX_SHAPE and
 * that value. Any below a billionth of the largest count as that much. */
msense_status msense_fit_weibull(const float *values, size_t value_count,
                                 const msense_context *context, msense_weibull *weibull,
                                 msense_error *error);

/* The least of the novelty `values` that a further one exceeds with a probability of at most
 * `rate`, or the greatest if they are too few. For that to hold on new people, the values must come
 * from people whom the model, and its scaling, were not fitted on. */
msense_status msense_rejection_threshold(const float *values, size_t value_count, float rate,
                                         float *threshold, msense_error *error);

/* Ends a model whose current value has a score for each class, such as its log-probability.
 * Novelty is minus the best score. The output "label" has the scores and then -threshold, so its
 * last label wins where novelty exceeds the threshold; "unknown_score" has the novelty. */
msense_status msense_add_rejection(msense_builder *builder, float threshold,
                                   const char *const *labels, size_t label_count,
                                   msense_label_type label_type, msense_error *error);

/* OpenMax (Bendale and Boult, 2016) turns a classifier's activations before its softmax into
 * scores in the same order, the best of which is its class's log-probability once the unknown has
 * had its share. The `examples` are such activations. A Weibull is fitted to each class's `tail`
 * largest distances from its mean, and the `ranks` highest activations of a row are lowered by how
 * unusual its distances are. */
msense_status msense_train_openmax(msense_builder *builder, const msense_examples *examples,
                                   size_t tail, size_t ranks, const msense_context *context,
                                   msense_error *error);

typedef struct msense_whitening_config {
    /* Added to the variance in every direction, as a multiple of the mean variance. */
    float shrinkage;

    /* 0 keeps all. Fewer are drawn at random: principal components would keep what sets the known
     * classes apart, and lose what sets the unknown ones apart. */
    size_t dimensions;
    uint64_t seed;
} msense_whitening_config;

#define MSENSE_MAX_WHITENED 4096 /* columns */

/* A shrinkage of 1, and all dimensions. */
msense_whitening_config msense_whitening_defaults(void);

/* Makes an embedding of plain features: standardises them, then shrinks the directions in which the
 * rows of one class vary, so that differences between people count for less. */
msense_status msense_train_whitening(msense_builder *builder, const msense_examples *examples,
                                     const msense_whitening_config *config,
                                     const msense_context *context, msense_error *error);

MSENSE_END_DECLARATIONS

#endif
