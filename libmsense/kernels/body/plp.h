/* From band powers to the cepstra of an all-pole model, one frame per lane. */
#pragma once
#include "kernels/body/lanes.h"
#include "kernels/body/math.h"

/* Far below one step of 16-bit audio. It makes silence a flat spectrum, and not 0 / 0. */
#define LEAST_LOUDNESS 1e-10F

enum { LAGS_AT_ONCE = 4 };

INLINE vf weighted_power(const msense_lpc *lpc, const vf *powers, size_t band) {
    return vmax(vsplat(LEAST_LOUDNESS),
                vmax(vsplat(lpc->least_power), powers[band]) * lpc->loudness[band]);
}

/* From powers to loudness, folded as the cosine transform is symmetric: for each band and its
 * mirror image, their sum, which even lags read, and their difference, which odd lags read. */
INLINE void fold_loudness(const msense_lpc *lpc, const vf *powers, bool cube_root, vf *folded) {
    for (size_t band = 0; 2 * band < lpc->bands; band++) {
        vf ends[] = {weighted_power(lpc, powers, band),
                     weighted_power(lpc, powers, lpc->bands - 1 - band)};
        UNROLL
        for (size_t i = 0; i < 2; i++)
            ends[i] = cube_root ? vcbrt(ends[i], lpc->exponent - 1.F / 3)
                                : vexp(vlog(ends[i]) * lpc->exponent, EXACT);
        folded[2 * band] = ends[0] + ends[1];
        folded[2 * band + 1] = ends[0] - ends[1];
    }
}

/* `count` lags from `first` on, which share their loads and hide the latency of an add. */
INLINE void autocorrelate(const msense_lpc *lpc, const vf *folded, size_t first, size_t count,
                          vf *correlation) {
    const size_t pairs = msense_band_pairs(lpc->bands);
    const float *transform = lpc->transform + first * pairs;
    vf sums[LAGS_AT_ONCE] = {0};
    UNROLL_PAIRS
    for (size_t pair = 0; pair < pairs; pair++) {
        UNROLL
        for (size_t i = 0; i < count; i++)
            sums[i] += folded[2 * pair + (first + i) % 2] * transform[i * pairs + pair];
    }
    UNROLL
    for (size_t i = 0; i < count; i++)
        correlation[first + i] = sums[i];
}

/* Levinson-Durbin: the predictor 1 + a[1] z^-1 + ... for that autocorrelation. Returns the power
 * that it leaves unexplained. One lag beyond the order is read, and not used. */
INLINE vf fit_predictor(const vf *restrict correlation, size_t order, vf *restrict a) {
    vf residual = correlation[0];
    vf unexplained = correlation[1];
    for (size_t i = 1; i <= order; i++) {
        const vf reflection = unexplained / residual;
        residual *= vmax(vsplat(1e-5F), 1 - reflection * reflection);
        a[i] = -reflection;

        /* Each coefficient goes into the next step's sum as soon as it is updated. */
        unexplained = correlation[i + 1] - reflection * correlation[1];
        size_t low = 1;
        size_t high = i - 1;
        NO_UNROLL
        for (; low < high; low++, high--) {
            const vf new_low = a[low] - reflection * a[high];
            const vf new_high = a[high] - reflection * a[low];
            unexplained += new_low * correlation[high + 1] + new_high * correlation[low + 1];
            a[low] = new_low;
            a[high] = new_high;
        }
        if (low == high) {
            a[low] -= reflection * a[low];
            unexplained += a[low] * correlation[low + 1];
        }
    }
    return residual;
}

/* Writes n times cepstral coefficient n, for n from 1; that form needs no division. */
INLINE void weighted_cepstrum(const vf *a, size_t count, vf *weighted) {
    for (size_t n = 1; n < count; n++) {
        vf sum = a[n] * (float)n;
        NO_UNROLL
        for (size_t k = 1; k < n; k++)
            sum += weighted[k] * a[n - k];
        weighted[n] = -sum;
    }
}

static void plp(const msense_lpc *settings, msense_matrix bands, float *out, void *scratch) {
    const msense_lpc copy = *settings; /* which no store can change */
    const msense_lpc *lpc = &copy;
    vf *powers = scratch;
    vf *folded = powers + lpc->bands + 1;
    vf *correlation = folded + lpc->bands + 1;
    vf *predictor = correlation + lpc->order + 2;
    vf *cepstrum = predictor + lpc->order + 1;
    correlation[lpc->order + 1] = vsplat(0);
    for (size_t first = 0; first < bands.rows; first += LANES) {
        gather_columns(bands, first, powers, 1);
        if (lpc->exponent >= 0.33333F && lpc->exponent <= 1.F / 3)
            fold_loudness(lpc, powers, true, folded);
        else
            fold_loudness(lpc, powers, false, folded);
        size_t lag = 0;
        for (; lag + LAGS_AT_ONCE <= lpc->order + 1; lag += LAGS_AT_ONCE)
            autocorrelate(lpc, folded, lag, LAGS_AT_ONCE, correlation);
        for (; lag <= lpc->order; lag++)
            autocorrelate(lpc, folded, lag, 1, correlation);

        const vf residual = fit_predictor(correlation, lpc->order, predictor);
        weighted_cepstrum(predictor, lpc->coefficients, cepstrum);
        cepstrum[0] = vlog(lpc->use_energy ? vmax(vsplat(1), powers[lpc->bands]) : residual);
        for (size_t n = 0; n < lpc->coefficients; n++)
            cepstrum[n] *= lpc->lifter[n];
        scatter_columns(cepstrum, lpc->coefficients, out + first * lpc->coefficients,
                        bands.rows - first);
    }
}
