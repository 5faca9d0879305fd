/* From frames to band powers, one frame per lane. */
#pragma once
#include "kernels/body/spectra.h"

enum { SAMPLES_AT_ONCE = 4 };

typedef struct shaping {
    column_source samples;
    vf mean;
    vf previous; /* centred */
    vf energy;
} shaping;

/* All loads come before any store, which leaves the compiler free to interleave the samples. */
INLINE void shape_samples(const msense_filterbank *bank, shaping *s, size_t n, size_t count,
                          vf *x) {
    vf shaped[SAMPLES_AT_ONCE];
    UNROLL
    for (size_t i = 0; i < count; i++) {
        const vf sample = column_at(&s->samples, n + i) - s->mean;
        s->energy += sample * sample;
        shaped[i] = (sample - s->previous * bank->preemphasis) * bank->spectrum.taper[n + i];
        s->previous = sample;
    }
    UNROLL
    for (size_t i = 0; i < count; i++)
        x[n + i] = shaped[i];
}

/* Centres, pre-emphasises, tapers and pads the frames from `first` on, into x. Returns their
 * energy when only centred. */
INLINE vf shape_frames(const msense_filterbank *bank, msense_matrix frames, size_t first, vf *x) {
    shaping s = {.samples = columns_of(frames, first, x)};
    if (bank->spectrum.remove_mean)
        s.mean = mean_of(&s.samples, frames.width, vsplat(0));
    s.previous = column_at(&s.samples, 0) - s.mean;
    size_t n = 0;
    for (; n + SAMPLES_AT_ONCE <= frames.width; n += SAMPLES_AT_ONCE)
        shape_samples(bank, &s, n, SAMPLES_AT_ONCE, x);
    NO_UNROLL
    for (; n < frames.width; n++)
        shape_samples(bank, &s, n, 1, x);
    for (; n < bank->spectrum.fft.length; n++)
        x[n] = vsplat(0);
    return s.energy;
}

static void bands(const msense_filterbank *settings, msense_matrix frames, float *out,
                  void *scratch) {
    const msense_filterbank copy = *settings; /* which no store can change */
    const msense_filterbank *bank = &copy;
    const fft_buffers buffers = fft_buffers_in(&bank->spectrum.fft, scratch);
    vf *x = (vf *)buffers.signal;
    vf *powers = buffers.rest;
    const size_t width = bank->bands + 1;
    for (size_t first = 0; first < frames.rows; first += LANES) {
        powers[bank->bands] = shape_frames(bank, frames, first, x) * bank->gain;
        power_spectrum(&settings->spectrum.fft, buffers);

        for (size_t bin = 0; bank->added_power != 0 && bin <= bank->spectrum.fft.length / 2; bin++)
            x[bin] += bank->added_power * 4 / bank->gain;

        const float *weights = bank->weights;
        for (size_t band = 0; band < bank->bands; band++) {
            const vf *bins = x + bank->spans[2 * band];
            const size_t count = bank->spans[2 * band + 1];
            vf sum = vsplat(0);
            NO_UNROLL
            for (size_t bin = 0; bin < count; bin++)
                sum += bins[bin] * weights[bin];
            weights += count;
            powers[band] = sum * (bank->gain / 4);
        }
        scatter_columns(powers, width, out + first * width, frames.rows - first);
    }
}
