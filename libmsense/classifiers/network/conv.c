/* Convolution in one or two dimensions. */
#include "classifiers/network/tiles.h"

static msense_weights filters_of(const msense_stage *stage) {
    const msense_conv conv = msense_conv_of(stage);
    return (msense_weights){stage, MSENSE_WEIGHTS, conv.depth, conv.filters};
}

/* Convolutions in groups have few weights, and are left as they are. */
static msense_weights weights_of(const msense_stage *stage, size_t number) {
    msense_weights weights = filters_of(stage);
    weights.stage = number == 0 && stage->setting[MSENSE_GROUPS].count == 1 ? stage : NULL;
    return weights;
}

static const char *check(msense_stage *stage) {
    const char *problem = msense_check_conv(stage, stage->in[0].width);
    if (problem)
        return problem;
    const msense_conv conv = msense_conv_of(stage);
    const msense_weights weights = filters_of(stage);
    if (!msense_weights_fit(weights) || (conv.groups > 1 && msense_is_packed(weights)))
        return MSENSE_WRONG_TABLE;
    stage->out.width = msense_width(msense_pixel_count(conv.geometry) * conv.filters);
    return msense_check_activation(stage);
}

/* It needs enough channels to pay for transforming them, and few idle pixels. */
static bool suits_winograd(const msense_conv *conv, size_t lanes) {
    const msense_geometry *g = conv->geometry;
    const size_t columns = msense_axis_outputs(&g->width);
    return lanes > 2 && conv->groups == 1 && g->channels >= 8 && g->width.kernel == 3 &&
           g->width.stride == 1 && g->height.stride == 1 && g->width.dilation == 1 &&
           g->height.dilation == 1 && 3 * msense_round_up(columns, MSENSE_QUAD) <= 4 * columns &&
           msense_pixel_count(g) >= (size_t)MSENSE_QUAD * MSENSE_MOST_QUADS;
}

uint64_t msense_convolve_scratch(const msense_conv *conv, size_t lanes, bool patches) {
    if (msense_is_pointwise(conv))
        return 0;
    const msense_tile tile = msense_tiling_for(conv->geometry, lanes).tile;
    const uint64_t per_pixel = msense_is_depthwise(conv) ? 0 : patches ? conv->depth : 1;
    const uint64_t plain = msense_tile_floats(&tile) + per_pixel * tile.lines * tile.columns;
    const uint64_t spread = suits_winograd(conv, lanes) ? msense_winograd_floats(&tile) : 0;
    return (spread > plain ? spread : plain) * sizeof(float) + MSENSE_TILE_SLACK;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    const msense_conv conv = msense_conv_of(stage);
    const msense_weights weights = filters_of(stage);
    const bool patches = !msense_has_spans(&conv) || msense_is_packed(weights);
    return (msense_needs){.scratch = msense_weights_scratch(weights, lanes) +
                                     msense_convolve_scratch(&conv, lanes, patches)};
}

static uint64_t work(const msense_stage *stage) {
    const msense_conv conv = msense_conv_of(stage);
    return msense_pixel_count(conv.geometry) * msense_weights_work(filters_of(stage));
}

/* `product` is that of the first group, but for its left-hand side. */
static void multiply_groups(const msense_kernels *kernels, const msense_conv *conv,
                            const msense_tile *tile, msense_product product, size_t group_stride,
                            float *patches) {
    msense_spans spans;
    product.spans = msense_has_spans(conv) ? &spans : NULL;
    product.left = msense_by_rows(product.spans ? tile->input : patches, conv->depth);
    for (size_t group = 0; group < conv->groups; group++) {
        const msense_patching patching = msense_patching_for(conv, group, sizeof(float));
        if (product.spans)
            spans = msense_spans_in(tile, patching.line / sizeof(float), (uint32_t *)patches);
        else
            kernels->patches(tile, &patching, patches);
        kernels->multiply(&product);
        product.right.data += group_stride;
        product.bias += product.columns;
        product.out += product.columns;
    }
}

void msense_convolve(const msense_kernels *kernels, const msense_conv *conv, msense_right weights,
                     size_t group_stride, const float *bias, msense_matrix images, float *out,
                     void *scratch) {
    enum { POINTWISE_ROWS = 48 }; /* that stay in cache while each panel takes its turn */
    const size_t pixels = (size_t)msense_pixel_count(conv->geometry);
    msense_product product = {.depth = conv->depth,
                              .columns = conv->filters / conv->groups,
                              .right = weights,
                              .bias = bias,
                              .out_stride = conv->filters,
                              .rectify = conv->activation == MSENSE_RELU};
    const msense_activation rest = product.rectify ? MSENSE_IDENTITY : conv->activation;
    if (msense_is_pointwise(conv)) {
        for (size_t first = 0; first < images.rows * pixels; first += POINTWISE_ROWS) {
            product.rows = msense_min(POINTWISE_ROWS, images.rows * pixels - first);
            product.left = msense_by_rows(images.data + first * conv->depth, conv->depth);
            product.out = out + first * conv->filters;
            kernels->multiply(&product);
            kernels->activate(rest, product.out, product.rows * conv->filters);
        }
        return;
    }

    msense_tiling tiling = msense_tiling_for(conv->geometry, kernels->lanes);
    float *patches = (float *)scratch + msense_tile_floats(&tiling.tile);
    tiling.tile.input = scratch;
    const bool winograd = kernels->winograd && suits_winograd(conv, kernels->lanes);
    for (size_t image = 0; image < images.rows; image++)
        for (; msense_next_tile(&tiling); out += tiling.pixels * conv->filters) {
            product.left.data = images.data + image * images.width;
            product.rows = tiling.pixels;
            product.out = out;
            if (!winograd)
                msense_fill_tile(&tiling, product.left.data, sizeof(float), 0);
            if (winograd)
                kernels->winograd(&tiling.tile, &product);
            else if (msense_is_depthwise(conv))
                kernels->depthwise(&tiling.tile, weights.data, bias, product.rectify, out);
            else
                multiply_groups(kernels, conv, &tiling.tile, product, group_stride, patches);
            kernels->activate(rest, out, tiling.pixels * conv->filters);
        }
}

void msense_visit_patches(const msense_kernels *kernels, const msense_conv *conv,
                          msense_matrix images, float *out, void *scratch,
                          msense_patch_visitor *visit, const void *user) {
    if (msense_is_pointwise(conv)) {
        const size_t pixels = images.rows * (size_t)msense_pixel_count(conv->geometry);
        visit(user, (msense_matrix){images.data, pixels, conv->depth}, out);
        return;
    }
    const msense_patching patching = msense_patching_for(conv, 0, sizeof(float));
    msense_tiling tiling = msense_tiling_for(conv->geometry, kernels->lanes);
    float *patches = (float *)scratch + msense_tile_floats(&tiling.tile);
    tiling.tile.input = scratch;
    for (size_t image = 0; image < images.rows; image++)
        for (; msense_next_tile(&tiling); out += tiling.pixels * conv->filters) {
            msense_fill_tile(&tiling, images.data + image * images.width, sizeof(float), 0);
            kernels->patches(&tiling.tile, &patching, patches);
            visit(user, (msense_matrix){patches, tiling.pixels, conv->depth}, out);
        }
}

static void multiply_packed(const void *user, msense_matrix patches, float *out) {
    const msense_call *call = user;
    const msense_activation activation = msense_activation_of(call->stage);
    const msense_weights weights = filters_of(call->stage);
    msense_apply_weights(call->kernels, weights,
                         &(msense_packed_product){patches, call->stage->table[MSENSE_BIAS].data,
                                                  activation == MSENSE_RELU, out, call->scratch});
    if (activation != MSENSE_RELU)
        call->kernels->activate(activation, out, patches.rows * weights.columns);
}

static size_t run(const msense_call *call) {
    const msense_table *table = call->stage->table;
    msense_conv conv = msense_conv_of(call->stage);
    conv.activation = msense_activation_of(call->stage);
    const msense_weights weights = {call->stage, MSENSE_WEIGHTS, conv.depth, conv.filters};
    if (msense_is_packed(weights)) {
        const size_t taken = (size_t)msense_weights_scratch(weights, call->kernels->lanes);
        msense_visit_patches(call->kernels, &conv, msense_call_rows(call), call->out,
                             (uint8_t *)call->scratch + taken, multiply_packed, call);
        return call->rows;
    }
    const size_t columns = conv.filters / conv.groups;
    msense_convolve(call->kernels, &conv,
                    msense_panels(table[MSENSE_WEIGHTS].data, conv.depth, columns),
                    conv.depth * columns, table[MSENSE_BIAS].data, msense_call_rows(call),
                    call->out, call->scratch);
    return call->rows;
}

const msense_stage_kind msense_conv_stage = {
    .id = MSENSE_CONV_ID,
    .name = "conv",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .weights = weights_of,
    .run = run,
};

msense_status msense_add_conv(msense_builder *builder, const msense_geometry *geometry,
                              size_t groups, msense_matrix weights, msense_matrix bias,
                              msense_activation activation, msense_error *error) {
    msense_stage stage = {.kind = &msense_conv_stage, .setting = {msense_count(activation)}};
    MSENSE_TRY(msense_set_conv(builder, &stage, geometry, groups, weights, bias, error));
    const msense_conv conv = msense_conv_of(&stage);
    const size_t columns = conv.filters / groups;
    float *table =
        msense_new_table(builder, &stage, MSENSE_WEIGHTS, msense_padded(conv.depth, conv.filters));
    if (table && msense_is_depthwise(&conv))
        msense_copy(table, weights.data, conv.depth * conv.filters);
    for (size_t group = 0; table && !msense_is_depthwise(&conv) && group < groups; group++)
        msense_pack_panels(msense_by_rows(weights.data + group * columns, conv.filters), conv.depth,
                           columns, table + group * conv.depth * columns);
    return msense_append(builder, stage, error);
}
