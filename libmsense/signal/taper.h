/* Window functions, called tapers here because a window is a run of rows. */
#ifndef MSENSE_SIGNAL_TAPER_H
#define MSENSE_SIGNAL_TAPER_H

#include "base/portable.h"

/* sin(pi x) / (pi x) */
double msense_sinc(double x);

/* For a position from -1 to 1, and 0 beyond. */
double msense_kaiser(double position, double beta);

/* Kaldi's taper, a symmetric Hann to the power 0.85. */
void msense_fill_povey(float *taper, size_t length);

#endif
