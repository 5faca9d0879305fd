/* Window functions, short-time spectra and Welch's method. */
#ifndef MSENSE_SPECTRA_H
#define MSENSE_SPECTRA_H

#include "msense/builder.h"

MSENSE_BEGIN_DECLARATIONS

extern const msense_stage_kind msense_stft_stage, msense_welch_stage;

/* Window functions are called tapers here, because a window is a run of rows. */
typedef enum msense_taper {
    MSENSE_HANN,
    MSENSE_HAMMING,
    MSENSE_BLACKMAN,
    MSENSE_RECTANGLE,
    MSENSE_POVEY /* Kaldi's: Hann to the power 0.85 */
} msense_taper;

/* A periodic taper, for spectra, is a symmetric one that is a point longer, without its last. */
msense_status msense_fill_taper(msense_taper taper, bool periodic, float *out, size_t out_size,
                                msense_error *error);

typedef struct msense_spectrum_config {
    size_t length;      /* of a frame or segment, in rows */
    size_t hop;         /* 0 for half of that, rounded up */
    size_t fft_length;  /* to pad to; 0 for no padding */
    msense_taper taper; /* periodic */
    bool remove_mean;
} msense_spectrum_config;

/* One row per whole frame: for each bin, the power in each channel, or else the real parts of all
 * channels and then their imaginary parts. Nothing is scaled. The value before the last that it
 * adds is the frames themselves. */
msense_status msense_add_stft(msense_builder *builder, const msense_spectrum_config *config,
                              bool power, msense_error *error);

/* One row per window: for each bin, each channel's one-sided power per Hz, averaged over all
 * whole segments. */
msense_status msense_add_welch(msense_builder *builder, const msense_spectrum_config *config,
                               msense_error *error);

MSENSE_END_DECLARATIONS

#endif
