#ifndef MSENSE_CLASSIFIERS_GMM_H
#define MSENSE_CLASSIFIERS_GMM_H

#include "base/portable.h"

/* Writes a component's terms as msense_mixture has them, and returns its constant. */
float msense_gaussian_terms(float weight, const float *mean, const float *variance, size_t width,
                            float *terms);

#endif
