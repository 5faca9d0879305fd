/* A convolution as two with smaller kernels, which together reach as far. */
#include "compress/retrain.h"

static bool has_large_kernel(const msense_stage *stage) {
    if (stage->kind != &msense_conv_stage || !msense_is_plain_linear(stage))
        return false;
    const msense_geometry *g = msense_conv_of(stage).geometry;
    return g->height.kernel > 2 || g->width.kernel > 2;
}

/* The first takes as much of the padding as keeps the size, and the second the stride. */
static void split_axis(msense_axis whole, msense_axis *first, msense_axis *second) {
    *first = *second = whole;
    first->kernel = whole.kernel / 2 + 1;
    first->stride = 1;
    const uint32_t lost = (first->kernel - 1) * whole.dilation;
    first->before = (uint32_t)msense_min(whole.before, lost - msense_min(whole.after, lost / 2));
    first->after = (uint32_t)msense_min(whole.after, lost - first->before);
    second->kernel = whole.kernel + 1 - first->kernel;
    second->before -= first->before;
    second->after -= first->after;
}

static size_t taps_of(const msense_linear *layer) {
    return (size_t)layer->geometry.height.kernel * layer->geometry.width.kernel;
}

/* cDeepArch's count, with a multiplication for each weight and bias of each output. */
static uint64_t cost_of(const msense_linear *layer) {
    return msense_pixel_count(&layer->geometry) * layer->filters * (layer->depth + 1);
}

/* To start near what it replaces, the first layer is the middle of the large kernel, and the second
 * passes that on. */
static void crop(const msense_linear *layer, const msense_linear *first,
                 const msense_linear *second) {
    const size_t pixel = layer->geometry.channels * layer->filters;
    const size_t top = (second->geometry.height.kernel - 1) / 2;
    const size_t left = (second->geometry.width.kernel - 1) / 2;
    const size_t line = first->geometry.width.kernel * pixel;
    for (size_t y = 0; y < first->geometry.height.kernel; y++)
        msense_copy(first->weights + y * line,
                    layer->weights + ((top + y) * layer->geometry.width.kernel + left) * pixel,
                    line);
    const size_t tap = top * second->geometry.width.kernel + left;
    for (size_t c = 0; c < layer->filters; c++)
        second->weights[(tap * layer->filters + c) * layer->filters + c] = 1;
}

static msense_status stack_stage(msense_rewrite *r, size_t index, msense_error *error) {
    if (!msense_is_chosen(r->model, *(const msense_choice *)r->job, index))
        return msense_keep_stage(r, index, error);
    msense_linear layer;
    MSENSE_TRY(msense_read_linear(&r->model->stages[index], &r->scratch, &layer, error));
    msense_linear first = layer;
    msense_linear second = layer;
    split_axis(layer.geometry.height, &first.geometry.height, &second.geometry.height);
    split_axis(layer.geometry.width, &first.geometry.width, &second.geometry.width);
    second.geometry.height.size = (uint32_t)msense_axis_outputs(&first.geometry.height);
    second.geometry.width.size = (uint32_t)msense_axis_outputs(&first.geometry.width);
    second.geometry.channels = (uint32_t)layer.filters;
    first.depth = taps_of(&first) * layer.geometry.channels;
    second.depth = taps_of(&second) * layer.filters;
    if (cost_of(&first) + cost_of(&second) > cost_of(&layer))
        return msense_keep_stage(r, index, error);

    /* Only a rectifier can be applied twice without changing the result. */
    if (layer.activation != MSENSE_RELU && layer.activation != MSENSE_RELU6)
        first.activation = MSENSE_IDENTITY;
    first.weights = MSENSE_TAKE(&r->scratch, float, (uint64_t)first.depth * layer.filters);
    second.weights = MSENSE_TAKE(&r->scratch, float, (uint64_t)second.depth * layer.filters);
    second.bias = MSENSE_TAKE(&r->scratch, float, layer.filters);
    if (!second.bias)
        return msense_out_of_memory(error);
    crop(&layer, &first, &second);
    MSENSE_TRY(msense_add_linear(r->builder, &first, error));
    return msense_add_linear(r->builder, &second, error);
}

msense_status msense_stack_filters(const msense_model *model, const int32_t *stages,
                                   size_t stage_count, const msense_examples *examples,
                                   const msense_fit_config *fit, const msense_context *context,
                                   msense_model **result, msense_error *error) {
    msense_choice choice = {stages, stage_count, has_large_kernel,
                            "plain convolution with a kernel of 3 or more"};
    MSENSE_TRY(msense_check_choice(model, choice, error));
    MSENSE_REQUIRE(examples, "stacked filters need examples to retrain on");
    MSENSE_TRY(msense_rewrite_model(model, (msense_rewriter){.stage = stack_stage}, &choice,
                                    context, result, error));
    if ((*result)->stage_count == model->stage_count)
        return MSENSE_OK;
    return msense_retrain(result, (msense_retraining){model, examples, fit, context}, error);
}
