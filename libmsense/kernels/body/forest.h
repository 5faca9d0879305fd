/* Walks several trees or rows side by side. One walk is a chain of dependent loads; many at once
 * overlap them, and none ever mispredicts a branch. */
#pragma once
#include "kernels/body/vector.h"

enum { WALKS = LANES <= 2 ? 2 : 8 };

/* Walks from `forks` to leaves, with rows that are `row_stride` floats apart. */
INLINE void walk(const msense_trees *trees, const msense_fork **forks, const float *row,
                 size_t row_stride, size_t walks) {
    const unsigned bits = trees->feature_bits;
    __asm__("" : "+r"(row)); /* or its sum is done again at each step */
    for (uint32_t moving = 1; moving != 0;) {
        __asm__ volatile("" ::: "memory"); /* links are cheaper to load again than to spill */
        moving = 0;
        UNROLL
        for (size_t i = 0; i < walks; i++) {
            forks[i] = msense_next_fork(forks[i], bits, row + i * row_stride);
            moving |= forks[i]->link;
        }
    }
}

INLINE void add_leaves(const msense_trees *trees, const msense_fork *const *leaves, size_t count,
                       float *sums) {
    for (size_t column = 0; column < trees->classes; column += LANES) {
        const size_t left = trees->classes - column;
        vf sum = vload_up_to(sums + column, left);
        UNROLL
        for (size_t i = 0; i < WALKS; i++)
            if (i < count)
                sum += vload_up_to(msense_leaf_at(trees, leaves[i]) + column, left);
        vstore_up_to(sums + column, sum, left);
    }
}

/* Adds the leaves that one row reaches in `count` trees to its sums, in the order of the trees. Any
 * spare walks repeat the last tree. */
INLINE void add_trees(const msense_trees *trees, size_t first, size_t count, size_t walks,
                      const float *row, float *sums) {
    const msense_fork *forks[WALKS];
    UNROLL
    for (size_t i = 0; i < walks; i++)
        forks[i] = trees->forks + trees->roots[first + msense_min(i, count - 1)];
    walk(trees, forks, row, 0, walks);
    add_leaves(trees, forks, count, sums);
}

/* The same for `WALKS` rows in one tree. */
INLINE void add_rows(const msense_trees *trees, size_t tree, const float *rows, size_t width,
                     float *sums) {
    const msense_fork *forks[WALKS];
    UNROLL
    for (size_t i = 0; i < WALKS; i++)
        forks[i] = trees->forks + trees->roots[tree];
    walk(trees, forks, rows, width, WALKS);
    for (size_t i = 0; i < WALKS; i++)
        add_leaves(trees, forks + i, 1, sums + i * trees->classes);
}

static void forest(const msense_trees *trees, msense_matrix rows, float *out) {
    const size_t classes = trees->classes;
    memset(out, 0, rows.rows * classes * sizeof *out);
    size_t tree = 0;
    for (; tree + WALKS <= trees->count; tree += WALKS)
        for (size_t row = 0; row < rows.rows; row++)
            add_trees(trees, tree, WALKS, WALKS, rows.data + row * rows.width, out + row * classes);
    /* Of the last few trees, each takes several rows at once, unless most walks would be used. */
    const size_t rest = trees->count - tree;
    const size_t by_tree = 2 * rest <= WALKS ? rows.rows / WALKS * WALKS : 0;
    for (size_t i = 0; i < rest; i++)
        for (size_t row = 0; row < by_tree; row += WALKS)
            add_rows(trees, tree + i, rows.data + row * rows.width, rows.width,
                     out + row * classes);
    for (size_t row = by_tree; rest > 0 && row < rows.rows; row++)
        if (rest == 1 || WALKS == 2)
            add_trees(trees, tree, 1, 1, rows.data + row * rows.width, out + row * classes);
        else
            add_trees(trees, tree, rest, WALKS, rows.data + row * rows.width, out + row * classes);
    for (size_t i = 0, count = rows.rows * classes; i < count; i += LANES)
        vstore_up_to(out + i, vload_up_to(out + i, count - i) / (float)trees->count, count - i);
}

static bool is_close(const float *scores, size_t count, float doubt) {
    const vf least = peak_of(scores, count) * (1 - doubt);
    vf rivals = vsplat(0);
    for (size_t i = 0; i < count; i += LANES)
        rivals += vselect(vload_up_to(scores + i, count - i) >= least, vsplat(1), vsplat(0));
    const unsigned with_one = vgreater_bits(rivals, vsplat(0));
    return (with_one & (with_one - 1)) != 0 || vgreater_bits(rivals, vsplat(1)) != 0;
}
