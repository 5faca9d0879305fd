/* What the open-set stages share with the code that fits them. */
#ifndef MSENSE_CLASSIFIERS_OPEN_SET_H
#define MSENSE_CLASSIFIERS_OPEN_SET_H

#include "base/builder.h"
#include "kernels/kernels.h"

/* The squared length that a prepared row counts as having, given the one that it has. */
static inline float msense_norm_for(msense_metric metric, const float *row, size_t width,
                                    float norm) {
    if (metric == MSENSE_POLAR)
        return 1 + row[width - 1] * row[width - 1];
    return metric == MSENSE_COSINE ? 1 : norm;
}

/* Copies a row in the form in which a metric compares it, and returns its norm. */
static inline float msense_prepare(const msense_kernels *kernels, msense_metric metric,
                                   const float *row, size_t width, float *out) {
    out[width - 1] = row[width - 1];
    const float norm = kernels->prepare_row(row, width - (metric == MSENSE_POLAR),
                                            metric != MSENSE_EUCLIDEAN, out);
    return msense_norm_for(metric, out, width, norm);
}

/* Between a ratio of distances and that of their squares. Only Euclidean ones are roots. */
static inline float msense_square_ratio(msense_metric metric, float ratio) {
    return metric == MSENSE_EUCLIDEAN ? ratio * ratio : ratio;
}

static inline float msense_distance_ratio(msense_metric metric, float ratio) {
    return metric == MSENSE_EUCLIDEAN ? __builtin_sqrtf(ratio) : ratio;
}

/* Leaves the `wanted` least values at the front. */
static inline void msense_keep_least(const msense_kernels *kernels, float *values, size_t count,
                                     size_t wanted) {
    const float limit = kernels->bound_least(values, count, wanted);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const float value = values[i];
        values[kept] = value;
        kept += value < limit;
    }
    while (kept < wanted)
        values[kept++] = limit;
}

/* Scores each class with minus the ratio of distance to margin of its nearest vector by that
 * measure. The prepared `vectors` are sorted by class, and class c's end before ends[c]. A weight
 * is 1 over the square of a margin. */
msense_status msense_add_extreme(msense_builder *builder, msense_metric metric,
                                 msense_matrix vectors, const float *norms, const float *weights,
                                 const uint32_t *ends, size_t classes, msense_error *error);

/* `means` has a row of activations for each class, and each has a Weibull of distances from it. */
msense_status msense_add_openmax(msense_builder *builder, const float *means, const float *shapes,
                                 const float *scales, size_t ranks, msense_error *error);

#endif
