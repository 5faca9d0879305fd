/* Short-time spectra and their shapes, one signal per lane. */
#pragma once
#include "kernels/body/math.h"
#include "kernels/body/real_fft.h"

/* Four running sums hide the latency of an add. */
INLINE vf mean_of(const column_source *x, size_t count, vf origin) {
    vf sums[4] = {0};
    size_t n = 0;
    for (; n + 4 <= count; n += 4) {
        UNROLL
        for (size_t i = 0; i < 4; i++)
            sums[i] += column_at(x, n + i) - origin;
    }
    for (; n < count; n++)
        sums[0] += column_at(x, n) - origin;
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])) / (float)count;
}

/* A mean, measured from the first sample so that a far larger offset costs no digits. */
typedef struct centring {
    vf origin;
    vf mean;
} centring;

INLINE centring centring_of(const vf *x, size_t count) {
    return (centring){x[0], mean_of(&(column_source){.gathered = x}, count, x[0])};
}

INLINE vf centred(vf x, centring c) {
    return x - c.origin - c.mean;
}

/* Halves the samples if `for_power`, since power_spectrum gives four times the power. */
static void gather_tapered(const msense_spectrum *spectrum, msense_runs runs, size_t first,
                           bool for_power, vf *x) {
    gather_signals(runs, first, x);
    const centring c = spectrum->remove_mean ? centring_of(x, runs.length) : (centring){0};
    const float gain = for_power ? 0.5F : 1;
    const float *taper = spectrum->taper;
    for (size_t n = 0; n < runs.length; n++)
        x[n] = centred(x[n], c) * (taper[n] * gain);
    memset(x + runs.length, 0, (spectrum->fft.length - runs.length) * sizeof *x);
}

static void stft(const msense_spectrum *spectrum, msense_runs runs, bool power, float *out,
                 void *scratch) {
    const fft_buffers buffers = fft_buffers_in(&spectrum->fft, scratch);
    const size_t bins = spectrum->fft.length / 2 + 1;
    for (size_t first = 0; first < runs.count * runs.channels; first += LANES) {
        gather_tapered(spectrum, runs, first, power, (vf *)buffers.signal);
        if (power) {
            power_spectrum(&spectrum->fft, buffers);
            scatter_signals(runs, first, (vf *)buffers.signal, bins, out);
        } else {
            complex_spectrum(&spectrum->fft, buffers);
            scatter_signals(runs, first, (vf *)buffers.spectrum, 2 * bins, out);
        }
    }
}

static void add_powers(const msense_spectrum *spectrum, msense_runs runs, float *sums,
                       void *scratch) {
    const fft_buffers buffers = fft_buffers_in(&spectrum->fft, scratch);
    const size_t bins = spectrum->fft.length / 2 + 1;
    const size_t stride = msense_sums_stride(runs.channels, LANES);
    for (size_t first = 0; first < runs.count * runs.channels; first += LANES) {
        gather_tapered(spectrum, runs, first, true, (vf *)buffers.signal);
        power_spectrum(&spectrum->fft, buffers);
        for (lane_group g = group_at(runs, first, 0); g.count > 0;
             g = group_at(runs, first, g.lane + g.count))
            for (size_t bin = 0; bin < bins; bin++) {
                float *sum = sums + bin * stride + g.channel;
                const vf power =
                    vload_up_to((float *)buffers.signal + bin * LANES + g.lane, g.count);
                vstore_up_to(sum, vload_up_to(sum, g.count) + power, g.count);
            }
    }
}

/* Frequencies are in bins. Overwrites the powers with magnitudes. */
INLINE void describe_spectrum(vf *x, size_t bins, vf *features) {
    /* Powers are raised to this share of the peak, so that no gain changes a feature. */
    const float depth = 1e-12F;
    vf peak = vsplat(1e-24F);
    vf peak_bin = vsplat(0);
    for (size_t bin = 0; bin < bins; bin++) {
        peak_bin = vselect(x[bin] > peak, vsplat((float)bin), peak_bin);
        peak = vmax(peak, x[bin]);
    }
    const vf per_peak = 1 / peak;
    vf power = vsplat(0);
    vf logs = vsplat(0);
    vf weighted_logs = vsplat(0);
    vf mass = vsplat(0);
    vf moment = vsplat(0);
    for (size_t bin = 0; bin < bins; bin++) {
        const vf level = vmax(vsplat(depth), x[bin] * per_peak);
        const vf log_level = vlog(level);
        power += level;
        logs += log_level;
        weighted_logs += level * log_level;
        x[bin] = vsqrt(level);
        mass += x[bin];
        moment += x[bin] * (float)bin;
    }
    const vf centroid = moment / mass;
    vf spread = vsplat(0);
    vf so_far = vsplat(0);
    vf rolloff = vsplat(0);
    for (size_t bin = 0; bin < bins; bin++) {
        spread += x[bin] * ((float)bin - centroid) * ((float)bin - centroid);
        so_far += x[bin];
        rolloff += vselect(so_far < mass * 0.85F, vsplat(1), vsplat(0));
    }
    features[0] = centroid;
    features[1] = vsqrt(spread / mass);
    features[2] = rolloff;
    features[3] = peak_bin;
    features[4] = vexp(logs / (float)bins, EXACT) * (float)bins / power;
    features[5] = (vlog(power) - weighted_logs / power) / vlog(vsplat((float)bins));
}

static void spectral_shape(msense_runs spectra, float bin_hz, float *out, void *scratch) {
    enum { IN_HERTZ = 4 };
    vf *features = scratch;
    vf *x = features + MSENSE_SHAPE_FEATURES;
    for (size_t first = 0; first < spectra.count * spectra.channels; first += LANES) {
        gather_signals(spectra, first, x);
        describe_spectrum(x, spectra.length, features);
        for (size_t i = 0; i < IN_HERTZ; i++)
            features[i] *= bin_hz;
        scatter_signals(spectra, first, features, MSENSE_SHAPE_FEATURES, out);
    }
}
