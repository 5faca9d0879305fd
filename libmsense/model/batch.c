#include "msense/batch.h"

#include "base/context.h"
#include "model/model.h"

msense_rows msense_rows_new(msense_allocator allocator, size_t output) {
    return (msense_rows){.output = output, .allocator = allocator};
}

void msense_rows_release(msense_rows *rows) {
    msense_release(rows->allocator, rows->data);
    msense_release(rows->allocator, rows->ends);
    *rows = msense_rows_new(rows->allocator, rows->output);
}

static bool reserve(msense_rows *rows, size_t more_rows, size_t more_windows) {
    const size_t row_bytes = rows->width * sizeof(float);
    float *data = msense_grow(rows->allocator, rows->data, rows->count * row_bytes,
                              (rows->count + more_rows) * row_bytes, &rows->data_capacity);
    if (!data)
        return false;
    rows->data = data;
    size_t *ends = msense_grow(rows->allocator, rows->ends, rows->windows * sizeof *ends,
                               (rows->windows + more_windows) * sizeof *ends, &rows->ends_capacity);
    if (ends)
        rows->ends = ends;
    return ends != NULL;
}

static msense_status collect(void *user, const msense_result *result, msense_error *error) {
    msense_rows *rows = user;
    if (result->output != rows->output)
        return MSENSE_OK;
    MSENSE_REQUIRE(rows->count == 0 || rows->width == result->rows.width,
                   "rows already holds rows of another width");
    rows->width = result->rows.width;
    if (!reserve(rows, result->rows.rows, result->last))
        return msense_out_of_memory(error);
    msense_copy(rows->data + rows->count * rows->width, result->rows.data,
                result->rows.rows * rows->width);
    rows->count += result->rows.rows;
    if (result->last)
        rows->ends[rows->windows++] = rows->count;
    return MSENSE_OK;
}

msense_sink msense_rows_sink(msense_rows *rows) {
    return (msense_sink){collect, rows};
}

/* The floats that the widest value has for each input row. */
static float widest_load(const msense_model *model) {
    float widest = (float)model->input.width;
    for (size_t i = 0; i < model->stage_count; i++) {
        const msense_shape *shape = &model->stages[i].out;
        const bool timed = shape->rate > 0 && model->input.rate > 0;
        const float rows = timed ? shape->rate / model->input.rate : (float)(shape->pacer == 0);
        widest = rows * (float)shape->width > widest ? rows * (float)shape->width : widest;
    }
    return widest;
}

msense_stream_config msense_batch_config(const msense_model *model, const msense_matrix *clips,
                                         size_t count) {
    /* A step should stay in the second-level cache, and yet fill whole tiles of rows. */
    enum { STEP_FLOATS = 32768, ROW_MULTIPLE = 192, MOST_CLIPS = 96 };
    size_t total = 0;
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        total += clips[i].rows;
        longest = msense_max(longest, clips[i].rows);
    }
    const size_t fitting = (size_t)(STEP_FLOATS / widest_load(model));
    const size_t step_rows = fitting >= ROW_MULTIPLE / 4
                                 ? (size_t)msense_round_up(fitting, ROW_MULTIPLE)
                                 : msense_min(4 * fitting + 1, ROW_MULTIPLE / 4);
    return (msense_stream_config){.rate = model->input.rate,
                                  .longest_clip = longest,
                                  .step_rows = msense_max(msense_min(step_rows, total), 1),
                                  .step_clips = msense_max(msense_min(count, MOST_CLIPS), 1)};
}

/* Passes results on to `rows`, and lets the caller cancel in between. */
typedef struct watched_rows {
    msense_rows *rows;
    const msense_context *context;
    size_t clips;
} watched_rows;

static msense_status watch(void *user, const msense_result *result, msense_error *error) {
    const watched_rows *watched = user;
    MSENSE_TRY(collect(watched->rows, result, error));
    return msense_report(watched->context, msense_min((size_t)result->window, watched->clips),
                         watched->clips, error);
}

/* About how many rows an output will have, so that collecting them seldom has to move them. */
static size_t expected_rows(const msense_model *model, size_t output, const msense_matrix *clips,
                            size_t count) {
    const msense_shape *shape = msense_shape_of(model, model->outputs[output].value);
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += clips[i].rows;
    if (shape->pacer == 0)
        return total;
    const bool timed = shape->rate > 0 && shape->rate <= 4096 * model->input.rate;
    return count + (timed ? (size_t)((double)total * shape->rate / model->input.rate) : 0);
}

msense_status msense_run(const msense_model *model, const msense_matrix *clips, size_t count,
                         const msense_context *context, msense_rows *rows, msense_error *error) {
    MSENSE_REQUIRE(rows->output < model->output_count, "the model has no output %zu", rows->output);
    msense_stream_config config = msense_batch_config(model, clips, count);
    config.simd = context->simd;
    size_t size;
    MSENSE_TRY(msense_stream_size(model, &config, &size, error));
    if (rows->count == 0)
        rows->width = msense_shape_of(model, model->outputs[rows->output].value)->width;
    if (!reserve(rows, expected_rows(model, rows->output, clips, count), count))
        return msense_out_of_memory(error);
    void *workspace = context->allocator.allocate(context->allocator.user, size);
    if (!workspace)
        return msense_out_of_memory(error);

    msense_stream *stream;
    watched_rows watched = {rows, context, count};
    msense_status status = msense_stream_open(model, &config, workspace, size, &stream, error);
    if (status == MSENSE_OK)
        status = msense_push_clips(stream, clips, count, (msense_sink){watch, &watched}, error);
    context->allocator.release(context->allocator.user, workspace);
    return status;
}

msense_status msense_builder_run(msense_builder *builder, const msense_matrix *clips, size_t count,
                                 const msense_context *context, msense_rows *rows,
                                 msense_error *error) {
    msense_model *model;
    MSENSE_TRY(msense_builder_finish(builder, &model, error));
    const msense_status status = msense_run(model, clips, count, context, rows, error);
    builder->pool.allocator.release(builder->pool.allocator.user, model);
    return status;
}
