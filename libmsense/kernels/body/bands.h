/* From frames to band powers, one frame per lane. */
#pragma once
#include "kernels/body/spectra.h"

/* Centres, pre-emphasises, tapers and pads a frame. Returns its energy when only centred. */
INLINE vf shape_frame(const msense_filterbank *bank, vf *x, size_t length) {
    const vf mean = bank->spectrum.remove_mean ? mean_of(x, length) : vsplat(0);
    const float preemphasis = bank->preemphasis;
    const float *taper = bank->spectrum.taper;
    vf energy = vsplat(0);
    vf previous = x[0] - mean;
    for (size_t n = 0; n < length; n++) {
        const vf sample = x[n] - mean;
        energy += sample * sample;
        x[n] = (sample - previous * preemphasis) * taper[n];
        previous = sample;
    }
    for (size_t n = length; n < bank->spectrum.fft.length; n++)
        x[n] = vsplat(0);
    return energy;
}

static void bands(const msense_filterbank *bank, msense_matrix frames, float *out, void *scratch) {
    const fft_buffers buffers = fft_buffers_in(&bank->spectrum.fft, scratch);
    vf *x = (vf *)buffers.signal;
    vf *powers = buffers.rest;
    const size_t width = bank->bands + 1;
    for (size_t first = 0; first < frames.rows; first += LANES) {
        gather_columns(frames, first, x, 1);
        powers[bank->bands] = shape_frame(bank, x, frames.width) * bank->gain;
        power_spectrum(&bank->spectrum.fft, buffers);

        for (size_t bin = 0; bank->added_power != 0 && bin <= bank->spectrum.fft.length / 2; bin++)
            x[bin] += bank->added_power * 4 / bank->gain;

        const float *weights = bank->weights;
        for (size_t band = 0; band < bank->bands; band++) {
            const vf *bins = x + bank->spans[2 * band];
            vf sum = vsplat(0);
            for (size_t bin = 0; bin < bank->spans[2 * band + 1]; bin++)
                sum += bins[bin] * *weights++;
            powers[band] = sum * (bank->gain / 4);
        }
        scatter_columns(powers, width, out + first * width, frames.rows - first);
    }
}
