/* Pearson's correlation between all columns of a window, one column per lane. */
#pragma once
#include "kernels/body/vector.h"

/* Gives columns a mean of 0 and a length of 1, or makes them all 0 if they are constant. */
INLINE void to_unit_columns(msense_matrix rows, size_t column, float *unit) {
    const size_t left = rows.width - column;
    const size_t end = rows.rows * rows.width;
    const vf origin = vload_up_to(rows.data + column, left);
    vf sum = vsplat(0);
    for (size_t i = column; i < end; i += rows.width)
        sum += vload_up_to(rows.data + i, left) - origin;
    const vf mean = sum / (float)rows.rows;
    vf squares = vsplat(0);
    for (size_t i = column; i < end; i += rows.width) {
        const vf centred = vload_up_to(rows.data + i, left) - origin - mean;
        squares += centred * centred;
    }
    const vf gain = vratio(vsplat(1), vsqrt(squares)) + squares * 0; /* an overflow becomes a NaN */
    for (size_t i = column; i < end; i += rows.width)
        vstore_up_to(unit + i, (vload_up_to(rows.data + i, left) - origin - mean) * gain, left);
}

static void correlate(msense_matrix rows, float *out, void *scratch) {
    enum { FIRSTS = 4 }; /* columns that share the loads of the others */
    float *unit = scratch;
    const size_t width = rows.width;
    for (size_t column = 0; column < width; column += LANES)
        to_unit_columns(rows, column, unit);

    for (size_t first = 0; first + 1 < width; first += FIRSTS)
        for (size_t second = first + 1; second < width; second += LANES) {
            vf sums[FIRSTS] = {0};
            for (const float *row = unit; row < unit + rows.rows * width; row += width) {
                const vf others = vload_up_to(row + second, width - second);
                UNROLL
                for (size_t i = 0; i < FIRSTS; i++)
                    sums[i] += others * row[msense_min(first + i, width - 1)];
            }
            for (size_t i = first; i < first + FIRSTS; i++)
                for (size_t j = msense_max(second, i + 1); j < msense_min(second + LANES, width);
                     j++)
                    out[msense_pair_index(i, j, width)] = vlane(sums[i - first], j - second);
        }
}
