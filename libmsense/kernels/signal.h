/* What the kernels of filters and spectra are given. */
#ifndef MSENSE_KERNELS_SIGNAL_H
#define MSENSE_KERNELS_SIGNAL_H

#include "kernels/fft_plan.h"

/* `count` runs of `length` rows, which start `hop` rows apart. Each channel of each run is one
 * signal, and kernels put one signal in each lane, so few channels fill vectors as well as many. */
typedef struct msense_runs {
    const float *data;
    size_t count;
    size_t length;
    size_t hop;
    size_t channels;
} msense_runs;

/* A filter for rate x up / down. Output n is the dot product of the input from sample
 * (phase + n down) / up on with row (phase + n down) % up of `taps`. */
enum { MSENSE_TAP_MULTIPLE = 16 };
typedef struct msense_polyphase {
    const float *taps; /* up x length */
    size_t length;     /* a multiple of MSENSE_TAP_MULTIPLE */
    size_t up;
    size_t down;
} msense_polyphase;

/* Outputs that are worked out together, which needs room for a padded copy of their taps. */
enum { MSENSE_NEIGHBOURS = 4 };

static inline bool msense_resamples_in_tiles(size_t lanes) {
    return lanes >= MSENSE_NEIGHBOURS;
}

static inline uint64_t msense_resample_scratch(const msense_polyphase *filter, size_t lanes) {
    const uint64_t spread = (uint64_t)MSENSE_NEIGHBOURS * (filter->down / filter->up + 1);
    return msense_resamples_in_tiles(lanes)
               ? MSENSE_NEIGHBOURS * msense_round_up(filter->length + spread, MSENSE_TAP_MULTIPLE) /
                     lanes
               : 0;
}

/* A second-order section in state-variable form, with trapezoidal integrators. Unlike a biquad's,
 * its coefficients and state keep their precision at cutoffs far below the rate. */
typedef struct msense_section {
    float gain;     /* of each integrator: tan(pi f / rate) */
    float feedback; /* gain / (1 + gain (gain + 1 / Q)) */
    float damping;  /* gain + 1 / Q */
    float mix[3];   /* of gain x the high-pass signal, the band-pass and the low-pass signal */
} msense_section;

typedef struct msense_cascade {
    const msense_section *sections;
    size_t count;
    float *state;    /* count x 2 x width */
    size_t position; /* rows since the start, which says when tiny state is zeroed */
} msense_cascade;

/* Tapered runs to their spectra. */
typedef struct msense_spectrum {
    msense_fft_plan fft;
    const float *taper; /* as long as a run */
    bool remove_mean;
} msense_spectrum;

/* The gap keeps a partial store from overlapping the next row's load, which would stall it. */
static inline size_t msense_sums_stride(size_t channels, size_t lanes) {
    return channels % lanes == 0 ? channels : channels + lanes;
}

#endif
