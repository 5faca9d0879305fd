/* What the stages that take tapered spectra share: their first settings and tables. */
#ifndef MSENSE_SIGNAL_SPECTRUM_H
#define MSENSE_SIGNAL_SPECTRUM_H

#include "base/builder.h"
#include "kernels/kernels.h"

enum { MSENSE_FFT_LENGTH, MSENSE_REMOVE_MEAN, MSENSE_SPECTRUM_SETTINGS };
enum { MSENSE_TAPER_TABLE, MSENSE_FFT_TABLES, MSENSE_SPECTRUM_TABLES };

/* Whether they make a spectrum. */
bool msense_holds_spectrum(const msense_stage *stage);

msense_spectrum msense_spectrum_of(const msense_stage *stage);

static inline size_t msense_taper_length(const msense_stage *stage) {
    return stage->table[MSENSE_TAPER_TABLE].size / 4;
}

static inline size_t msense_bin_count(const msense_stage *stage) {
    return stage->setting[MSENSE_FFT_LENGTH].count / 2 + 1;
}

/* The scratch for one, and the operations in one. */
msense_needs msense_spectrum_needs(const msense_stage *stage, uint64_t rows, size_t lanes);
uint64_t msense_spectrum_work(const msense_stage *stage);

/* Fills them in, and settles what the config leaves at 0. `taper` gets the table of that name. */
msense_status msense_set_spectrum(msense_builder *builder, msense_stage *stage,
                                  msense_spectrum_config *config, float **taper,
                                  msense_error *error);

#endif
