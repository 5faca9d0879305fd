/* Many windows of a few channels are slow to sort into lanes. A stage that treats each channel on
 * its own can take them abreast instead: transposed, into one window with many channels. */
#ifndef MSENSE_SIGNAL_ABREAST_H
#define MSENSE_SIGNAL_ABREAST_H

#include "kernels/kernels.h"

/* Writes the one row that a window gives, as results x channels. */
typedef void msense_window_work(const msense_call *call, msense_matrix window, float *out,
                                void *scratch);

/* The bytes to add to the scratch of the work, for windows of up to `rows` rows. */
uint64_t msense_abreast_scratch(const msense_stage *stage, uint64_t rows, size_t lanes);

/* Does those of the call's first windows for which it pays, and returns how many they are. */
size_t msense_run_abreast(const msense_call *call, msense_window_work *work);

#endif
