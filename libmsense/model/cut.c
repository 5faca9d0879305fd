#include "model/cut.h"

#include "msense/layers.h"
#include "msense/offload.h"
#include "msense/signal.h"
#include "signal/receive.h"

typedef struct job {
    const msense_model *whole;
    msense_slice slice;
    msense_pool *pool;
    msense_cutout *cutout;
    msense_builder *builder;
    uint16_t *moved; /* per value of the whole: its number in the builder */
} job;

static bool holds(const job *j, size_t stage) {
    return stage >= j->slice.first && stage < j->slice.end &&
           msense_slice_cutter(j->whole, j->slice.first, stage) == j->slice.cutter;
}

/* Whether a stage inside the slice reads the value, or else whether one outside it does. */
static bool is_read(const job *j, size_t value, bool inside) {
    for (size_t i = value; i < j->whole->stage_count; i++) {
        const uint16_t *input = j->whole->stages[i].input;
        if ((input[0] == value || input[1] == value) && holds(j, i) == inside)
            return true;
    }
    return false;
}

static void find_inputs(const job *j) {
    msense_cutout *cutout = j->cutout;
    for (size_t pacer = 0; pacer <= j->slice.first; pacer++)
        for (size_t value = pacer; value <= j->slice.first; value++)
            if (msense_shape_of(j->whole, value)->pacer == pacer && is_read(j, value, true))
                cutout->inputs[cutout->input_count++] = (uint16_t)value;

    /* A model's input cannot say that it has one row a window, which only rowwise stages ignore. */
    bool rowwise = true;
    for (size_t i = j->slice.first; i < j->slice.end; i++)
        rowwise &= !holds(j, i) || j->whole->stages[i].kind->pace == MSENSE_EACH_ROW;
    cutout->in_records = cutout->input_count > 1 ||
                         (msense_shape_of(j->whole, cutout->inputs[0])->per_window && !rowwise);
    if (msense_stands_alone(j->whole, j->slice.first, j->slice.first))
        cutout->record_length =
            (size_t)msense_record_length(j->whole->stages[j->slice.first].in[0].width);
}

msense_channel msense_channel_at(const msense_model *whole, const msense_cutout *cutout,
                                 size_t first_input) {
    msense_channel channel = {.values = cutout->inputs + first_input};
    for (; first_input + channel.count < cutout->input_count; channel.count++) {
        const msense_shape *shape = msense_shape_of(whole, channel.values[channel.count]);
        if (shape->pacer != msense_shape_of(whole, channel.values[0])->pacer)
            break;
        channel.width += msense_number_count(shape);
    }
    return channel;
}

/* Lets the current value stand for one of the whole. Quantizing undoes dequantizing exactly. */
static msense_status adopt(const job *j, size_t value, msense_error *error) {
    const msense_shape *shape = msense_shape_of(j->whole, value);
    const msense_quantization quantization = {shape->scale, shape->zero - 128};
    if (shape->int8_count > 0)
        MSENSE_TRY(msense_add_quantize(j->builder, &quantization, error));
    j->moved[value] = (uint16_t)j->builder->current;
    return MSENSE_OK;
}

static msense_status add_channel(const job *j, size_t number, msense_channel channel,
                                 msense_error *error) {
    msense_shape rows = *msense_shape_of(j->whole, channel.values[0]);
    rows.width = msense_width(channel.width);
    j->builder->current = 0;
    if (j->cutout->record_length > 0)
        MSENSE_TRY(msense_add_windows(j->builder, j->cutout->record_length,
                                      j->cutout->record_length, error));
    MSENSE_TRY(msense_add_receive(j->builder, number, rows, error));
    if (channel.count == 1)
        return adopt(j, channel.values[0], error);

    const size_t received = j->builder->current;
    int32_t *columns = MSENSE_TAKE(&j->builder->pool, int32_t, channel.width);
    if (!columns)
        return msense_out_of_memory(error);
    for (size_t i = 0; i < channel.width; i++)
        columns[i] = (int32_t)i;
    for (size_t i = 0; i < channel.count; i++) {
        const size_t width = msense_number_count(msense_shape_of(j->whole, channel.values[i]));
        j->builder->current = received;
        MSENSE_TRY(msense_add_select(j->builder, columns, width, error));
        MSENSE_TRY(adopt(j, channel.values[i], error));
        columns += width;
    }
    return MSENSE_OK;
}

static msense_status add_inputs(job *j, msense_error *error) {
    const msense_cutout *cutout = j->cutout;
    if (cutout->in_records) {
        MSENSE_TRY(msense_builder_new(j->pool->allocator, 1, 0, &j->builder, error));
        for (size_t i = 0, number = 0; i < cutout->input_count; number++) {
            const msense_channel channel = msense_channel_at(j->whole, cutout, i);
            MSENSE_TRY(add_channel(j, number, channel, error));
            i += channel.count;
        }
        return MSENSE_OK;
    }
    const msense_shape *shape = msense_shape_of(j->whole, cutout->inputs[0]);
    MSENSE_TRY(msense_builder_new(j->pool->allocator, msense_number_count(shape), shape->rate,
                                  &j->builder, error));
    if (cutout->inputs[0] == 0) {
        j->builder->audio = j->whole->audio;
        memcpy(j->builder->dimensions, j->whole->dimensions, sizeof j->whole->dimensions);
    }
    return adopt(j, cutout->inputs[0], error);
}

static bool is_delivered(const job *j, size_t value) {
    for (size_t i = 0; i < j->builder->output_count; i++)
        if (j->cutout->outputs[i] == value)
            return true;
    return false;
}

static msense_status add_outputs(const job *j, msense_error *error) {
    msense_builder *builder = j->builder;
    for (size_t i = 0; i < j->whole->output_count; i++) {
        const size_t value = j->whole->outputs[i].value;
        if (value == 0 || !holds(j, value - 1))
            continue;
        j->cutout->outputs[builder->output_count] = is_delivered(j, value) ? 0 : (uint16_t)value;
        MSENSE_TRY(msense_copy_output(builder, j->whole->outputs[i], j->moved[value], error));
    }
    for (size_t value = j->slice.first + 1; value <= j->slice.end; value++) {
        if (!holds(j, value - 1) || !is_read(j, value, false) || is_delivered(j, value))
            continue;
        msense_error name; /* for its formatting, which needs no C library */
        msense_explain(&name, "value %zu", value);
        builder->current = j->moved[value];
        if (msense_current_shape(builder)->int8_count > 0)
            MSENSE_TRY(msense_add_dequantize(builder, error));
        MSENSE_TRY(msense_add_output(builder, name.message, NULL, 0, MSENSE_LABEL_TEXT, error));
        j->cutout->outputs[builder->output_count - 1] = (uint16_t)value;
    }
    return MSENSE_OK;
}

static msense_status build(job *j, msense_error *error) {
    MSENSE_TRY(add_inputs(j, error));
    for (size_t i = j->slice.first; i < j->slice.end; i++) {
        const msense_stage *stage = &j->whole->stages[i];
        if (!holds(j, i))
            continue;
        MSENSE_TRY(msense_append_copy(j->builder, *stage, j->moved[stage->input[0]],
                                      j->moved[stage->input[1]], error));
        j->moved[i + 1] = (uint16_t)j->builder->current;
    }
    MSENSE_TRY(add_outputs(j, error));
    return j->builder->output_count > 0
               ? msense_builder_finish(j->builder, &j->cutout->model, error)
               : MSENSE_OK;
}

msense_status msense_cut_slice(const msense_model *whole, msense_slice slice, msense_pool *pool,
                               msense_cutout *cutout, msense_error *error) {
    *cutout = (msense_cutout){.inputs = MSENSE_TAKE(pool, uint16_t, slice.first + 1)};
    job j = {whole, slice, pool, cutout, NULL, MSENSE_TAKE(pool, uint16_t, slice.end + 1)};
    if (pool->failed)
        return msense_out_of_memory(error);
    find_inputs(&j);
    const msense_status status = build(&j, error);
    msense_builder_release(j.builder);
    return status;
}

msense_status msense_cut_model(const msense_model *whole, size_t first, size_t end,
                               msense_allocator allocator, msense_model **model,
                               msense_error *error) {
    MSENSE_REQUIRE(first < end && end <= whole->stage_count,
                   "the model has no stages from %zu up to %zu", first, end);
    const msense_slice slice = {first, end, msense_slice_cutter(whole, first, first)};
    bool one_slice = true;
    for (size_t i = first; i < end; i++)
        one_slice &= msense_slice_cutter(whole, first, i) == slice.cutter &&
                     !msense_stands_alone(whole, first, i);

    msense_pool pool = {.allocator = allocator};
    msense_cutout cutout;
    const msense_status status = msense_cut_slice(whole, slice, &pool, &cutout, error);
    msense_pool_release(&pool);
    MSENSE_TRY(status);
    MSENSE_REQUIRE(cutout.model, "nothing reads what stages %zu to %zu write", first, end - 1);
    if (!one_slice || cutout.in_records) {
        msense_release(allocator, cutout.model);
        return MSENSE_FAIL(error, MSENSE_BAD_ARGUMENT,
                           "stages %zu to %zu need more than the rows of one value; a split can "
                           "give them that",
                           first, end - 1);
    }
    *model = cutout.model;
    return MSENSE_OK;
}
