/* The front half of every cepstral front end: frames, their spectra, and the power in bands. */
#ifndef MSENSE_FEATURES_BANDS_H
#define MSENSE_FEATURES_BANDS_H

#include "base/builder.h"
#include "features/filterbank.h"
#include "msense/audio.h"
#include "msense/features.h"

typedef enum msense_taper_ends {
    MSENSE_PERIODIC,
    MSENSE_SYMMETRIC,
    MSENSE_INNER /* symmetric, and two points longer, without the zeros at its ends */
} msense_taper_ends;

typedef struct msense_bands_config {
    msense_spectrum_config spectrum;
    msense_taper_ends ends;
    msense_band_layout layout;
    float preemphasis;
    float gain;        /* on all powers */
    float added_power; /* to each bin, after that */
} msense_bands_config;

enum { MSENSE_MAX_BANDS = 512 };

/* Checks that the builder has audio, and turns the durations into the config's length and hop. */
msense_status msense_frame_audio(msense_builder *builder, float frame_ms, float hop_ms,
                                 msense_spectrum_config *config, msense_error *error);

/* Checks the edges of the bands, where a `high_hz` of 0 becomes half the rate. */
msense_status msense_settle_edges(const msense_builder *builder, msense_band_layout *layout,
                                  msense_error *error);

/* Appends the framer and the bands. Each row has a power per band, then the frame's energy. */
msense_status msense_add_bands(msense_builder *builder, msense_bands_config config,
                               msense_error *error);

/* Appends 0, 1 or 2 orders of the usual deltas, over two frames each way. */
static inline msense_status msense_add_cepstral_deltas(msense_builder *builder, size_t deltas,
                                                       msense_error *error) {
    MSENSE_REQUIRE(deltas <= 2, "deltas must be 0, 1 or 2");
    return deltas > 0 ? msense_add_deltas(builder, deltas, 2, error) : MSENSE_OK;
}

/* Appends the RASTA filter, from such powers to such powers. */
msense_status msense_add_rasta(msense_builder *builder, msense_error *error);

#endif
