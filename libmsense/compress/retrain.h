/* Training a changed network back towards the one that it came from. */
#ifndef MSENSE_COMPRESS_RETRAIN_H
#define MSENSE_COMPRESS_RETRAIN_H

#include "compress/rewrite.h"

typedef struct msense_retraining {
    const msense_model *original;
    const msense_examples *examples; /* NULL for none */
    const msense_fit_config *fit;    /* NULL for the defaults */
    const msense_context *context;
} msense_retraining;

/* A whole method, with its training if there are examples. Its `fit` is complete. */
typedef msense_status msense_method(const void *job, const msense_retraining *retraining,
                                    msense_model **result, msense_error *error);

/* Checks the examples, fills in what the config leaves open, and calls the method. */
msense_status msense_run_method(msense_method *method, const void *job,
                                msense_retraining retraining, msense_model **result,
                                msense_error *error);

/* The method that only trains a model, which is its job. Each matrix keeps its form. */
msense_method msense_train_as_it_is;

/* Replaces a model of the caller's own with the retrained one. If that fails, it is released. */
msense_status msense_retrain(msense_model **model, msense_retraining retraining,
                             msense_error *error);

/* The share of the pruning that is still to come, when that share of its time has passed. */
static inline double msense_left_to_prune(double passed) {
    const double left = passed < 0 ? 1 : passed > 1 ? 0 : 1 - passed;
    return left * left * left;
}

#endif
