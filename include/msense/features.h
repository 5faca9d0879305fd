/* Stages that turn signals into features. They give the same bits on every target. */
#ifndef MSENSE_FEATURES_H
#define MSENSE_FEATURES_H

#include "msense/spectra.h"

MSENSE_BEGIN_DECLARATIONS

extern const msense_stage_kind msense_deltas_stage, msense_summary_stage, msense_correlation_stage,
    msense_scale_stage, msense_log_stage, msense_normalize_stage, msense_loudest_stage,
    msense_band_power_stage, msense_shape_stage, msense_vectors_stage;

/* Appends `order` time derivatives: slopes over `reach` rows each way, the end rows repeated. */
msense_status msense_add_deltas(msense_builder *builder, size_t order, size_t reach,
                                msense_error *error);

/* One row per window: the means of all columns, then their medians, standard deviations, minima,
 * maxima, 25th and 75th percentiles, as NumPy defines them by default. */
msense_status msense_add_summary(msense_builder *builder, msense_error *error);

typedef enum msense_statistic {
    MSENSE_MEAN = 1 << 0,
    MSENSE_MEDIAN = 1 << 1,
    MSENSE_STD = 1 << 2,
    MSENSE_MIN = 1 << 3,
    MSENSE_MAX = 1 << 4,
    MSENSE_LOWER_QUARTILE = 1 << 5,
    MSENSE_UPPER_QUARTILE = 1 << 6,
    MSENSE_RMS = 1 << 7,
    MSENSE_SKEWNESS = 1 << 8,
    MSENSE_KURTOSIS = 1 << 9,        /* 0 for a normal distribution */
    MSENSE_MEAN_DEVIATION = 1 << 10, /* the mean of |x - mean| */
    MSENSE_MEAN_STEP = 1 << 11,      /* the mean of |x[n + 1] - x[n]| */
    MSENSE_CROSSINGS = 1 << 12,      /* the share of steps that cross the mean */
    MSENSE_SLOPE = 1 << 13,          /* by least squares, per row */
    MSENSE_VARIANCE = 1 << 14,       /* this and the next two are Hjorth's parameters, per row */
    MSENSE_MOBILITY = 1 << 15,
    MSENSE_COMPLEXITY = 1 << 16,

    MSENSE_SUMMARY = (1 << 7) - 1,
    MSENSE_ALL_STATISTICS = (1 << 17) - 1
} msense_statistic;

/* The same for any set of statistics, in the order above, followed by the autocorrelation at each
 * of the lags, in rows. What would divide by the variance of a constant column is 0. */
msense_status msense_add_statistics(msense_builder *builder, uint32_t statistics,
                                    const int32_t *lags, size_t lag_count, msense_error *error);

/* One row per window: Pearson's correlation of the columns (0, 1), (0, 2) ... (1, 2) ... */
msense_status msense_add_correlation(msense_builder *builder, msense_error *error);

/* y = gain x ln(max(x, least)) */
msense_status msense_add_log(msense_builder *builder, float least, float gain, msense_error *error);

/* Takes each column's running mean off and, to `scale`, divides by its running deviation. All rows
 * so far count alike until there are `memory` of them; after that, older rows fade at that pace. */
msense_status msense_add_normalize(msense_builder *builder, size_t memory, bool scale,
                                   msense_error *error);

/* Keeps the rows of a window whose log energy, in that column, is within `range` of the highest,
 * and measures it from there. Silence around a sound, and its gain, then make no difference. */
msense_status msense_add_loudest(msense_builder *builder, size_t column, float range,
                                 msense_error *error);

/* One row per window: Welch's estimate of each channel's power from `low` up to `high` Hz, band by
 * band. `bands` has a row (low, high) for each. `relative` powers are shares of all bands' sum. */
msense_status msense_add_band_power(msense_builder *builder, const msense_spectrum_config *config,
                                    msense_matrix bands, bool relative, msense_error *error);

/* For each frame and channel: the centroid, spread, 85% roll-off and peak of the magnitude spectrum
 * in Hz, then the flatness and the entropy of the power spectrum, both from 0 to 1. */
msense_status msense_add_spectral_shape(msense_builder *builder,
                                        const msense_spectrum_config *config, msense_error *error);

typedef enum msense_motion_set {
    MSENSE_MOTION_BASIC, /* the summary and the correlations: 24 features for three axes */
    MSENSE_MOTION_RICH   /* docs/features.md lists them */
} msense_motion_set;

/* One row per window. Where the channels come in threes, each three are the axes of one sensor. */
msense_status msense_add_motion(msense_builder *builder, msense_motion_set set,
                                msense_error *error);

/* y = (x - offset) x gain, with one of each for every column, or for a few that repeat. */
msense_status msense_add_scale(msense_builder *builder, msense_matrix offsets, msense_matrix gains,
                               msense_error *error);

MSENSE_END_DECLARATIONS

#endif
