/* What the kernels of features are given. */
#ifndef MSENSE_KERNELS_FEATURES_H
#define MSENSE_KERNELS_FEATURES_H

#include "kernels/signal.h"
#include "msense/features.h"

/* Frames to the power in each band, followed by the frame's energy. */
typedef struct msense_filterbank {
    msense_spectrum spectrum;
    float preemphasis;
    float gain;        /* on all powers */
    float added_power; /* to each bin, after that */
    size_t bands;
    const uint32_t *spans; /* per band: its first bin, and the number of bins */
    const float *weights;  /* of those bins, band after band */
} msense_filterbank;

static inline uint64_t msense_bands_scratch(const msense_filterbank *bank) {
    return msense_fft_scratch(&bank->spectrum.fft) + bank->bands + 1;
}

/* Those rows to the cepstra of an all-pole model. */
enum { MSENSE_MAX_LPC_ORDER = 64 };
typedef struct msense_lpc {
    size_t bands;
    size_t order;
    size_t coefficients;
    float exponent;
    float least_power;
    bool use_energy;        /* the first coefficient is the log energy, not the log residual */
    const float *loudness;  /* per band */
    const float *transform; /* (order + 1) x pairs of bands: from loudness to autocorrelation */
    const float *lifter;    /* per coefficient, over its number where that is not 0 */
} msense_lpc;

/* Each band goes with its mirror image; one in the middle goes with itself. */
static inline size_t msense_band_pairs(size_t bands) {
    return (bands + 1) / 2;
}

static inline uint64_t msense_plp_scratch(const msense_lpc *lpc) {
    return 2 * (lpc->bands + 1) + 3 * (lpc->order + 1) + 1;
}

/* Periods are in samples. The FFT is at least a frame and `longest` + 1 samples long. */
typedef struct msense_yin {
    msense_fft_plan fft;
    size_t shortest;
    size_t longest;
    float threshold;
    float rate;
} msense_yin;

static inline uint64_t msense_yin_scratch(const msense_yin *yin) {
    return msense_fft_scratch(&yin->fft) + yin->longest + 2;
}

/* For each signal: the statistics whose bits are set, in order, then its autocorrelations. */
typedef struct msense_wanted {
    uint32_t statistics;
    const uint32_t *lags;
    size_t lag_count;
} msense_wanted;

static inline uint64_t msense_wanted_count(const msense_wanted *wanted) {
    return (unsigned)__builtin_popcount(wanted->statistics) + (uint64_t)wanted->lag_count;
}

/* Sorting pads a run to whole groups, and puts one more after them. */
enum { MSENSE_SORT_SLACK = 32 };

static inline uint64_t msense_summary_scratch(const msense_wanted *wanted, uint64_t length) {
    return msense_wanted_count(wanted) + length + MSENSE_SORT_SLACK;
}

enum { MSENSE_CORRELATED_ROWS = 32, MSENSE_CORRELATED_CHANNELS = 4 };

/* With few channels, each lane may take a whole run. */
static inline bool msense_correlates_by_runs(uint64_t channels, size_t lanes) {
    return lanes > 2 && channels <= 16;
}

/* A block of rows, four rows more, the sums, and what is read past the last channel. */
static inline uint64_t msense_correlate_scratch(uint64_t channels, size_t lanes) {
    const uint64_t stride =
        msense_correlates_by_runs(channels, lanes) ? channels : (channels + lanes - 1) / lanes;
    return (MSENSE_CORRELATED_ROWS + 4 + msense_round_up(channels, MSENSE_CORRELATED_CHANNELS)) *
               stride +
           MSENSE_CORRELATED_CHANNELS;
}

enum { MSENSE_SHAPE_FEATURES = 6, MSENSE_RASTA_STATE = 5 };

#endif
