/* Real transforms, one row per lane. An even length takes its samples in pairs, as complex points,
 * and afterwards separates the spectra of the even and the odd samples. */
#pragma once
#include "kernels/body/complex_fft.h"
#include "kernels/body/lanes.h"

typedef struct fft_buffers {
    vc *signal;
    vc *spectrum;
    vf *rest; /* whatever scratch the caller has beyond these */
} fft_buffers;

INLINE fft_buffers fft_buffers_in(const msense_fft_plan *plan, void *scratch) {
    vc *signal = scratch;
    return (fft_buffers){signal, signal + plan->size + 1, (vf *)scratch + msense_fft_scratch(plan)};
}

/* Transforms the samples at the start of buffers.signal. An odd length gives bins, an even length
 * a spectrum for `separate`. */
static void transform_samples(const msense_fft_plan *plan, fft_buffers buffers) {
    const vf *samples = (const vf *)buffers.signal;
    if (plan->length % 2 == 1)
        for (size_t n = plan->length; n-- > 0;)
            buffers.signal[n] = (vc){samples[n], vsplat(0)};
    complex_fft(plan, buffers.signal, buffers.spectrum);
    buffers.spectrum[plan->points] = buffers.spectrum[0];
}

typedef struct bin_pair {
    vc low;  /* bin k */
    vc high; /* bin points - k */
} bin_pair;

/* Twice the two bins. Given conjugates, it also undoes itself. */
INLINE bin_pair separate(vc low, vc high, vc split) {
    const vc even = plus(low, conjugate(high));
    const vc odd = complex_product(turned(minus(low, conjugate(high))), split);
    return (bin_pair){plus(even, odd), (vc){even.re - odd.re, odd.im - even.im}};
}

INLINE vf squared_magnitude(vc a) {
    return a.re * a.re + a.im * a.im;
}

/* Replaces the samples at the start of buffers.signal with four times the power in each bin. */
static void power_spectrum(const msense_fft_plan *plan, fft_buffers buffers) {
    transform_samples(plan, buffers);
    const vc *spectrum = buffers.spectrum;
    vf *power = (vf *)buffers.signal;
    if (plan->length % 2 == 1) {
        for (size_t k = 0; k <= plan->length / 2; k++)
            power[k] = squared_magnitude(point_at(spectrum, k)) * 4;
        return;
    }
    const msense_complex *splits = plan->splits;
    for (size_t k = 0, points = plan->points; k <= points / 2; k++) {
        const size_t mirror = points - k;
        const bin_pair bins =
            separate(point_at(spectrum, k), point_at(spectrum, mirror), in_all_lanes(splits[k]));
        power[k] = squared_magnitude(bins.low);
        power[mirror] = squared_magnitude(bins.high);
    }
}

/* Writes the bins of those samples to buffers.spectrum. */
static void complex_spectrum(const msense_fft_plan *plan, fft_buffers buffers) {
    transform_samples(plan, buffers);
    vc *spectrum = buffers.spectrum;
    for (size_t k = 0, mirror = plan->points; plan->length % 2 == 0 && k <= mirror; k++, mirror--) {
        const bin_pair bins = separate(point_at(spectrum, k), point_at(spectrum, mirror),
                                       in_all_lanes(plan->splits[k]));
        spectrum[k] = scaled(bins.low, 0.5F);
        spectrum[mirror] = scaled(bins.high, 0.5F);
    }
    spectrum[0].im = vsplat(0);
}

static void rfft(const msense_fft_plan *plan, msense_matrix signals, float *out, void *scratch) {
    const fft_buffers buffers = fft_buffers_in(plan, scratch);
    const size_t width = 2 * (plan->length / 2 + 1);
    for (size_t first = 0; first < signals.rows; first += LANES) {
        gather_columns(signals, first, (vf *)buffers.signal, 1);
        complex_spectrum(plan, buffers);
        scatter_columns((vf *)buffers.spectrum, width, out + first * width, signals.rows - first);
    }
}

/* Turns bins into the conjugate of the complex spectrum that they came from. */
static void recombine(const msense_fft_plan *plan, vc *bins) {
    bins[0].im = vsplat(0);
    if (plan->length % 2 == 1) {
        for (size_t k = 1; k <= plan->length / 2; k++) {
            bins[plan->length - k] = bins[k];
            bins[k] = conjugate(bins[k]);
        }
        return;
    }
    bins[plan->points].im = vsplat(0);
    for (size_t k = 0, mirror = plan->points; k <= mirror; k++, mirror--) {
        const bin_pair pair =
            separate(conjugate(bins[k]), conjugate(bins[mirror]), in_all_lanes(plan->splits[k]));
        bins[k] = pair.low;
        bins[mirror] = pair.high;
    }
}

static void irfft(const msense_fft_plan *plan, msense_matrix spectra, float *out, void *scratch) {
    const fft_buffers buffers = fft_buffers_in(plan, scratch);
    const float share = 1 / (float)plan->length;
    vf *samples = (vf *)buffers.signal;
    for (size_t first = 0; first < spectra.rows; first += LANES) {
        gather_columns(spectra, first, samples, 1);
        recombine(plan, buffers.signal);
        complex_fft(plan, buffers.signal, buffers.spectrum);
        for (size_t n = 0; n < plan->points; n++)
            if (plan->length % 2 == 0)
                buffers.signal[n] = scaled(conjugate(buffers.spectrum[n]), share);
            else
                samples[n] = buffers.spectrum[n].re * share;
        scatter_columns(samples, plan->length, out + first * plan->length, spectra.rows - first);
    }
}
