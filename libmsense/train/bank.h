/* Gaussian mixtures while they are being trained. */
#ifndef MSENSE_TRAIN_BANK_H
#define MSENSE_TRAIN_BANK_H

#include "train/training.h"

typedef struct msense_gaussians {
    float *weights;
    float *means; /* components x width */
    float *variances;
} msense_gaussians;

/* Room for that many components; the pool notes a failure. */
msense_gaussians msense_new_gaussians(msense_pool *pool, size_t components, size_t width);

/* A bank holds mixtures of one size, one after another. */
msense_gaussians msense_mixture_in(msense_gaussians bank, size_t mixture, size_t components,
                                   size_t width);

/* The same, after making it a copy of the first. */
msense_gaussians msense_copy_first(msense_gaussians bank, size_t mixture, size_t components,
                                   size_t width);

/* Appends the stage that scores a bank. */
msense_status msense_add_bank(msense_builder *builder, msense_gaussians bank, size_t mixtures,
                              size_t components, msense_error *error);

#endif
