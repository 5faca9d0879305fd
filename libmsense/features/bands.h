/* The front half of every cepstral front end: frames, their spectra, and the power in bands. */
#ifndef MSENSE_FEATURES_BANDS_H
#define MSENSE_FEATURES_BANDS_H

#include "base/builder.h"

typedef struct msense_bands_config {
    float frame_ms;
    float hop_ms;
    size_t bands;
    float low_hz;
    float high_hz; /* 0 for the Nyquist frequency */
    float preemphasis;
} msense_bands_config;

enum { MSENSE_MAX_BANDS = 512 };

/* Appends the framer and the bands. Each row has a power per band, then the frame's energy, all on
 * the scale of 16-bit samples. `centres_hz` gets the middle of each band. */
msense_status msense_add_bands(msense_builder *builder, const msense_bands_config *config,
                               double *centres_hz, msense_error *error);

#endif
