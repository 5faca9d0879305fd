/* The seven statistics of a window, one column per lane. */
#pragma once
#include "kernels/body/sort.h"

INLINE vf quartile(const vf *sorted, size_t count, size_t quarters) {
    const size_t position = (count - 1) * quarters;
    const vf below = sorted[position / 4];
    if (position % 4 == 0)
        return below;
    return below + (sorted[position / 4 + 1] - below) * ((float)(position % 4) / 4);
}

/* The mean of x - centre, or of its square. Summing in blocks keeps long windows accurate. */
INLINE vf moment(const vf *x, size_t count, vf centre, bool squared) {
    enum { BLOCK = 64 };
    vf total = vsplat(0);
    vf lost = vsplat(0);
    for (size_t start = 0; start < count; start += BLOCK) {
        vf sum = lost;
        for (size_t i = start; i < msense_min(start + BLOCK, count); i++)
            sum += squared ? (x[i] - centre) * (x[i] - centre) : x[i] - centre;
        const vf grown = total + sum;
        lost = sum - (grown - total);
        total = grown;
    }
    return total / (float)count;
}

static void summary(msense_matrix rows, float *out, void *scratch) {
    vf *x = scratch;
    const size_t count = rows.rows;
    for (size_t column = 0; column < rows.width; column += LANES) {
        const size_t left = rows.width - column;
        /* Adding 0 turns -0 into 0; instruction sets disagree on which of the two is smaller. */
        for (size_t row = 0; row < count; row++)
            x[row] = vload_up_to(rows.data + row * rows.width + column, left) + 0.F;

        /* The moments come first: sorting may lose a NaN, which must reach the output. */
        const vf mean = x[count / 2] + moment(x, count, x[count / 2], false);
        const vf deviation = vsqrt(moment(x, count, mean, true));
        sort_lanes(x, count);
        const vf statistics[] = {mean,
                                 quartile(x, count, 2),
                                 deviation,
                                 x[0],
                                 x[count - 1],
                                 quartile(x, count, 1),
                                 quartile(x, count, 3)};
        for (size_t i = 0; i < sizeof statistics / sizeof *statistics; i++)
            vstore_up_to(out + i * rows.width + column, statistics[i], left);
    }
}
