/* Platt's calibration: the log-odds of a class as a straight line in the margin. */
#ifndef MSENSE_TRAIN_PLATT_H
#define MSENSE_TRAIN_PLATT_H

#include "base/portable.h"

typedef struct msense_line {
    double slope;
    double intercept;
} msense_line;

/* `margins` has counts[0] examples of the first class, then counts[1] of the second. */
msense_line msense_fit_platt(const float *margins, const size_t *counts, const float *weights);

#endif
