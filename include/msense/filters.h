/* Filters, designed when the model is built. Every channel is filtered on its own. */
#ifndef MSENSE_FILTERS_H
#define MSENSE_FILTERS_H

#include "msense/spectra.h"

MSENSE_BEGIN_DECLARATIONS

extern const msense_stage_kind msense_iir_stage, msense_zero_phase_stage, msense_fir_stage,
    msense_reference_stage;

typedef enum msense_phase {
    MSENSE_CAUSAL, /* from rest, as if the signal had been 0 before it began */
    MSENSE_STEADY, /* causal, as if it had always had its first value: an offset does not ring */

    /* Without delay. A recursive filter runs forwards and then backwards over a whole window, which
     * squares its response; an FIR filter looks half its length ahead. */
    MSENSE_ZERO_PHASE
} msense_phase;

/* Passes what is above `low_hz` and below `high_hz`; leave one at 0 for a low-pass or high-pass
 * filter. With `stop`, it removes what is between the two. */
typedef struct msense_band {
    float low_hz;
    float high_hz;
    bool stop;
} msense_band;

/* 3 dB down at the edges. As in SciPy, a filter with two edges has twice `order` poles. */
msense_status msense_add_butterworth(msense_builder *builder, const msense_band *band, size_t order,
                                     msense_phase phase, msense_error *error);

/* Removes `hz` and its multiples up to `harmonics` times it, as far as they lie below half the
 * rate. Each notch is hz / quality wide at 3 dB. */
msense_status msense_add_notch(msense_builder *builder, float hz, float quality, size_t harmonics,
                               msense_phase phase, msense_error *error);

/* A tapered sinc with an odd number of taps, 6 dB down at the edges. With 0 taps, it gets enough
 * for a Hamming taper to turn within the width of the narrowest band. */
msense_status msense_add_fir(msense_builder *builder, const msense_band *band, size_t taps,
                             msense_taper taper, msense_phase phase, msense_error *error);

/* Takes the mean of those channels, or of all if there are none, off every channel. */
msense_status msense_add_reference(msense_builder *builder, const int32_t *columns,
                                   size_t column_count, msense_error *error);

MSENSE_END_DECLARATIONS

#endif
