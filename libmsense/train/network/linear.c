/* Training convolutions, and dense layers as convolutions of one pixel. */
#include "classifiers/network/tiles.h"
#include "train/network/layer.h"

typedef struct linear {
    msense_geometry geometry;
    msense_conv conv;
    float *transposed; /* the weights */
    float *tile_gradients;
    float *signs; /* where the layer reads those: a batch or a tile of patches */
} linear;

static uint64_t prepare(msense_layer *layer, const msense_setup *setup) {
    const msense_stage *stage = layer->stage;
    linear *own = layer->own = MSENSE_TAKE(setup->pool, linear, 1);
    if (!own)
        return 0;
    own->conv = msense_conv_like(stage, &own->geometry);
    const msense_conv *conv = &own->conv;
    const msense_tile tile = msense_tiling_for(conv->geometry, setup->lanes).tile;
    msense_parameters *weights = &layer->parts[MSENSE_WEIGHT_PART];
    *weights = msense_new_parameters(setup->pool, (uint64_t)conv->depth * conv->filters);
    layer->parts[MSENSE_BIAS_PART] = msense_new_parameters(setup->pool, conv->filters);
    own->transposed = MSENSE_TAKE(setup->pool, float, msense_padded(conv->filters, conv->depth));
    own->tile_gradients =
        MSENSE_TAKE(setup->pool, float, msense_tile_inputs(&tile) * conv->geometry->channels);
    const msense_constraint *constraint = layer->constraints[MSENSE_WEIGHT_PART];
    if (constraint && constraint->reads_signs)
        own->signs = MSENSE_TAKE(setup->pool, float,
                                 msense_is_pointwise(conv)
                                     ? (uint64_t)setup->rows * stage->in[0].width
                                     : (uint64_t)tile.lines * tile.columns * conv->depth);
    if (setup->pool->failed)
        return 0;

    const size_t columns = conv->filters / conv->groups;
    if (conv->groups == 1)
        msense_load_weights(layer, MSENSE_WEIGHT_PART);
    else
        msense_read_filters(stage, weights->values);
    msense_copy(layer->parts[MSENSE_BIAS_PART].values, stage->table[MSENSE_BIAS].data,
                conv->filters);
    /* The sigmoid's slope is a quarter of tanh's, so it needs larger weights. */
    const size_t taps = (size_t)conv->geometry->height.kernel * conv->geometry->width.kernel;
    msense_initialize(weights, conv->depth + taps * columns,
                      layer->activation == MSENSE_SIGMOID ? 4 : 1, setup->random);
    return msense_convolve_scratch(conv, setup->lanes, true);
}

/* The patches as the weights meet them: in an XNOR layer, as signs times their mean size. */
static msense_matrix as_read(const linear *own, const msense_kernels *kernels,
                             msense_matrix patches) {
    if (own->signs)
        kernels->training->binarize(patches, own->signs);
    return (msense_matrix){own->signs ? own->signs : patches.data, patches.rows, patches.width};
}

typedef struct forward_call {
    const msense_layer *layer;
    const msense_kernels *kernels;
} forward_call;

static void multiply_signs(const void *user, msense_matrix patches, float *out) {
    const forward_call *call = user;
    const linear *own = call->layer->own;
    const msense_parameters *parts = call->layer->parts;
    call->kernels->multiply(&(msense_product){
        .rows = patches.rows,
        .depth = patches.width,
        .columns = own->conv.filters,
        .left = msense_by_rows(as_read(own, call->kernels, patches).data, patches.width),
        .right = msense_row_major(parts[MSENSE_WEIGHT_PART].values, own->conv.filters),
        .bias = parts[MSENSE_BIAS_PART].values,
        .out = out,
        .out_stride = own->conv.filters});
}

static void forward(msense_layer *layer, const msense_pass *pass) {
    const linear *own = layer->own;
    const msense_conv *conv = &own->conv;
    const msense_matrix images = {layer->in[0], pass->rows, layer->stage->in[0].width};
    if (own->signs) {
        msense_visit_patches(pass->kernels, conv, images, layer->out, pass->scratch, multiply_signs,
                             &(forward_call){layer, pass->kernels});
        return;
    }
    msense_convolve(pass->kernels, conv,
                    msense_row_major(layer->parts[MSENSE_WEIGHT_PART].values, conv->filters),
                    conv->filters / conv->groups, layer->parts[MSENSE_BIAS_PART].values, images,
                    layer->out, pass->scratch);
}

/* Adds to the gradients of the weights and, if `to_input`, to those of the tile. */
static void tile_backward(const msense_layer *layer, const msense_kernels *kernels,
                          const msense_tiling *tiling, const float *gradients, float *patches,
                          bool to_input) {
    const linear *own = layer->own;
    const msense_conv *conv = &own->conv;
    const msense_parameters *weights = &layer->parts[MSENSE_WEIGHT_PART];
    if (msense_is_depthwise(conv)) {
        kernels->training->depthwise_back(&tiling->tile, weights->values, gradients,
                                          weights->gradients,
                                          to_input ? own->tile_gradients : NULL);
        return;
    }
    const size_t columns = conv->filters / conv->groups;
    msense_tile of_gradients = tiling->tile;
    of_gradients.input = own->tile_gradients;
    for (size_t group = 0; group < conv->groups; group++) {
        const msense_patching patching = msense_patching_for(conv, group, sizeof(float));
        msense_product_back product = {{patches, tiling->pixels, conv->depth},
                                       gradients + group * columns,
                                       columns,
                                       conv->filters};
        if (layer->learns) {
            kernels->patches(&tiling->tile, &patching, patches);
            product.x = as_read(own, kernels, product.x);
            msense_to_weights(kernels, product, true, weights->gradients + group * columns);
        }
        if (to_input) {
            msense_to_inputs(kernels, product, own->transposed + group * columns * conv->depth,
                             false, patches);
            kernels->training->unpatch(&of_gradients, &patching, patches);
        }
    }
}

static void tiles_backward(const msense_layer *layer, const msense_pass *pass,
                           float *in_gradients) {
    const linear *own = layer->own;
    const size_t width = layer->stage->in[0].width;
    msense_tiling tiling = msense_tiling_for(own->conv.geometry, pass->kernels->lanes);
    const size_t tile_floats =
        (size_t)msense_tile_inputs(&tiling.tile) * own->conv.geometry->channels;
    float *patches = (float *)pass->scratch + msense_tile_floats(&tiling.tile);
    const float *gradients = layer->gradients;
    tiling.tile.input = pass->scratch;
    memset(layer->parts[MSENSE_WEIGHT_PART].gradients, 0,
           layer->parts[MSENSE_WEIGHT_PART].count * sizeof(float));
    for (size_t row = 0; row < pass->rows; row++) {
        if (in_gradients)
            memset(in_gradients + row * width, 0, width * sizeof(float));
        for (; msense_next_tile(&tiling); gradients += tiling.pixels * own->conv.filters) {
            msense_fill_tile(&tiling, layer->in[0] + row * width, sizeof(float), 0);
            memset(own->tile_gradients, 0, in_gradients ? tile_floats * sizeof(float) : 0);
            tile_backward(layer, pass->kernels, &tiling, gradients, patches, in_gradients != NULL);
            for (size_t line = 0; in_gradients && line < msense_tile_lines(&tiling.tile); line++) {
                const msense_overlap part = msense_overlap_at(&tiling, line);
                float *sums = in_gradients + row * width + part.in_image;
                pass->kernels->combine(MSENSE_ADD, sums, own->tile_gradients + part.in_tile,
                                       part.count, sums);
            }
        }
    }
}

static void backward(msense_layer *layer, const msense_pass *pass, float *const *in_gradients) {
    const linear *own = layer->own;
    const msense_conv *conv = &own->conv;
    const msense_parameters *weights = &layer->parts[MSENSE_WEIGHT_PART];
    const size_t pixels = pass->rows * (size_t)msense_pixel_count(conv->geometry);
    msense_sum_columns(pass->kernels, (msense_matrix){layer->gradients, pixels, conv->filters},
                       layer->parts[MSENSE_BIAS_PART].gradients);
    if (in_gradients[0])
        pass->kernels->transpose((msense_matrix){weights->values, conv->depth, conv->filters},
                                 own->transposed);
    if (msense_is_pointwise(conv)) {
        const msense_product_back product = {
            as_read(own, pass->kernels, (msense_matrix){layer->in[0], pixels, conv->depth}),
            layer->gradients, conv->filters, conv->filters};
        if (layer->learns)
            msense_to_weights(pass->kernels, product, false, weights->gradients);
        if (in_gradients[0])
            msense_to_inputs(pass->kernels, product, own->transposed, false, in_gradients[0]);
    } else {
        tiles_backward(layer, pass, in_gradients[0]);
    }
    /* A sign has no slope, so the gradient passes straight through where the input is within 1. */
    const size_t inputs =
        own->signs && in_gradients[0] ? pass->rows * layer->stage->in[0].width : 0;
    for (size_t i = 0; i < inputs; i++)
        in_gradients[0][i] *= __builtin_fabsf(layer->in[0][i]) <= 1 ? 1.F : 0.F;
}

static msense_status emit(const msense_layer *layer, msense_builder *builder, msense_error *error) {
    const msense_conv *conv = &((const linear *)layer->own)->conv;
    const msense_matrix weights = {layer->parts[MSENSE_WEIGHT_PART].values, conv->depth,
                                   conv->filters};
    const msense_matrix bias = {layer->parts[MSENSE_BIAS_PART].values, 1, conv->filters};
    if (layer->stage->kind == &msense_dense_stage)
        return msense_add_dense(builder, weights, bias, layer->activation, error);
    return msense_add_conv(builder, conv->geometry, conv->groups, weights, bias, layer->activation,
                           error);
}

const msense_layer_kind msense_linear_layer = {prepare, forward, backward, emit, true};
