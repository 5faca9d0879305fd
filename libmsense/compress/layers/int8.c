/* Int8 quantisation after training: a range for each value, and int8 stages for the layers. */
#include "compress/layers/int8.h"

#include "train/sort.h"

/* A range holds every row, unless that makes it this much wider than all but a hundredth need. So
 * a glitch in the rows costs at most two bits. */
#define MOST_SLACK 4.0

typedef struct job {
    msense_matrix rows;
    float *reaches; /* values x 2 x rows: how far each row goes below 0, and above it */
    bool *converts; /* by the value that a stage writes */
    size_t *int8;   /* the builder's value for each that has been quantised, or 0 */
} job;

static void note_reaches(void *user, size_t value, size_t first, msense_matrix rows) {
    const job *j = user;
    float *below = j->reaches + 2 * value * j->rows.rows + first;
    for (size_t row = 0; row < rows.rows; row++) {
        float low = 0;
        float high = 0;
        for (const float *x = rows.data + row * rows.width, *end = x + rows.width; x < end; x++) {
            low = *x < low ? *x : low;
            high = *x > high ? *x : high;
        }
        below[row] = -low;
        below[j->rows.rows + row] = high;
    }
}

static msense_status range_of(msense_rewrite *r, size_t value, msense_quantization *range,
                              msense_error *error) {
    const job *j = r->job;
    const size_t count = j->rows.rows;
    msense_keyed *keys = MSENSE_TAKE(&r->scratch, msense_keyed, 2 * (uint64_t)count);
    if (!keys)
        return msense_out_of_memory(error);
    double most[2];
    double usual = 0;
    for (size_t side = 0; side < 2; side++) {
        const float *reaches = j->reaches + (2 * value + side) * count;
        for (size_t i = 0; i < count; i++)
            keys[i] = (msense_keyed){msense_key_of(reaches[i]), (uint32_t)i};
        const msense_keyed *rising = msense_sort_keyed(keys, keys + count, count, 0, UINT32_MAX);
        most[side] = reaches[rising[count - 1].row];
        usual += reaches[rising[count - 1 - count / 100].row];
    }
    for (size_t side = 0; side < 2; side++)
        most[side] = usual > 0 && most[side] > MOST_SLACK * usual ? MOST_SLACK * usual : most[side];
    if (!isfinite(most[0] + most[1]))
        return MSENSE_FAIL(error, MSENSE_BAD_INPUT, "the rows are too large: the model overflows");
    const double step = (most[0] + most[1]) / UINT8_MAX + 1e-20;
    *range = (msense_quantization){(float)step, (int32_t)(most[0] / step + 0.5) - 128};
    return MSENSE_OK;
}

static msense_status begin(msense_rewrite *r, msense_error *error) {
    job *j = r->job;
    const size_t values = r->model->stage_count + 1;
    j->reaches = MSENSE_TAKE(&r->pool, float, 2 * (uint64_t)values * j->rows.rows);
    j->converts = MSENSE_TAKE(&r->pool, bool, values);
    j->int8 = MSENSE_TAKE(&r->pool, size_t, values);
    if (!j->int8)
        return msense_out_of_memory(error);
    for (size_t i = 0; i < r->model->stage_count; i++) {
        const msense_stage *stage = &r->model->stages[i];
        const bool adds = stage->kind == &msense_combine_stage &&
                          stage->setting[MSENSE_OPERATION].count == MSENSE_ADD &&
                          stage->in[0].width == stage->in[1].width &&
                          msense_clamps_only(msense_activation_of(stage));
        j->converts[i + 1] =
            msense_suits_int8(stage) ||
            (adds && (j->converts[stage->input[0]] || j->converts[stage->input[1]]));
    }
    return msense_watch_values(r, j->rows, note_reaches, j, error);
}

/* Makes the int8 form of a value current. */
static msense_status select_int8(msense_rewrite *r, size_t value, msense_error *error) {
    const job *j = r->job;
    if (j->int8[value] == 0) {
        msense_quantization range;
        MSENSE_TRY(range_of(r, value, &range, error));
        r->builder->current = r->places[value];
        MSENSE_TRY(msense_add_quantize(r->builder, &range, error));
        j->int8[value] = r->builder->current;
    }
    r->builder->current = j->int8[value];
    return MSENSE_OK;
}

static msense_status add_layer(msense_rewrite *r, const msense_stage *stage,
                               const msense_quantization *range, msense_error *error) {
    msense_linear layer;
    MSENSE_TRY(msense_read_linear(stage, &r->scratch, &layer, error));
    /* Weights that were trained on their levels keep them. */
    const msense_weights weights = stage->kind->weights(stage, 0);
    const bool leveled = weights.stage && msense_packing_of(weights).coding == MSENSE_UNIFORM;
    const msense_matrix steps = {leveled ? msense_packed_of(weights).scales : NULL, leveled,
                                 layer.filters};
    return msense_add_conv_int8(r->builder, &layer.geometry, layer.groups,
                                (msense_matrix){layer.weights, layer.depth, layer.filters}, steps,
                                (msense_matrix){layer.bias, 1, layer.filters}, layer.activation,
                                range, error);
}

static bool is_read_as_floats(const msense_rewrite *r, size_t value) {
    bool read = value == r->model->stage_count;
    for (size_t i = value; i < r->model->stage_count; i++) {
        const uint16_t *input = r->model->stages[i].input;
        read |= (input[0] == value || input[1] == value) && !((const job *)r->job)->converts[i + 1];
    }
    return read;
}

static msense_status quantize_stage(msense_rewrite *r, size_t index, msense_error *error) {
    const job *j = r->job;
    const msense_stage *stage = &r->model->stages[index];
    if (!j->converts[index + 1])
        return msense_keep_stage(r, index, error);
    msense_quantization range;
    MSENSE_TRY(range_of(r, index + 1, &range, error));
    MSENSE_TRY(select_int8(r, stage->input[1], error));
    MSENSE_TRY(select_int8(r, stage->input[0], error));
    MSENSE_TRY(msense_is_linear(stage)
                   ? add_layer(r, stage, &range, error)
                   : msense_add_sum_int8(r->builder, j->int8[stage->input[1]],
                                         msense_activation_of(stage), &range, error));
    j->int8[index + 1] = r->builder->current;
    return is_read_as_floats(r, index + 1) ? msense_add_dequantize(r->builder, error) : MSENSE_OK;
}

bool msense_model_suits_int8(const msense_model *model) {
    for (size_t i = 0; i < model->stage_count; i++)
        if (msense_suits_int8(&model->stages[i]))
            return true;
    return false;
}

msense_status msense_quantize(const msense_model *model, msense_matrix rows,
                              const msense_context *context, msense_model **result,
                              msense_error *error) {
    MSENSE_REQUIRE(msense_model_suits_int8(model), "the model has no layer that int8 would shrink");
    MSENSE_TRY(msense_require_rows(model, &rows, context, error));
    msense_model *ready;
    MSENSE_TRY(msense_ready_for_int8(model, rows, context, &ready, error));
    const msense_status status =
        msense_rewrite_model(ready, (msense_rewriter){begin, quantize_stage}, &(job){.rows = rows},
                             context, result, error);
    msense_release(context->allocator, ready);
    return status;
}
