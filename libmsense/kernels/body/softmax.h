/* Exponentials are taken along each row, and summed with a row in each lane: so they are added in
 * order, however many rows there are. */
#pragma once
#include "kernels/body/math.h"

/* Writes e^(x - peak), and returns the peak. */
INLINE float raise_row(const float *row, size_t width, float *out) {
    const vf peak = peak_of(row, width);
    for (size_t i = 0; i < width; i += LANES)
        vstore_up_to(out + i, vexp(vload_up_to(row + i, width - i) - peak, MAY_FUSE), width - i);
    return vlane(peak, 0);
}

/* Of up to LANES rows. Spare lanes repeat the last. */
INLINE vf sum_across(msense_matrix rows) {
    vf sums = vsplat(0);
    for (size_t column = 0; column < rows.width; column += LANES) {
        vf block[LANES];
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            block[i] = vload_up_to(rows.data + msense_min(i, rows.rows - 1) * rows.width + column,
                                   rows.width - column);
        vtranspose(block);
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            sums += block[i];
    }
    return sums;
}

/* All are loaded first: a load waits long for a store of part of a vector that overlaps it. */
INLINE void scale_block(float *block, size_t rows, size_t width, size_t left, const lanes *gains) {
    vf scaled[LANES];
    for (size_t row = 0; row < rows; row++)
        scaled[row] = vload_up_to(block + row * width, left) * gains->lane[row];
    for (size_t row = 0; row < rows; row++)
        vstore_up_to(block + row * width, scaled[row], left);
}

static void softmax(msense_matrix rows, float *out, float *log_sums) {
    const size_t width = rows.width;
    for (size_t row = 0; row < rows.rows; row++) {
        const float peak = raise_row(rows.data + row * width, width, out + row * width);
        if (log_sums)
            log_sums[row] = peak;
    }
    for (size_t first = 0; first < rows.rows; first += LANES) {
        const size_t count = msense_min(LANES, rows.rows - first);
        const vf sums = sum_across((msense_matrix){out, count, width});
        const lanes shares = {1 / sums};
        for (size_t column = 0; column < width; column += LANES)
            scale_block(out + column, count, width, width - column, &shares);
        out += count * width;
        if (log_sums)
            vstore_up_to(log_sums + first, vload_up_to(log_sums + first, count) + vlog(sums),
                         count);
    }
}
