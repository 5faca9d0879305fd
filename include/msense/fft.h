/* The Fourier transform of real rows, in the caller's memory.
 *
 *     X[k] = sum over n of x[n] exp(-2 pi i k n / length), for k = 0 ... length / 2
 *
 * Every length takes O(length log length) time; those with no factor above 5 are fastest. */
#ifndef MSENSE_FFT_H
#define MSENSE_FFT_H

#include "msense/base.h"

MSENSE_BEGIN_DECLARATIONS

/* Holds tables and scratch space, so it belongs to one thread at a time. */
typedef struct msense_fft msense_fft;

/* The memory, of any alignment, for transforming up to `rows` rows at once at full speed. */
msense_status msense_fft_size(size_t length, size_t rows, msense_simd simd, size_t *needed,
                              msense_error *error);
msense_status msense_fft_open(size_t length, size_t rows, msense_simd simd, void *memory,
                              size_t memory_size, msense_fft **fft, msense_error *error);

/* Writes length / 2 + 1 (real, imaginary) pairs for each row of `signals`, which is not changed. */
msense_status msense_rfft(msense_fft *fft, msense_matrix signals, float *out, size_t out_size,
                          msense_error *error);

/* The inverse: reads rows of those pairs, and writes `length` samples for each. */
msense_status msense_irfft(msense_fft *fft, msense_matrix spectra, float *out, size_t out_size,
                           msense_error *error);

MSENSE_END_DECLARATIONS

#endif
