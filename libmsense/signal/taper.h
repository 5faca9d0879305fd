/* The shapes that filters and spectra are designed with. */
#ifndef MSENSE_SIGNAL_TAPER_H
#define MSENSE_SIGNAL_TAPER_H

#include "base/error.h"
#include "msense/spectra.h"

/* sin(pi x) / (pi x) */
double msense_sinc(double x);

/* For a position from -1 to 1, and 0 beyond. */
double msense_kaiser(double position, double beta);

/* Point n of a symmetric taper that has `intervals` + 1 points. */
double msense_taper_at(msense_taper taper, size_t n, size_t intervals);

#endif
