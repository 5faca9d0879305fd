/* The trainer's hook on one weight matrix, which compression uses to keep it in some form. */
#ifndef MSENSE_TRAIN_NETWORK_CONSTRAINT_H
#define MSENSE_TRAIN_NETWORK_CONSTRAINT_H

#include "base/builder.h"
#include "kernels/kernels.h"

typedef struct msense_constraint msense_constraint;

struct msense_constraint {
    const float *start; /* the weights to begin with */
    bool reads_signs;   /* the layer's inputs are binary too, as in an XNOR network */

    /* Takes the trainer's place in one step against the gradients, and leaves the weights that the
     * layer is to use in their values. `done` is the share of training that has passed. */
    void (*descend)(msense_constraint *self, const msense_descent *descent,
                    const msense_parameters *weights, double done);

    /* Replaces the plain table of the trained stage. A failure shows in the builder's pool. */
    void (*store)(msense_constraint *self, msense_builder *builder, msense_stage *stage);
};

#endif
