/* Artefacts in EEG: removing hum, and training a detector of blinks and muscle bursts. */
#ifndef MSENSE_ARTEFACTS_H
#define MSENSE_ARTEFACTS_H

#include "msense/builder.h"

MSENSE_BEGIN_DECLARATIONS

extern const msense_stage_kind msense_channels_stage, msense_hum_stage;

/* Takes the sinusoid at `hz` that fits best off each second of each channel of a window. Unlike
 * msense_add_notch, it needs no time to settle. */
msense_status msense_add_hum_notch(msense_builder *builder, float hz, msense_error *error);

/* One row of 33 per window, whatever the number of channels; their order and the unit make no
 * difference. Each channel has a log level, a skewness and a kurtosis in 1-8, 8-20 and 20-40 Hz.
 * Over the channels, the row has the median, maximum and upper quartile of the levels, less their
 * mean, then those and the minimum of the rest. The rate must be at least 100 Hz. */
msense_status msense_add_artefact_features(msense_builder *builder, msense_error *error);

typedef enum msense_artefact {
    MSENSE_BLINK, /* one smooth pulse of 0.2 to 0.5 s, with a peak of 5 to 30 deviations */
    MSENSE_MUSCLE /* 0.2 to 1 s of noise around 25 to 40 Hz, rising to 2 to 10 deviations */
} msense_artefact;

/* Writes the clip with a simulated artefact added. The sizes above are those in one random channel,
 * against the clip's mean deviation; every other channel gets a random share, mostly a small one.
 * `out` must not overlap the clip. */
msense_status msense_simulate_artefact(msense_artefact artefact, msense_matrix clip, float rate,
                                       uint64_t seed, float *out, size_t out_size,
                                       msense_error *error);

MSENSE_END_DECLARATIONS

#endif
