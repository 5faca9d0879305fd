/* From band powers to the cepstra of an all-pole model, one frame per lane. */
#pragma once
#include "kernels/body/lanes.h"
#include "kernels/body/math.h"

/* Far below one step of 16-bit audio. It makes silence a flat spectrum, and not 0 / 0. */
#define LEAST_LOUDNESS 1e-10F

/* Levinson-Durbin: the predictor 1 + a[1] z^-1 + ... for that autocorrelation. Returns the power
 * that it leaves unexplained. */
INLINE vf fit_predictor(const vf *correlation, size_t order, vf *a) {
    vf residual = correlation[0];
    for (size_t i = 1; i <= order; i++) {
        vf sum = correlation[i];
        for (size_t j = 1; j < i; j++)
            sum += a[j] * correlation[i - j];
        const vf reflection = sum / residual;
        residual *= vmax(vsplat(1e-5F), 1 - reflection * reflection);
        for (size_t low = 1, high = i - 1; low <= high; low++, high--) {
            const vf new_high = a[high] - reflection * a[low];
            a[low] -= reflection * a[high];
            a[high] = new_high;
        }
        a[i] = -reflection;
    }
    return residual;
}

/* Writes n times cepstral coefficient n, for n from 1; that form needs no division. */
INLINE void weighted_cepstrum(const vf *a, size_t count, vf *weighted) {
    for (size_t n = 1; n < count; n++) {
        vf sum = a[n] * (float)n;
        for (size_t k = 1; k < n; k++)
            sum += weighted[k] * a[n - k];
        weighted[n] = -sum;
    }
}

static void plp(const msense_lpc *lpc, msense_matrix bands, float *out, void *scratch) {
    vf *loudness = scratch;
    vf *correlation = loudness + lpc->bands + 1;
    vf *predictor = correlation + lpc->order + 1;
    vf *cepstrum = predictor + lpc->order + 1;
    for (size_t first = 0; first < bands.rows; first += LANES) {
        gather_columns(bands, first, loudness, 1);
        for (size_t band = 0; band < lpc->bands; band++)
            loudness[band] =
                vlog(vmax(vsplat(LEAST_LOUDNESS),
                          vmax(vsplat(lpc->least_power), loudness[band]) * lpc->loudness[band]));
        for (size_t band = 0; band < lpc->bands; band++)
            loudness[band] = vexp(loudness[band] * lpc->exponent, EXACT);
        for (size_t lag = 0; lag <= lpc->order; lag++) {
            vf sum = vsplat(0);
            for (size_t band = 0; band < lpc->bands; band++)
                sum += loudness[band] * lpc->transform[lag * lpc->bands + band];
            correlation[lag] = sum;
        }

        const vf residual = fit_predictor(correlation, lpc->order, predictor);
        weighted_cepstrum(predictor, lpc->coefficients, cepstrum);
        cepstrum[0] = vlog(lpc->use_energy ? vmax(vsplat(1), loudness[lpc->bands]) : residual);
        for (size_t n = 0; n < lpc->coefficients; n++)
            cepstrum[n] *= lpc->lifter[n] / (float)msense_max(n, 1);
        scatter_columns(cepstrum, lpc->coefficients, out + first * lpc->coefficients,
                        bands.rows - first);
    }
}
