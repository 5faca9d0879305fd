/* The layers of neural networks. A row holds one whole tensor, with its channels last.
 *
 * Float layers may fuse multiply and add, so targets agree closely but not bit for bit. Int8 layers
 * give the same bits everywhere. */
#ifndef MSENSE_LAYERS_H
#define MSENSE_LAYERS_H

#include "msense/builder.h"

MSENSE_BEGIN_DECLARATIONS

extern const msense_stage_kind msense_dense_stage, msense_softmax_stage, msense_conv_stage,
    msense_pool_stage, msense_recurrent_stage, msense_stepping_stage, msense_affine_stage,
    msense_activate_stage, msense_combine_stage, msense_transpose_stage, msense_quantize_stage,
    msense_dequantize_stage, msense_conv_int8_stage, msense_sum_int8_stage;

typedef enum msense_activation {
    MSENSE_IDENTITY,
    MSENSE_RELU,
    MSENSE_SIGMOID,
    MSENSE_TANH,
    MSENSE_RELU6,
    MSENSE_ELU,
    MSENSE_ERF, /* for GELU; it cannot be trained through */
    MSENSE_ACTIVATION_COUNT
} msense_activation;

/* y = activation(x weights + bias), with inputs x outputs weights and one row of bias. */
msense_status msense_add_dense(msense_builder *builder, msense_matrix weights, msense_matrix bias,
                               msense_activation activation, msense_error *error);

typedef enum msense_softmax_form {
    MSENSE_SOFTMAX,
    MSENSE_LOG_SOFTMAX,
    MSENSE_LOG_SUM_EXP /* one number for each group */
} msense_softmax_form;

/* Over the whole row. */
msense_status msense_add_softmax(msense_builder *builder, msense_error *error);

/* Over each `group` neighbouring columns. */
msense_status msense_add_softmax_over(msense_builder *builder, size_t group,
                                      msense_softmax_form form, msense_error *error);

/* How a kernel slides along one axis of its input, which gets `before` and `after` of padding. */
typedef struct msense_axis {
    uint32_t size;
    uint32_t kernel;
    uint32_t stride;
    uint32_t dilation;
    uint32_t before;
    uint32_t after;
} msense_axis;

/* An input of height x width x channels. In one dimension, the height is {1, 1, 1, 1, 0, 0}. */
typedef struct msense_geometry {
    msense_axis height;
    msense_axis width;
    uint32_t channels;
} msense_geometry;

/* `weights` has a row for each (kernel row, kernel column, channel of a group) and a column for
 * each filter. Channels and filters are split evenly into the groups; a group for each is
 * depthwise. */
msense_status msense_add_conv(msense_builder *builder, const msense_geometry *geometry,
                              size_t groups, msense_matrix weights, msense_matrix bias,
                              msense_activation activation, msense_error *error);

typedef enum msense_pooling {
    MSENSE_MAX_POOL,
    MSENSE_MEAN_POOL,       /* of what is not padding */
    MSENSE_PADDED_MEAN_POOL /* with the padding as zeros */
} msense_pooling;

/* A kernel as large as the input pools globally. */
msense_status msense_add_pool(msense_builder *builder, const msense_geometry *geometry,
                              msense_pooling pooling, msense_error *error);

/* Gates are in PyTorch's order: input, forget, cell, output; or reset, update, new. */
typedef enum msense_cell { MSENSE_LSTM, MSENSE_GRU } msense_cell;

typedef struct msense_recurrence {
    msense_cell cell;
    size_t steps;   /* in each row; or 0, where each row is a step and state lasts for the window */
    bool all_steps; /* give every step's output, and not only the one computed last */
    bool backwards;
} msense_recurrence;

/* Weights are inputs x gates and units x gates. `bias` has a row to go with each. State starts at
 * 0. */
msense_status msense_add_recurrent(msense_builder *builder, const msense_recurrence *recurrence,
                                   msense_matrix input_weights, msense_matrix state_weights,
                                   msense_matrix bias, msense_error *error);

/* Appends a model and its outputs, with its recurrent layers taking one step for each row, and
 * without the stage that stacks those rows. They must go forwards, with only scaling and
 * activations before and between them. */
msense_status msense_add_stepwise(msense_builder *builder, const msense_model *model,
                                  msense_error *error);

/* y = activation(x gain + shift), times the slope where that is negative. `terms` has the gains,
 * the shifts and perhaps the slopes as rows, with a column for each channel. */
msense_status msense_add_affine(msense_builder *builder, msense_matrix terms,
                                msense_activation activation, msense_error *error);

msense_status msense_add_activation(msense_builder *builder, msense_activation activation,
                                    msense_error *error);

/* For msense_train_network, which takes the first out again, and folds the second into the layer
 * before it where it can. Until then they only apply the activation. */
msense_status msense_add_dropout(msense_builder *builder, float share, msense_error *error);
msense_status msense_add_batch_norm(msense_builder *builder, size_t channels,
                                    msense_activation activation, msense_error *error);

typedef enum msense_operation { MSENSE_ADD, MSENSE_MULTIPLY } msense_operation;

/* Combines each row with that of the value `other`, which is repeated if it is narrower. */
msense_status msense_add_combine(msense_builder *builder, size_t other, msense_operation operation,
                                 msense_activation activation, msense_error *error);

/* Takes each row as a matrix with that many rows, and transposes it. Reshaping needs no stage. */
msense_status msense_add_transpose(msense_builder *builder, size_t rows, msense_error *error);

/* real = scale x (q - zero), for q from -128 to 127. Halves round to the even neighbour. */
typedef struct msense_quantization {
    float scale;
    int32_t zero;
} msense_quantization;

/* An int8 value can be read only by the int8 stages below and by msense_add_dequantize. */
msense_status msense_add_quantize(msense_builder *builder, const msense_quantization *quantization,
                                  msense_error *error);
msense_status msense_add_dequantize(msense_builder *builder, msense_error *error);

/* As msense_add_conv, from int8 to int8; a dense layer has an input of 1 x 1. The weights are
 * rounded to whole multiples of `steps`, one for each filter; where there is none, or it is too
 * fine for the bias, the filter's largest weight becomes 127 of them. The activation is the
 * identity, ReLU or ReLU6. */
msense_status msense_add_conv_int8(msense_builder *builder, const msense_geometry *geometry,
                                   size_t groups, msense_matrix weights, msense_matrix steps,
                                   msense_matrix bias, msense_activation activation,
                                   const msense_quantization *output, msense_error *error);

/* Adds the int8 value `other`, which is as wide. The activations are those of the convolution. */
msense_status msense_add_sum_int8(msense_builder *builder, size_t other,
                                  msense_activation activation, const msense_quantization *output,
                                  msense_error *error);

MSENSE_END_DECLARATIONS

#endif
