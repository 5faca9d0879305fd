/* What the kernels of mixtures and trees are given. */
#ifndef MSENSE_KERNELS_CLASSIFIERS_H
#define MSENSE_KERNELS_CLASSIFIERS_H

#include "base/stage.h"
#include "msense/classifiers.h"

/* A component's log density at x is constant - sum of (x slope + offset)^2. Squaring last, unlike
 * the usual expansion into a matrix product, does not cancel when x is far from 0. */
typedef struct msense_mixture {
    size_t components;
    const float *constants;
    const float *terms; /* components x width pairs of (slope, offset) */
} msense_mixture;

/* Mixture kernels take up to this many vectors of rows at a time. */
enum { MSENSE_MIXTURE_VECTORS = 4 };

static inline uint64_t msense_mixture_scratch(uint64_t width, uint64_t components, size_t lanes) {
    return (width + components + 1) * (lanes <= 2 ? 1 : MSENSE_MIXTURE_VECTORS);
}

/* A step goes `link >> feature_bits` nodes on, and one more if the feature in the link's low bits
 * exceeds the threshold. A leaf goes 0 on, and its threshold is a NaN, which nothing exceeds; so
 * many walks run side by side without a branch. The NaN's low bits are the row of the leaves. */
#define MSENSE_LEAF_NAN 0x7fc00000U
#define MSENSE_LEAF_MASK 0x003fffffU
typedef struct msense_fork {
    msense_setting threshold;
    uint32_t link;
} msense_fork;

static inline const msense_fork *msense_next_fork(const msense_fork *fork, unsigned feature_bits,
                                                  const float *row) {
    return fork + (fork->link >> feature_bits) +
           (row[fork->link & ((1U << feature_bits) - 1)] > fork->threshold.real);
}

typedef struct msense_trees {
    const msense_fork *forks;
    const uint32_t *roots;
    size_t count;
    unsigned feature_bits;
    const float *leaves;
    size_t classes;
} msense_trees;

static inline const float *msense_leaf_at(const msense_trees *trees, const msense_fork *fork) {
    return trees->leaves + (fork->threshold.count & MSENSE_LEAF_MASK) * trees->classes;
}

#endif
