/* Kernels that take dot products along memory.
 *
 * Every target splits a dot product into the same 16 partial sums and adds those in the same
 * order, which keeps the bits equal at any vector width. */
#pragma once
#include "kernels/body/vector.h"

enum { PARTIAL_VECTORS = MSENSE_TAP_MULTIPLE / LANES };

/* Adds the upper half of `count` vectors to the lower half until one is left. */
INLINE vf fold(vf *sums, size_t count) {
    UNROLL
    for (size_t level = 1; level <= 4; level++) {
        const size_t half = count >> level;
        UNROLL
        for (size_t i = 0; i < half; i++)
            sums[i] += sums[i + half];
    }
    return sums[0];
}

INLINE vf partial_sums(const float *in, const float *taps, size_t length) {
    vf sums[PARTIAL_VECTORS] = {0};
    for (size_t tap = 0; tap < length; tap += MSENSE_TAP_MULTIPLE) {
        UNROLL
        for (size_t i = 0; i < PARTIAL_VECTORS; i++)
            sums[i] += vload(in + tap + i * LANES) * vload(taps + tap + i * LANES);
    }
    return fold(sums, PARTIAL_VECTORS);
}

static void resample(const msense_polyphase *filter, size_t phase, const float *in, size_t count,
                     float *out, size_t out_stride) {
    const size_t whole_step = filter->down / filter->up;
    const size_t phase_step = filter->down % filter->up;
    size_t start = 0;
    for (size_t first = 0; first < count; first += LANES) {
        const size_t outputs = msense_min(LANES, count - first);
        vf sums[LANES] = {0};
        for (size_t i = 0; i < outputs; i++) {
            sums[i] =
                partial_sums(in + start, filter->taps + phase * filter->length, filter->length);
            phase += phase_step;
            start += whole_step + (phase >= filter->up);
            phase -= phase >= filter->up ? filter->up : 0;
        }
        /* The folding goes on within the vectors: for LANES outputs at once, after this. */
        vtranspose(sums);
        const vf results = fold(sums, LANES);
        for (size_t i = 0; i < outputs; i++)
            out[(first + i) * out_stride] = vlane(results, i);
    }
}

/* Measuring from one of the channels keeps an offset that they share from costing digits. */
static void reference(msense_matrix rows, const float *weights, size_t origin, float *out) {
    const size_t width = rows.width;
    for (size_t first = 0; first < rows.rows; first += LANES) {
        const size_t count = msense_min(LANES, rows.rows - first);
        vf means[LANES] = {0};
        for (size_t i = 0; i < count; i++) {
            const float *row = rows.data + (first + i) * width;
            vf sums[PARTIAL_VECTORS] = {0};
            for (size_t at = 0; at < width; at += LANES)
                sums[at / LANES % PARTIAL_VECTORS] +=
                    (vload_up_to(row + at, width - at) - row[origin]) *
                    vload_up_to(weights + at, width - at);
            means[i] = fold(sums, PARTIAL_VECTORS);
        }
        vtranspose(means);
        const vf mean = fold(means, LANES);
        for (size_t i = 0, start = first * width; i < count; i++, start += width)
            for (size_t at = 0; at < width; at += LANES) {
                const vf x =
                    vload_up_to(rows.data + start + at, width - at) - rows.data[start + origin];
                vstore_up_to(out + start + at, x - vlane(mean, i), width - at);
            }
    }
}
