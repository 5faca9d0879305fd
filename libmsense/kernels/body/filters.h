/* Recursive filters with one channel per lane, and FIR filters along memory. */
#pragma once
#include "kernels/body/vector.h"

/* Sections run together, so that the processor can overlap their chains of latency. Where it runs
 * out of order, each lags a row behind the one before, and so need not wait for it. */
enum { MOST_SECTIONS = LANES <= 2 ? 2 : 4, LAG = LANES > 2 };

/* A decaying state would become denormal: slow, and flushed to zero by some processors only. */
enum { ZEROING_INTERVAL = 32 };
#define TINY_STATE 1e-20F

INLINE void zero_tiny(vf *state, size_t sections) {
    UNROLL
    for (size_t i = 0; i < 2 * sections; i++)
        state[i] = vselect(vabs(state[i]) < TINY_STATE, vsplat(0), state[i]);
}

INLINE vf through_section(const msense_section *section, vf x, vf *state) {
    const vf band_step = (x - state[1] - state[0] * section->damping) * section->feedback;
    const vf band = state[0] + band_step;
    const vf low_step = band * section->gain;
    const vf low = state[1] + low_step;
    state[0] += band_step + band_step;
    state[1] += low_step + low_step;
    return band_step * section->mix[0] + band * section->mix[1] + low * section->mix[2];
}

INLINE void run_sections(const msense_cascade *cascade, size_t first, size_t count,
                         msense_matrix rows, ptrdiff_t stride, size_t column, float *out) {
    const size_t left = rows.width - column;
    const size_t position = cascade->position;
    float *saved = cascade->state + 2 * first * rows.width + column;
    msense_section sections[MOST_SECTIONS];
    vf state[2 * MOST_SECTIONS];
    UNROLL
    for (size_t i = 0; i < 2 * count; i++) {
        sections[i / 2] = cascade->sections[first + i / 2];
        state[i] = vload_up_to(saved + i * rows.width, left);
    }
    vf signals[MOST_SECTIONS] = {0}; /* what each section wrote last */
    for (size_t turn = 0; turn < rows.rows + (count - 1) * LAG; turn++) {
        UNROLL
        for (size_t n = 0; n < count; n++) {
            const size_t i = LAG > 0 ? count - 1 - n : n;
            const size_t row = turn - i * LAG;
            if (LAG > 0 && row >= rows.rows)
                continue;
            const ptrdiff_t place = (ptrdiff_t)column + (ptrdiff_t)row * stride;
            if ((LAG > 0 || i == 0) &&
                __builtin_expect((position + row) % ZEROING_INTERVAL == 0, false))
                zero_tiny(&state[2 * i], LAG > 0 ? 1 : count);
            const vf x = i > 0 ? signals[i - 1] : vload_up_to(rows.data + place, left);
            signals[i] = through_section(&sections[i], x, &state[2 * i]);
            if (i == count - 1)
                vstore_up_to(out + place, signals[i], left);
        }
    }
    UNROLL
    for (size_t i = 0; i < 2 * count; i++)
        vstore_up_to(saved + i * rows.width, state[i], left);
}

static void iir(const msense_cascade *cascade, msense_matrix rows, ptrdiff_t stride, float *out) {
    for (size_t first = 0; first < cascade->count; rows.data = out) {
        const size_t left = cascade->count - first;
        const size_t count = left >= MOST_SECTIONS ? MOST_SECTIONS : msense_min(left, 2);
        for (size_t column = 0; column < rows.width; column += LANES)
            if (count == 1)
                run_sections(cascade, first, 1, rows, stride, column, out);
            else if (MOST_SECTIONS > 2 && count == 2)
                run_sections(cascade, first, 2, rows, stride, column, out);
            else
                run_sections(cascade, first, MOST_SECTIONS, rows, stride, column, out);
        first += count;
    }
}

/* Channels are interleaved, so every output float is the same sum at its own offset. */
static void fir(const float *taps, size_t length, msense_matrix rows, float *out) {
    enum { VECTORS = 8, BLOCK = VECTORS * LANES };
    const size_t count = rows.rows < length ? 0 : (rows.rows - length + 1) * rows.width;
    size_t i = 0;
    for (; i + BLOCK <= count; i += BLOCK) {
        vf sums[VECTORS] = {0};
        for (size_t tap = 0; tap < length; tap++) {
            UNROLL
            for (size_t v = 0; v < VECTORS; v++)
                sums[v] += vload(rows.data + i + tap * rows.width + v * LANES) * taps[tap];
        }
        UNROLL
        for (size_t v = 0; v < VECTORS; v++)
            vstore(out + i + v * LANES, sums[v]);
    }
    for (; i < count; i += LANES) {
        vf sum = vsplat(0);
        for (size_t tap = 0; tap < length; tap++)
            sum += vload_up_to(rows.data + i + tap * rows.width, count - i) * taps[tap];
        vstore_up_to(out + i, sum, count - i);
    }
}
