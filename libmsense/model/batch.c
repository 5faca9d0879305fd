#include "msense/batch.h"

#include "base/context.h"
#include "model/stream.h"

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

/* The rows that a value has for each input row, in the long run. */
static float rows_per_input(const msense_model *model, size_t value) {
    const msense_stream_config long_step = {.step_rows = MSENSE_MAX_WIDTH, .step_clips = 1};
    return (float)msense_extent_of(model, &long_step, value).step_rows / MSENSE_MAX_WIDTH;
}

/* A step should stay in the second-level cache, and yet fill whole tiles of rows. */
static size_t best_step(const msense_model *model) {
    enum { STEP_FLOATS = 32768, ROW_MULTIPLE = 192, MOST_LANES = 16 };
    float widest = 1; /* floats for each input row */
    float pace = 1;   /* of that value */
    for (size_t value = 0; value <= model->stage_count; value++) {
        const float floats =
            rows_per_input(model, value) * (float)msense_shape_of(model, value)->width;
        pace = floats > widest ? rows_per_input(model, value) : pace;
        widest = floats > widest ? floats : widest;
    }
    const size_t fitting = (size_t)(STEP_FLOATS / widest);
    const size_t frames = (size_t)((float)fitting * pace);
    if (pace < 0.5F && frames >= MOST_LANES / 2) /* each of which takes a lane */
        return (size_t)((float)msense_round_up(frames, MOST_LANES) / pace);
    if (fitting >= ROW_MULTIPLE / 4)
        return (size_t)msense_round_up(fitting, ROW_MULTIPLE);
    /* Weights that do not stay in cache are worth sharing among more rows than do. */
    const size_t sharing = model->size > 4 * sizeof(float) * STEP_FLOATS ? 4 : 1;
    return sharing * fitting >= ROW_MULTIPLE / 6 ? ROW_MULTIPLE / 4 : sharing * fitting + 1;
}

msense_stream_config msense_batch_config(const msense_model *model, size_t clips, size_t rows,
                                         size_t longest_clip) {
    enum { MOST_CLIPS = 96 };
    size_t step_rows = best_step(model);
    /* A clip that the only stage takes whole is better left where it lies than gathered. */
    if (model->stage_count == 1 && model->stages[0].kind->pace == MSENSE_WHOLE_WINDOW)
        step_rows = msense_max(step_rows, msense_min(longest_clip, MSENSE_MAX_WIDTH));
    return (msense_stream_config){.rate = model->input.rate,
                                  .longest_clip = longest_clip,
                                  .step_rows = msense_max(msense_min(step_rows, rows), 1),
                                  .step_clips = msense_max(msense_min(clips, MOST_CLIPS), 1)};
}

enum { WINDOWS_PER_REPORT = 16 };

/* Passes results on to `rows`, and lets the caller cancel in between. */
typedef struct watched_rows {
    msense_rows *rows;
    const msense_context *context;
    size_t clips;
} watched_rows;

static msense_status watch(void *user, const msense_result *result, msense_error *error) {
    const watched_rows *watched = user;
    MSENSE_TRY(collect(watched->rows, result, error));
    if (result->last && result->window % WINDOWS_PER_REPORT != 0)
        return MSENSE_OK;
    return msense_report(watched->context, msense_min((size_t)result->window, watched->clips),
                         watched->clips, error);
}

msense_status msense_run(const msense_model *model, const msense_matrix *clips, size_t count,
                         const msense_context *context, msense_rows *rows, msense_error *error) {
    MSENSE_REQUIRE(rows->output < model->output_count, "the model has no output %zu", rows->output);
    size_t total = 0;
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        total += clips[i].rows;
        longest = msense_max(longest, clips[i].rows);
    }
    msense_stream_config config = msense_batch_config(model, count, total, longest);
    config.simd = context->simd;
    size_t size;
    MSENSE_TRY(msense_stream_size(model, &config, &size, error));

    /* Room for about the rows that will come, so that collecting them seldom has to move them. */
    const size_t value = model->outputs[rows->output].value;
    const double expected = (double)rows_per_input(model, value) * (double)total + (double)count;
    if (rows->count == 0)
        rows->width = msense_shape_of(model, value)->width;
    if (expected * (double)rows->width > (double)(SIZE_MAX / 16) ||
        !reserve(rows, (size_t)expected, count))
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
