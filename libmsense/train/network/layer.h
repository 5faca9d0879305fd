/* A stage of a network in training: a forward step, a backward step, and the stage it becomes. */
#ifndef MSENSE_TRAIN_NETWORK_LAYER_H
#define MSENSE_TRAIN_NETWORK_LAYER_H

#include "classifiers/network/layers.h"
#include "train/network/constraint.h"
#include "train/training.h"

typedef struct msense_layer msense_layer;

typedef struct msense_pass {
    const msense_kernels *kernels;
    size_t rows;
    msense_random *noise; /* NULL when only evaluating */
    void *scratch;
} msense_pass;

typedef struct msense_setup {
    msense_pool *pool; /* where failure shows */
    size_t rows;
    size_t lanes;
    msense_random *random;
} msense_setup;

typedef struct msense_layer_kind {
    /* Optional. Takes the stage's parameters and any buffers, and returns the scratch it needs. */
    uint64_t (*prepare)(msense_layer *layer, const msense_setup *setup);

    /* Optional; else the stage's own run. Writes `out`, without the activation. */
    void (*forward)(msense_layer *layer, const msense_pass *pass);

    /* From `gradients`, which are already through the activation, writes those of the parameters
     * and of each input that is not NULL. */
    void (*backward)(msense_layer *layer, const msense_pass *pass, float *const *in_gradients);

    /* Optional; else the stage is copied. */
    msense_status (*emit)(const msense_layer *layer, msense_builder *builder, msense_error *error);

    bool activates; /* the stage's first setting is an activation */
} msense_layer_kind;

/* Weights decay, the bias does not, and statistics are gathered and not descended. */
enum {
    MSENSE_WEIGHT_PART,
    MSENSE_STATE_PART,
    MSENSE_BIAS_PART,
    MSENSE_STATISTICS_PART,
    MSENSE_PARTS
};

struct msense_layer {
    const msense_layer_kind *kind;
    const msense_stage *stage;
    msense_activation activation;
    msense_parameters parts[MSENSE_PARTS];
    msense_constraint *constraints[MSENSE_MAX_MATRICES]; /* on the first parts, or NULL */
    bool learns;                                         /* it has parameters and is not frozen */
    bool needs_gradient;                                 /* it, or a layer before it, learns */
    bool has_gradient;                                   /* so far in this backward pass */
    bool folded;                                         /* away, so that it becomes no stage */

    const float *in[2]; /* these hold a batch of rows */
    float *out;
    float *gradients;
    void *own;
    uint32_t dropout_key;
};

extern const msense_layer_kind msense_linear_layer, msense_recurrent_layer, msense_batch_norm_layer;

/* NULL for a stage that cannot be trained through. */
const msense_layer_kind *msense_layer_kind_of(const msense_stage *stage);

/* The values have a right-hand matrix's padding. */
msense_parameters msense_new_parameters(msense_pool *pool, uint64_t count);

/* Takes up one of the stage's matrices, as its constraint wants it if it has one. */
void msense_load_weights(const msense_layer *layer, size_t number);

/* Draws weights from Glorot and Bengio's range for that many inputs and outputs, and returns true,
 * if all are 0. */
bool msense_initialize(const msense_parameters *weights, size_t connections, float gain,
                       msense_random *random);

/* The two products that go back through y = x weights + bias, for `rows` rows of gradients. The
 * first adds to the gradients of the weights, which are as many floats apart as those of y are. */
typedef struct msense_product_back {
    msense_matrix x;
    const float *gradients;
    size_t columns;
    size_t stride;
} msense_product_back;

void msense_to_weights(const msense_kernels *kernels, msense_product_back p, bool accumulate,
                       float *out);
void msense_to_inputs(const msense_kernels *kernels, msense_product_back p, const float *transposed,
                      bool accumulate, float *out);

/* Writes the sum of each column. */
void msense_sum_columns(const msense_kernels *kernels, msense_matrix rows, float *out);

/* Moves a batch normalisation into the dense layer or convolution before it, if that suits. */
void msense_fold_batch_norm(msense_layer *norm, msense_layer *before);

#endif
