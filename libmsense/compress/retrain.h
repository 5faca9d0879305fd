/* Training a changed network back towards the one that it came from. */
#ifndef MSENSE_COMPRESS_RETRAIN_H
#define MSENSE_COMPRESS_RETRAIN_H

#include "compress/rewrite.h"

typedef struct msense_retraining {
    const msense_examples *examples; /* NULL for none */
    msense_fit_config fit;           /* with its teacher */
    const msense_context *context;
} msense_retraining;

/* From the arguments of a public call. */
msense_status msense_plan_retraining(const msense_model *model, const msense_examples *examples,
                                     const msense_fit_config *fit, const msense_context *context,
                                     msense_retraining *retraining, msense_error *error);

/* Replaces a model of the caller's own with the retrained one, whose matrices keep their forms. If
 * that fails, the model is released. */
msense_status msense_retrain(msense_model **model, const msense_retraining *retraining,
                             msense_error *error);

/* The share of the pruning that is still to come, when that share of its time has passed. */
static inline double msense_left_to_prune(double passed) {
    const double left = passed < 0 ? 1 : passed > 1 ? 0 : 1 - passed;
    return left * left * left;
}

#endif
