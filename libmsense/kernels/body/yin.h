/* YIN (de Cheveigne and Kawahara, 2002), one frame per lane. */
#pragma once
#include "kernels/body/spectra.h"

/* Writes, for each lag up to `last`, the mean squared difference between a frame and itself at
 * that lag, over the mean of those at all shorter lags. Overwrites the frame. */
INLINE void normalised_differences(const msense_fft_plan *plan, fft_buffers buffers, size_t length,
                                   size_t last, vf *differences) {
    vf *x = (vf *)buffers.signal;
    const centring c = centring_of(x, length);
    for (size_t n = 0; n < length; n++)
        x[n] = centred(x[n], c);
    differences[0] = vsplat(0); /* for now, the energy of the samples that a lag leaves unpaired */
    for (size_t lag = 1; lag <= last; lag++)
        differences[lag] =
            differences[lag - 1] + (x[lag - 1] * x[lag - 1] + x[length - lag] * x[length - lag]);

    /* The power spectrum is even, so transforming it forwards gives the autocorrelation. */
    memset(x + length, 0, (plan->length - length) * sizeof *x);
    power_spectrum(plan, buffers);
    for (size_t k = 1; k < plan->length - k; k++)
        x[plan->length - k] = x[k];
    complex_spectrum(plan, buffers);
    const vc *products = buffers.spectrum;
    const float twice = 2 / (4 * (float)plan->length);

    vf sum = vsplat(0);
    differences[0] = vsplat(1);
    for (size_t lag = 1; lag <= last; lag++) {
        const vf squares = (products[0].re - products[lag].re) * twice - differences[lag];
        const vf mean = vmax(vsplat(0), squares) / (float)(length - lag);
        sum += mean;
        differences[lag] = vselect(sum <= 0, vsplat(1), vratio(mean * (float)lag, sum));
    }
}

static void yin(const msense_yin *yin, msense_matrix frames, float *out, void *scratch) {
    const fft_buffers buffers = fft_buffers_in(&yin->fft, scratch);
    vf *d = buffers.rest;
    for (size_t first = 0; first < frames.rows; first += LANES) {
        gather_columns(frames, first, (vf *)buffers.signal, 1);
        normalised_differences(&yin->fft, buffers, frames.width, yin->longest + 1, d);

        /* The first dip below the threshold, or else the deepest: a later dip wins only while the
         * best so far is not below it. */
        vf period = vsplat((float)yin->longest);
        vf depth = vsplat(1) + d[yin->longest] * 0; /* an overflow becomes a NaN */
        for (size_t lag = yin->shortest; lag <= yin->longest; lag++) {
            const vi wins = (d[lag] < d[lag - 1]) & (d[lag] <= d[lag + 1]) & (d[lag] < depth) &
                            (depth >= yin->threshold);
            const vf shift = vratio(d[lag - 1] - d[lag + 1],
                                    2 * ((d[lag - 1] - d[lag]) + (d[lag + 1] - d[lag])));
            period = vselect(wins, shift + (float)lag, period);
            depth = vselect(wins, d[lag], depth);
        }
        const vf results[] = {yin->rate / period, depth};
        scatter_columns(results, 2, out + 2 * first, frames.rows - first);
    }
}
