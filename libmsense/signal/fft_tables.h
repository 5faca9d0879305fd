/* The twiddles and chirps of a transform, as kernels/fft_plan.h lays them out. */
#ifndef MSENSE_SIGNAL_FFT_TABLES_H
#define MSENSE_SIGNAL_FFT_TABLES_H

#include "base/builder.h"

/* Fills msense_fft_table_size(length) floats, using the scratch of a scalar transform. */
void msense_fill_fft_tables(size_t length, float *tables, float *scratch);

/* Gives a stage those tables. A failure is reported by msense_append. */
void msense_new_fft_tables(msense_builder *builder, msense_stage *stage, size_t slot,
                           size_t length);

/* Whether the length is allowed and the stage has tables for it. */
bool msense_holds_fft_tables(const msense_stage *stage, size_t slot, size_t length);

#endif
