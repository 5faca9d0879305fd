#include "train/layer.h"

static void dense_forward(msense_layer *layer, const msense_pass *pass, const float *in) {
    pass->kernels->multiply(
        &(msense_product){.rows = pass->rows,
                          .depth = layer->inputs,
                          .columns = layer->outputs,
                          .left = msense_by_rows(in, layer->inputs),
                          .right = msense_row_major(layer->weights.values, layer->outputs),
                          .bias = layer->bias.values,
                          .out = layer->out,
                          .out_stride = layer->outputs});
    pass->kernels->activate(layer->activation, layer->out, pass->rows * layer->outputs);
}

static void dense_backward(msense_layer *layer, const msense_pass *pass, const float *in,
                           float *out_gradients, float *in_gradients) {
    const msense_kernels *kernels = pass->kernels;
    kernels->training->chain_activation(layer->activation, layer->out, out_gradients,
                                        pass->rows * layer->outputs);
    msense_product over_batch = {.rows = layer->inputs,
                                 .depth = pass->rows,
                                 .columns = layer->outputs,
                                 .left = msense_transposed(in, layer->inputs),
                                 .right = msense_row_major(out_gradients, layer->outputs),
                                 .out = layer->weights.gradients,
                                 .out_stride = layer->outputs};
    kernels->multiply(&over_batch);

    /* The bias is a weight whose input is always 1. */
    const float one = 1;
    over_batch.rows = 1;
    over_batch.left = (msense_left){&one, 0, 0};
    over_batch.out = layer->bias.gradients;
    kernels->multiply(&over_batch);

    if (!in_gradients)
        return;
    kernels->training->transpose(
        (msense_matrix){layer->weights.values, layer->inputs, layer->outputs}, layer->transposed);
    kernels->multiply(&(msense_product){.rows = pass->rows,
                                        .depth = layer->outputs,
                                        .columns = layer->inputs,
                                        .left = msense_by_rows(out_gradients, layer->outputs),
                                        .right = msense_row_major(layer->transposed, layer->inputs),
                                        .out = in_gradients,
                                        .out_stride = layer->inputs});
}

static msense_status dense_emit(const msense_layer *layer, msense_builder *builder,
                                msense_error *error) {
    return msense_add_dense(
        builder, (msense_matrix){layer->weights.values, layer->inputs, layer->outputs},
        (msense_matrix){layer->bias.values, 1, layer->outputs}, layer->activation, error);
}

static msense_parameters new_parameters(msense_pool *pool, uint64_t count) {
    msense_parameters parameters = {.count = (size_t)count};
    parameters.values = MSENSE_TAKE(pool, float, msense_padded(1, count));
    parameters.gradients = MSENSE_TAKE(pool, float, count);
    parameters.velocities = MSENSE_TAKE(pool, float, count);
    parameters.squares = MSENSE_TAKE(pool, float, count);
    return parameters;
}

msense_layer msense_dense_layer(msense_pool *pool, size_t inputs, size_t outputs,
                                msense_activation activation, msense_random *random) {
    static const msense_layer_kind kind = {dense_forward, dense_backward, dense_emit};
    msense_layer layer = {
        .kind = &kind, .inputs = inputs, .outputs = outputs, .activation = activation};
    layer.weights = new_parameters(pool, (uint64_t)inputs * outputs);
    layer.bias = new_parameters(pool, outputs);
    layer.transposed = MSENSE_TAKE(pool, float, msense_padded(outputs, inputs));

    /* Glorot and Bengio's range, widened for the sigmoid, whose slope is a quarter of tanh's. */
    const float range =
        (float)sqrt(6.0 / (double)(inputs + outputs)) * (activation == MSENSE_SIGMOID ? 4.F : 1.F);
    for (size_t i = 0; !pool->failed && i < layer.weights.count; i++)
        layer.weights.values[i] = (2 * msense_random_unit(random) - 1) * range;
    return layer;
}

static void dropout_forward(msense_layer *layer, const msense_pass *pass, const float *in) {
    if (pass->noise)
        layer->dropout_key = (uint32_t)msense_random_next(pass->noise);
    pass->kernels->training->drop(in, pass->rows * layer->inputs, pass->noise ? layer->dropout : 0,
                                  layer->dropout_key, layer->out);
}

static void dropout_backward(msense_layer *layer, const msense_pass *pass, const float *in,
                             float *out_gradients, float *in_gradients) {
    (void)in;
    if (in_gradients)
        pass->kernels->training->drop(out_gradients, pass->rows * layer->inputs, layer->dropout,
                                      layer->dropout_key, in_gradients);
}

msense_layer msense_dropout_layer(size_t width, float share) {
    static const msense_layer_kind kind = {dropout_forward, dropout_backward, NULL};
    return (msense_layer){.kind = &kind, .inputs = width, .outputs = width, .dropout = share};
}
