#ifndef MSENSE_CLASSIFIERS_GMM_H
#define MSENSE_CLASSIFIERS_GMM_H

#include "base/stage.h"

/* Writes a component's terms as msense_mixture has them, and returns its constant. */
float msense_gaussian_terms(float weight, const float *mean, const float *variance, size_t width,
                            float *terms);

size_t msense_component_count(const msense_stage *stage);

/* Writes a stage's mixtures as msense_add_gmm takes them. */
void msense_read_gmm(const msense_stage *stage, float *weights, float *means, float *variances);

#endif
