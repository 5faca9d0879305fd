/* Walks several trees or rows side by side. One walk is a chain of dependent loads; many at once
 * overlap them, and none ever mispredicts a branch. */
#pragma once
#include "kernels/body/vector.h"

enum { WALKS = LANES <= 2 ? 2 : 8 };

/* Walks from `forks` to leaves, with rows that are `row_stride` floats apart. */
INLINE void walk(const msense_trees *trees, const msense_fork **forks, const float *row,
                 size_t row_stride, size_t walks) {
    const unsigned bits = trees->feature_bits;
    for (uint32_t moving = 1; moving != 0;) {
        moving = 0;
        UNROLL
        for (size_t i = 0; i < walks; i++) {
            forks[i] = msense_next_fork(forks[i], bits, row + i * row_stride);
            moving |= forks[i]->link;
        }
    }
}

/* Adds the leaves that one row reaches in `walks` trees to its sums, in the order of the trees. */
INLINE void add_trees(const msense_trees *trees, size_t first, size_t walks, const float *row,
                      float *sums) {
    const msense_fork *forks[WALKS];
    UNROLL
    for (size_t i = 0; i < walks; i++)
        forks[i] = trees->forks + trees->roots[first + i];
    walk(trees, forks, row, 0, walks);
    for (size_t column = 0; column < trees->classes; column += LANES) {
        const size_t left = trees->classes - column;
        vf sum = vload_up_to(sums + column, left);
        UNROLL
        for (size_t i = 0; i < walks; i++)
            sum += vload_up_to(msense_leaf_at(trees, forks[i]) + column, left);
        vstore_up_to(sums + column, sum, left);
    }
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
        for (size_t column = 0; column < trees->classes; column++)
            sums[i * trees->classes + column] += msense_leaf_at(trees, forks[i])[column];
}

static void forest(const msense_trees *trees, msense_matrix rows, float *out) {
    const size_t classes = trees->classes;
    memset(out, 0, rows.rows * classes * sizeof *out);
    size_t tree = 0;
    for (; tree + WALKS <= trees->count; tree += WALKS)
        for (size_t row = 0; row < rows.rows; row++)
            add_trees(trees, tree, WALKS, rows.data + row * rows.width, out + row * classes);
    for (; tree < trees->count; tree++) {
        size_t row = 0;
        for (; row + WALKS <= rows.rows; row += WALKS)
            add_rows(trees, tree, rows.data + row * rows.width, rows.width, out + row * classes);
        for (; row < rows.rows; row++)
            add_trees(trees, tree, 1, rows.data + row * rows.width, out + row * classes);
    }
    for (size_t i = 0, count = rows.rows * classes; i < count; i += LANES)
        vstore_up_to(out + i, vload_up_to(out + i, count - i) / (float)trees->count, count - i);
}
