/* A layer of a network in training: a forward step, a backward step, and the stage it becomes. */
#ifndef MSENSE_TRAIN_LAYER_H
#define MSENSE_TRAIN_LAYER_H

#include "train/training.h"

typedef struct msense_layer msense_layer;

typedef struct msense_pass {
    const msense_kernels *kernels;
    size_t rows;
    msense_random *noise; /* NULL when only evaluating */
} msense_pass;

typedef struct msense_layer_kind {
    /* Writes layer->out. */
    void (*forward)(msense_layer *layer, const msense_pass *pass, const float *in);
    /* From the gradients of its outputs, which it may overwrite, writes those of its parameters
     * and, unless `in_gradients` is NULL, of its inputs. */
    void (*backward)(msense_layer *layer, const msense_pass *pass, const float *in,
                     float *out_gradients, float *in_gradients);
    /* Optional. */
    msense_status (*emit)(const msense_layer *layer, msense_builder *builder, msense_error *error);
} msense_layer_kind;

struct msense_layer {
    const msense_layer_kind *kind;
    size_t inputs;
    size_t outputs;
    float *out; /* a batch of rows */
    msense_parameters weights;
    msense_parameters bias;

    msense_activation activation;
    float *transposed; /* scratch for the weights */
    float dropout;
    uint32_t dropout_key;
};

/* Failure shows in the pool. */
msense_layer msense_dense_layer(msense_pool *pool, size_t inputs, size_t outputs,
                                msense_activation activation, msense_random *random);
msense_layer msense_dropout_layer(size_t width, float share);

#endif
