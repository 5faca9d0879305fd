#include "train/network/layer.h"

msense_parameters msense_new_parameters(msense_pool *pool, uint64_t count) {
    msense_parameters parameters = {.count = (size_t)count};
    parameters.values = MSENSE_TAKE(pool, float, msense_padded(1, count));
    parameters.gradients = MSENSE_TAKE(pool, float, count);
    parameters.velocities = MSENSE_TAKE(pool, float, count);
    parameters.squares = MSENSE_TAKE(pool, float, count);
    return parameters;
}

void msense_load_weights(const msense_layer *layer, size_t number) {
    const msense_parameters *part = &layer->parts[number];
    if (layer->constraints[number])
        msense_copy(part->values, layer->constraints[number]->start, part->count);
    else
        msense_read_weights(layer->stage->kind->weights(layer->stage, number), part->values);
}

bool msense_initialize(const msense_parameters *weights, size_t connections, float gain,
                       msense_random *random) {
    for (size_t i = 0; i < weights->count; i++)
        if (weights->values[i] != 0)
            return false;
    const float range = (float)sqrt(6.0 / (double)connections) * gain;
    for (size_t i = 0; i < weights->count; i++)
        weights->values[i] = (2 * msense_random_unit(random) - 1) * range;
    return true;
}

void msense_to_weights(const msense_kernels *kernels, msense_product_back p, bool accumulate,
                       float *out) {
    enum { ROWS_IN_CACHE = 256 };
    for (size_t first = 0; first < p.x.rows; first += ROWS_IN_CACHE)
        kernels->multiply(
            &(msense_product){.rows = p.x.width,
                              .depth = msense_min(ROWS_IN_CACHE, p.x.rows - first),
                              .columns = p.columns,
                              .left = msense_transposed(p.x.data + first * p.x.width, p.x.width),
                              .right = msense_row_major(p.gradients + first * p.stride, p.stride),
                              .accumulate = accumulate || first > 0,
                              .out = out,
                              .out_stride = p.stride});
}

void msense_to_inputs(const msense_kernels *kernels, msense_product_back p, const float *transposed,
                      bool accumulate, float *out) {
    kernels->multiply(&(msense_product){.rows = p.x.rows,
                                        .depth = p.columns,
                                        .columns = p.x.width,
                                        .left = msense_by_rows(p.gradients, p.stride),
                                        .right = msense_row_major(transposed, p.x.width),
                                        .accumulate = accumulate,
                                        .out = out,
                                        .out_stride = p.x.width});
}

void msense_sum_columns(const msense_kernels *kernels, msense_matrix rows, float *out) {
    const float one = 1;
    kernels->multiply(&(msense_product){.rows = 1,
                                        .depth = rows.rows,
                                        .columns = rows.width,
                                        .left = {&one, 0, 0},
                                        .right = msense_row_major(rows.data, rows.width),
                                        .out = out,
                                        .out_stride = rows.width});
}
