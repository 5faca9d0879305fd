#include "compress/linear.h"

bool msense_is_linear(const msense_stage *stage) {
    return stage->kind == &msense_dense_stage || stage->kind == &msense_conv_stage;
}

bool msense_is_plain_linear(const msense_stage *stage) {
    return msense_is_linear(stage) && stage->kind->weights(stage, 0).stage &&
           !msense_is_packed(stage->kind->weights(stage, 0));
}

msense_linear msense_linear_shape(const msense_stage *stage) {
    msense_geometry single;
    const msense_conv conv = msense_conv_like(stage, &single);
    return (msense_linear){.dense = stage->kind == &msense_dense_stage,
                           .geometry = *conv.geometry,
                           .groups = conv.groups,
                           .depth = conv.depth,
                           .filters = conv.filters,
                           .activation = msense_activation_of(stage)};
}

msense_status msense_read_linear(const msense_stage *stage, msense_pool *pool, msense_linear *layer,
                                 msense_error *error) {
    *layer = msense_linear_shape(stage);
    layer->weights = MSENSE_TAKE(pool, float, (uint64_t)layer->depth * layer->filters);
    layer->bias = MSENSE_TAKE(pool, float, layer->filters);
    if (!layer->bias)
        return msense_out_of_memory(error);
    msense_read_filters(stage, layer->weights);
    msense_copy(layer->bias, stage->table[MSENSE_BIAS].data, layer->filters);
    return MSENSE_OK;
}

msense_status msense_add_linear(msense_builder *builder, const msense_linear *layer,
                                msense_error *error) {
    const msense_matrix weights = {layer->weights, layer->depth, layer->filters};
    const msense_matrix bias = {layer->bias, 1, layer->filters};
    return layer->dense ? msense_add_dense(builder, weights, bias, layer->activation, error)
                        : msense_add_conv(builder, &layer->geometry, layer->groups, weights, bias,
                                          layer->activation, error);
}
