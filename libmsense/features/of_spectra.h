/* Stages that read rows of bins x channels powers, as the STFT and Welch's method give them. */
#ifndef MSENSE_FEATURES_OF_SPECTRA_H
#define MSENSE_FEATURES_OF_SPECTRA_H

#include "base/builder.h"
#include "msense/features.h"

typedef struct msense_bins {
    size_t count;
    double hz; /* from one to the next */
} msense_bins;

/* The bins that a config gives on the builder's current value. */
static inline msense_bins msense_bins_of(const msense_builder *builder,
                                         const msense_spectrum_config *config) {
    const size_t length = msense_max(msense_max(config->fft_length, config->length), 1);
    return (msense_bins){length / 2 + 1, msense_builder_rate(builder) / (double)length};
}

msense_status msense_add_band_sums(msense_builder *builder, msense_bins bins, msense_matrix bands,
                                   bool relative, msense_error *error);
msense_status msense_add_shape(msense_builder *builder, msense_bins bins, msense_error *error);

#endif
