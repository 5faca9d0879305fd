/* Convolutions and dense layers from int8 to int8. */
#include "base/layout.h"
#include "classifiers/network/tiles.h"
#include "kernels/int8.h"

enum { MULTIPLIERS = MSENSE_CONV_GEOMETRY + 1, WEIGHT_SUMS };

/* Depthwise weights are taps x channels, with 128 added. Without a kernel of their own they go
 * through the float one, whose products of whole numbers are exact whether or not it fuses. */

/* Each row of the kernel is padded to whole quads, so that it can be read where it lies. */
static size_t quads_of(const msense_conv *conv) {
    const uint32_t lines = conv->geometry->height.kernel;
    return (size_t)lines * (((uint32_t)conv->depth / lines + 3) / 4);
}

static uint64_t weight_words(const msense_conv *conv) {
    return (uint64_t)quads_of(conv) * conv->filters + MSENSE_INT8_PADDING / 4;
}

static const char *check(msense_stage *stage) {
    const char *problem = msense_check_conv(stage, stage->in[0].int8_count);
    if (problem)
        return problem;
    const msense_conv conv = msense_conv_of(stage);
    if (!msense_table_holds(stage, MSENSE_WEIGHTS, weight_words(&conv)) ||
        !msense_table_holds(stage, MULTIPLIERS, conv.filters) ||
        !msense_table_holds(stage, WEIGHT_SUMS, conv.filters))
        return MSENSE_WRONG_TABLE;
    return msense_check_rounding(stage, msense_pixel_count(conv.geometry) * conv.filters);
}

typedef struct job {
    msense_conv conv;
    msense_tiling tiling;
    bool in_place; /* the input's pixels already are aligned patches */
    bool exact;    /* a depthwise layer may run in integers */
    size_t most_rows;
    void *patches; /* or their starts */
    float *sums;
    float *float_tile;
    float *float_weights; /* then the bias */
} job;

static job lay_out(const msense_stage *stage, uint64_t rows, size_t lanes, msense_layout *layout) {
    job j = {.conv = msense_conv_of(stage)};
    const uint64_t pixels = msense_pixel_count(j.conv.geometry);
    j.in_place = msense_is_pointwise(&j.conv) &&
                 (pixels == 1 || (j.conv.depth % 4 == 0 && stage->out.int8_count % 4 == 0));
    if (!j.in_place)
        j.tiling = msense_tiling_for(j.conv.geometry, lanes);
    const size_t in_cache = lanes <= 2 ? 4 : 96;
    j.most_rows = !j.in_place                ? j.tiling.most_lines * j.tiling.most_columns
                  : rows * pixels < in_cache ? (size_t)(rows * pixels)
                                             : in_cache;
    j.sums = msense_layout_take(layout, (uint64_t)j.most_rows * j.conv.filters * sizeof(float));
    if (j.in_place)
        return j;
    const uint64_t inputs = msense_tile_inputs(&j.tiling.tile) * j.conv.geometry->channels;
    const bool depthwise = msense_is_depthwise(&j.conv);
    const bool in_quads = depthwise && lanes > 2;
    const uint64_t line = (uint64_t)j.tiling.tile.input_columns * j.conv.geometry->channels;
    j.tiling.tile.input =
        msense_layout_take(layout, inputs + MSENSE_TILE_SLACK + (in_quads ? line : 0));
    if (depthwise) {
        const size_t slack = in_quads ? MSENSE_QUAD_SLACK : MSENSE_TILE_SLACK;
        j.float_tile = msense_layout_take(layout, inputs * sizeof(float) + slack);
        j.float_weights = msense_layout_take(
            layout, (j.conv.depth + 1ULL) * j.conv.filters * sizeof(float) + slack);
    } else {
        const bool never_copied = msense_has_spans(&j.conv) && j.conv.geometry->channels % 4 == 0;
        j.patches = msense_layout_take(
            layout,
            (uint64_t)j.most_rows * 4 * (never_copied ? 1 : quads_of(&j.conv)) + MSENSE_TILE_SLACK);
    }
    return j;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    msense_layout layout = msense_layout_over(NULL, lanes * sizeof(float));
    lay_out(stage, rows, lanes, &layout);
    return (msense_needs){.scratch = layout.used};
}

static uint64_t work(const msense_stage *stage) {
    return 2 * (uint64_t)msense_conv_of(stage).depth * stage->out.int8_count;
}

/* For the filters from `first` on. */
static msense_rounding rounding_from(const msense_stage *stage, size_t first) {
    msense_rounding rounding = msense_rounding_of(stage);
    rounding.multipliers = (const float *)stage->table[MULTIPLIERS].data + first;
    return rounding;
}

static void multiply(const msense_call *call, const job *j, size_t group, const uint8_t *left,
                     const msense_spans *spans, size_t rows, uint8_t *out, size_t out_stride) {
    const msense_table *table = call->stage->table;
    const size_t columns = j->conv.filters / j->conv.groups;
    const size_t first = group * columns;
    const size_t quads = quads_of(&j->conv);
    msense_int8_multiply(
        call->kernels,
        &(msense_int8_product){.rows = rows,
                               .quads = quads,
                               .columns = columns,
                               .left = left,
                               .left_stride = 4 * quads,
                               .zero = call->stage->in[0].zero,
                               .weights =
                                   (const int8_t *)table[MSENSE_WEIGHTS].data + 4 * quads * first,
                               .weight_sums = (const int32_t *)table[WEIGHT_SUMS].data + first,
                               .bias = (const int32_t *)table[MSENSE_BIAS].data + first,
                               .out = j->sums,
                               .spans = spans,
                               .rounding = rounding_from(call->stage, first),
                               .bytes = out + first,
                               .bytes_stride = out_stride});
}

static void filter_in_floats(const msense_call *call, const job *j) {
    const msense_table *table = call->stage->table;
    const size_t filters = j->conv.filters;
    float *bias = j->float_weights + j->conv.depth * filters;
    if (j->tiling.pixel == 0) { /* they stay for the other tiles */
        call->kernels->dequantize(table[MSENSE_WEIGHTS].data, j->conv.depth * filters, 128, 1,
                                  j->float_weights);
        for (size_t i = 0; i < filters; i++)
            bias[i] = (float)((const int32_t *)table[MSENSE_BIAS].data)[i];
    }
    msense_tile tile = j->tiling.tile;
    call->kernels->dequantize(tile.input, (size_t)msense_tile_inputs(&tile) * filters,
                              call->stage->in[0].zero, 1, j->float_tile);
    tile.input = j->float_tile;
    call->kernels->depthwise(&tile, j->float_weights, bias, false, j->sums);
}

static void filter_tile(const msense_call *call, const job *j, uint8_t *out) {
    const msense_stage *stage = call->stage;
    const msense_int8_filtering filtering = {.tile = &j->tiling.tile,
                                             .zero = stage->in[0].zero,
                                             .weights = stage->table[MSENSE_WEIGHTS].data,
                                             .bias = stage->table[MSENSE_BIAS].data,
                                             .rounding = rounding_from(stage, 0),
                                             .out = out,
                                             .input_scratch = j->float_tile,
                                             .weight_scratch = j->float_weights};
    msense_int8_filter *filter = msense_int8_variant_for(call->kernels->simd).filter;
    if (j->exact && filter) {
        filter(&filtering);
        return;
    }
    if (!j->exact || !msense_int8_depthwise(&filtering, j->sums))
        filter_in_floats(call, j);
    call->kernels->quantize(&filtering.rounding,
                            (msense_matrix){j->sums, j->tiling.pixels, j->conv.filters}, out,
                            j->conv.filters);
}

static void run_tile(const msense_call *call, const job *j, uint8_t *out) {
    const msense_conv *conv = &j->conv;
    if (j->float_weights) {
        filter_tile(call, j, out);
        return;
    }
    if (msense_has_spans(conv) && conv->geometry->channels % MSENSE_INT8_ALIGNMENT == 0) {
        const msense_spans spans =
            msense_spans_in(&j->tiling.tile, msense_patching_for(conv, 0, 1).line / 4, j->patches);
        multiply(call, j, 0, j->tiling.tile.input, &spans, j->tiling.pixels, out, conv->filters);
        return;
    }
    for (size_t group = 0; group < conv->groups; group++) {
        const msense_patching patching = msense_patching_for(conv, group, 1);
        call->kernels->patches(&j->tiling.tile, &patching, j->patches);
        multiply(call, j, group, j->patches, NULL, j->tiling.pixels, out, conv->filters);
    }
}

/* One row through a dense layer, which can take less time than laying out a job. */
static bool ran_dense_row(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const msense_geometry *g = stage->table[MSENSE_CONV_GEOMETRY].data;
    const size_t filters = stage->setting[MSENSE_FILTERS].count;
    if (call->rows != 1 || stage->setting[MSENSE_GROUPS].count != 1 ||
        g->channels != stage->in[0].int8_count ||
        (g->height.before | g->height.after | g->width.before | g->width.after) != 0)
        return false;
    msense_int8_row(call->kernels,
                    &(msense_int8_product){
                        1, stage->in[0].width, filters, (const uint8_t *)call->in[0], 0,
                        stage->in[0].zero, stage->table[MSENSE_WEIGHTS].data,
                        stage->table[WEIGHT_SUMS].data, stage->table[MSENSE_BIAS].data,
                        call->scratch, NULL, rounding_from(stage, 0), (uint8_t *)call->out, 0});
    return true;
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    if (ran_dense_row(call))
        return 1;
    msense_layout layout = msense_layout_over(call->scratch, call->kernels->lanes * sizeof(float));
    job j = lay_out(stage, call->rows, call->kernels->lanes, &layout);
    const size_t pixels = (size_t)msense_pixel_count(j.conv.geometry);
    const size_t filters = j.conv.filters;
    if (j.in_place) {
        const size_t out_stride = pixels == 1 ? stage->out.width * sizeof(float) : filters;
        for (size_t first = 0; first < call->rows * pixels; first += j.most_rows)
            multiply(call, &j, 0, (const uint8_t *)(call->in[0] + first * quads_of(&j.conv)), NULL,
                     msense_min(j.most_rows, call->rows * pixels - first),
                     (uint8_t *)call->out + first * out_stride, out_stride);
        return call->rows;
    }
    j.exact =
        j.float_weights && msense_sums_are_exact(j.conv.geometry, stage->table[MSENSE_BIAS].data);
    for (size_t row = 0; row < call->rows; row++)
        while (msense_next_tile(&j.tiling)) {
            msense_fill_tile(&j.tiling, call->in[0] + row * stage->in[0].width, 1,
                             stage->in[0].zero);
            run_tile(call, &j,
                     (uint8_t *)(call->out + row * stage->out.width) + j.tiling.pixel * filters);
        }
    return call->rows;
}

const msense_stage_kind msense_conv_int8_stage = {
    .id = MSENSE_CONV_INT8_ID,
    .name = "conv-int8",
    .pace = MSENSE_EACH_ROW,
    .reads_int8 = true,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

static double nearest(double x, double low, double high) {
    return floor((x < low ? low : x > high ? high : x) + 0.5);
}

/* The step that makes the largest weight 127, unless that is too fine for the bias to fit. */
static double own_step(msense_matrix weights, size_t filter, double scaled_bias) {
    double step = fabs(scaled_bias) * 0x1p-30;
    for (size_t k = 0; k < weights.rows; k++) {
        const double needed = fabs(weights.data[k * weights.width + filter]) / 127;
        step = needed > step ? needed : step;
    }
    return step > 0 ? step : 1;
}

/* Writes one filter's weights, and returns their sum. */
static int64_t round_filter(const msense_conv *conv, msense_matrix weights, size_t filter,
                            double step, int8_t *table) {
    const size_t columns = conv->filters / conv->groups;
    const size_t quads = quads_of(conv);
    const size_t line = conv->depth / conv->geometry->height.kernel;
    int64_t sum = 0;
    for (size_t k = 0; k < conv->depth; k++) {
        const int weight =
            (int)nearest(weights.data[k * conv->filters + filter] / step, INT8_MIN, INT8_MAX);
        if (msense_is_depthwise(conv))
            ((uint8_t *)table)[k * conv->filters + filter] = (uint8_t)(weight + 128);
        else
            table[4 * quads * (filter - filter % columns) +
                  msense_int8_place(k + k / line * (-line % 4), filter % columns, quads, columns)] =
                (int8_t)weight;
        sum += weight;
    }
    return sum;
}

msense_status msense_add_conv_int8(msense_builder *builder, const msense_geometry *geometry,
                                   size_t groups, msense_matrix weights, msense_matrix steps,
                                   msense_matrix bias, msense_activation activation,
                                   const msense_quantization *output, msense_error *error) {
    const msense_shape in = *msense_current_shape(builder);
    MSENSE_REQUIRE(in.int8_count > 0, "an int8 convolution needs a quantized input");
    msense_stage stage = {.kind = &msense_conv_int8_stage};
    MSENSE_TRY(msense_set_rounding(&stage, output, activation, error));
    MSENSE_TRY(msense_set_conv(builder, &stage, geometry, groups, weights, bias, error));
    const msense_conv conv = msense_conv_of(&stage);
    const bool has_steps = steps.rows * steps.width > 0;
    MSENSE_TRY(has_steps ? msense_require_matrix("steps", steps, 1, conv.filters, error)
                         : MSENSE_OK);

    int8_t *table = msense_new_table(builder, &stage, MSENSE_WEIGHTS, weight_words(&conv));
    int32_t *whole_bias = msense_new_table(builder, &stage, MSENSE_BIAS, conv.filters);
    int32_t *sums = msense_new_table(builder, &stage, WEIGHT_SUMS, conv.filters);
    float *multipliers = msense_new_table(builder, &stage, MULTIPLIERS, conv.filters);
    for (size_t filter = 0; multipliers && filter < conv.filters; filter++) {
        const double scaled_bias = (double)bias.data[filter] / in.scale;
        const double given = has_steps ? steps.data[filter] : 0;
        MSENSE_REQUIRE(given >= 0, "steps must not be negative");
        const double step =
            fabs(scaled_bias) < given * INT32_MAX ? given : own_step(weights, filter, scaled_bias);
        sums[filter] = (int32_t)round_filter(&conv, weights, filter, step, table);
        whole_bias[filter] = (int32_t)nearest(scaled_bias / step, -INT32_MAX, INT32_MAX);
        multipliers[filter] = (float)(in.scale * step / output->scale);
    }
    return msense_append(builder, stage, error);
}
