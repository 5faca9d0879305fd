/* Sorts each lane of an array of vectors with a bitonic network, which has no branch on the data.
 *
 * Every comparison puts the smaller value first. So positions past the end can be thought of as
 * holding infinity, which never moves, and one such vector at the end stands in for them all. */
#pragma once
#include "kernels/body/vector.h"

INLINE void order_pair(vf *low, vf *high) {
    const vf least = vmin(*low, *high);
    *high = vmax(*low, *high);
    *low = least;
}

/* Runs log2(group) levels of the network on `group` vectors, `stride` apart, in registers. The
 * first level of a merge is `mirrored`: it compares positions from opposite ends. */
INLINE void sort_group(vf *x, size_t count, size_t lower, size_t upper, size_t stride, size_t group,
                       bool mirrored) {
    vf *places[8];
    vf values[8];
    UNROLL
    for (size_t i = 0; i < group; i++) {
        places[i] = x + msense_min((i < group / 2 ? lower : upper) + i * stride, count);
        values[i] = *places[i];
    }
    UNROLL
    for (size_t distance = 4; distance > 0; distance /= 2) {
        UNROLL
        for (size_t i = 0; i < group; i++) {
            const size_t other = mirrored && distance == group / 2 ? group - 1 - i : i + distance;
            if (distance < group && (i & distance) == 0)
                order_pair(&values[i], &values[other]);
        }
    }
    UNROLL
    for (size_t i = 0; i < group; i++)
        *places[i] = values[i];
}

/* The same over every block of group x stride positions. */
INLINE void sort_pass(vf *x, size_t count, size_t stride, size_t group, bool mirrored) {
    for (size_t start = 0; start + stride < count; start += group * stride)
        for (size_t j = 0; j < stride; j++)
            sort_group(x, count, start + j, start + (mirrored ? stride - 1 - j : j), stride, group,
                       mirrored);
}

/* x[count] is overwritten. */
static void sort_lanes(vf *x, size_t count) {
    x[count] = vsplat(INFINITY);
    for (size_t levels = 1; (size_t)1 << (levels - 1) < count; levels++) {
        /* Merges sorted runs into runs of 2^levels. The first pass leaves a multiple of 3 levels.
         */
        size_t stride = (size_t)1 << (levels - 1) / 3 * 3;
        if (levels % 3 == 1)
            sort_pass(x, count, stride, 2, true);
        else if (levels % 3 == 2)
            sort_pass(x, count, stride, 4, true);
        else
            sort_pass(x, count, stride, 8, true);
        while ((stride /= 8) > 0)
            sort_pass(x, count, stride, 8, false);
    }
}
