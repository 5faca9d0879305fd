/* The parameters of forests, which compression reads and writes too. */
#ifndef MSENSE_CLASSIFIERS_FOREST_H
#define MSENSE_CLASSIFIERS_FOREST_H

#include "base/builder.h"
#include "kernels/kernels.h"

typedef struct msense_forest {
    msense_trees trees;
    size_t forks;
    size_t leaves;
} msense_forest;

static inline bool msense_is_forest(const msense_stage *stage) {
    return stage->kind == &msense_forest_stage;
}

msense_forest msense_forest_of(const msense_stage *stage);

static inline const msense_fork *msense_leaf_for(const msense_trees *trees, size_t tree,
                                                 const float *row) {
    const msense_fork *fork = trees->forks + trees->roots[tree];
    while (fork->link != 0)
        fork = msense_next_fork(fork, trees->feature_bits, row);
    return fork;
}

/* A node of a small forest is one word: a fork's link in its low bits and a whole threshold above
 * them, or this bit and a row of the leaves. */
#define MSENSE_SMALL_LEAF 0x80000000U

/* With those nodes in place of the forest's own, and its leaves rounded to bytes. */
msense_status msense_add_small_forest(msense_builder *builder, const msense_forest *forest,
                                      const uint32_t *nodes, unsigned link_bits,
                                      msense_error *error);

#endif
