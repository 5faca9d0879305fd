/* Features that carry a little state from row to row, one column per lane. */
#pragma once
#include "kernels/body/math.h"

/* Hermansky and Morgan's band-pass filter on the log of each power. Its first four outputs are 0,
 * while the numerator fills. */
static void rasta(msense_matrix rows, float pole, size_t seen, float *state, float *out) {
    enum { DELAYS = MSENSE_RASTA_STATE - 1 };
    for (size_t column = 0; column < rows.width; column += LANES) {
        const size_t left = rows.width - column;
        vf past[MSENSE_RASTA_STATE]; /* the inputs, newest first, and then the output */
        UNROLL
        for (size_t i = 0; i < MSENSE_RASTA_STATE; i++)
            past[i] = vload_up_to(state + i * rows.width + column, left);
        for (size_t row = 0; row < rows.rows; row++) {
            const size_t at = row * rows.width + column;
            const vf x = vlog(vmax(vsplat(1e-10F), vload_up_to(rows.data + at, left)));
            const vf y = (x - past[3]) * 0.2F + (past[0] - past[2]) * 0.1F + past[DELAYS] * pole;
            if (seen + row >= DELAYS)
                past[DELAYS] = vselect(vabs(y) < 1e-20F, vsplat(0), y);
            UNROLL
            for (size_t i = DELAYS - 1; i > 0; i--)
                past[i] = past[i - 1];
            past[0] = x;
            vstore_up_to(out + at, vexp(past[DELAYS], EXACT), left);
        }
        UNROLL
        for (size_t i = 0; i < MSENSE_RASTA_STATE; i++)
            vstore_up_to(state + i * rows.width + column, past[i], left);
    }
}

/* Welford's update, with a weight that stops falling after `memory` rows. */
static void normalize(msense_matrix rows, size_t seen, size_t memory, bool scale, float *state,
                      float *out) {
    for (size_t column = 0; column < rows.width; column += LANES) {
        const size_t left = rows.width - column;
        vf mean = vload_up_to(state + column, left);
        vf variance = vload_up_to(state + rows.width + column, left);
        for (size_t row = 0; row < rows.rows; row++) {
            const size_t at = row * rows.width + column;
            const float weight = 1 / (float)msense_min(seen + row + 1, memory);
            const vf x = vload_up_to(rows.data + at, left);
            const vf surprise = x - mean;
            mean += surprise * weight;
            variance = (variance + surprise * weight * surprise) * (1 - weight);
            mean = vselect(vabs(mean) < 1e-20F, vsplat(0), mean);
            variance = vselect(variance < 1e-30F, vsplat(0), variance);
            /* A spread within the rounding of the mean is not blown up into a feature. */
            vf y = x - mean;
            if (scale)
                y = vratio(y, vmax(vabs(mean) * 1e-6F, vsqrt(variance)));
            vstore_up_to(out + at, y, left);
        }
        vstore_up_to(state + column, mean, left);
        vstore_up_to(state + rows.width + column, variance, left);
    }
}
