/* Stages that turn signals into features. They give the same bits on every target. */
#ifndef MSENSE_FEATURES_H
#define MSENSE_FEATURES_H

#include "msense/builder.h"

MSENSE_BEGIN_DECLARATIONS

extern const msense_stage_kind msense_bands_stage, msense_plp_stage, msense_deltas_stage,
    msense_summary_stage, msense_scale_stage;

/* Perceptual linear prediction by Kaldi's conventions, without dither and with an energy floor of
 * 1 on the 16-bit scale. docs/features.md has the steps. */
typedef struct msense_plp_config {
    float frame_ms;
    float hop_ms;
    size_t coefficients; /* the first is the log energy */
    size_t order;        /* of the predictor: at least coefficients - 1, and at most bands */
    size_t bands;
    float low_hz;
    float high_hz; /* 0 for the Nyquist frequency */
    float preemphasis;
    float lifter;  /* 0 for none */
    size_t deltas; /* 1 appends deltas, 2 their deltas too */
} msense_plp_config;

/* Frames of 30 ms every 10 ms; 16 coefficients of order 15 from 23 bands, and their deltas. */
msense_plp_config msense_plp_defaults(void);

/* One channel of audio in, one row per frame out. */
msense_status msense_add_plp(msense_builder *builder, const msense_plp_config *config,
                             msense_error *error);

/* Appends `order` time derivatives: slopes over `reach` rows each way, the end rows repeated. */
msense_status msense_add_deltas(msense_builder *builder, size_t order, size_t reach,
                                msense_error *error);

/* One row per window: the means of all columns, then their medians, standard deviations, minima,
 * maxima, 25th and 75th percentiles, as NumPy defines them by default. */
msense_status msense_add_summary(msense_builder *builder, msense_error *error);

/* y = (x - offset) x gain, with one offset and one gain for each column. */
msense_status msense_add_scale(msense_builder *builder, msense_matrix offsets, msense_matrix gains,
                               msense_error *error);

MSENSE_END_DECLARATIONS

#endif
