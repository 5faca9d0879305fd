/* Varied copies of training clips, so that a model learns what should make no difference. */
#ifndef MSENSE_AUGMENT_H
#define MSENSE_AUGMENT_H

#include "msense/base.h"

MSENSE_BEGIN_DECLARATIONS

/* Each change is drawn evenly from its range. All zero changes nothing. */
typedef struct msense_augment_config {
    float shift;    /* in time, either way, as a share of the clip; what leaves comes back round */
    float rotation; /* degrees about a random axis, alike for each three channels */
    float skew;     /* the same, but for each three on their own */
    float stretch;  /* in time about the middle: at most this share faster or slower */
    float gain_db;  /* either way */

    /* White noise, this far below each channel's variance. */
    bool noise;
    float least_snr_db;
    float most_snr_db;
} msense_augment_config;

/* Writes as many floats as the clip has, which must not overlap it. The seed and the clip's own
 * values decide the changes, so a clip gets the same copy wherever it stands in a data set. */
msense_status msense_augment(const msense_augment_config *config, msense_matrix clip, uint64_t seed,
                             float *out, size_t out_size, msense_error *error);

MSENSE_END_DECLARATIONS

#endif
