/* Counts the work that clips give each stage. */
#include "model/stream.h"
#include "msense/batch.h"
#include "msense/cost.h"

typedef struct tally {
    uint64_t rows;
    uint64_t windows; /* that had rows */
    bool started;     /* the present one has */
} tally;

/* Adds what a value has after a step. Its rows may be overwritten by then, but not their counts. */
static void add_flow(tally *total, const msense_flow *flow) {
    size_t start = 0;
    for (size_t i = 0; i < flow->end_count; start = flow->ends[i++]) {
        total->windows += total->started || flow->ends[i] > start;
        total->started = false;
    }
    total->started |= flow->rows > start;
    total->rows += flow->rows;
}

static msense_status ignore(void *user, const msense_result *result, msense_error *error) {
    (void)user;
    (void)result;
    (void)error;
    return MSENSE_OK;
}

static msense_status run_clip(msense_stream *stream, msense_matrix clip, tally *values,
                              size_t *inferences, msense_error *error) {
    const msense_model *model = stream->model;
    const msense_sink sink = {ignore, NULL};
    for (bool ended = false; !ended;) {
        const msense_matrix step = {clip.data, msense_min(clip.rows, stream->config.step_rows),
                                    clip.width};
        ended = step.rows == 0;
        MSENSE_TRY(ended ? msense_flush(stream, sink, error)
                         : msense_push(stream, step, sink, error));
        for (size_t value = 0; value <= model->stage_count; value++)
            add_flow(&values[value], &stream->stations[value].flow);
        *inferences += stream->stations[model->outputs[0].value].flow.end_count;
        clip.rows -= step.rows;
        clip.data = clip.rows > 0 ? clip.data + step.rows * clip.width : NULL;
    }
    return MSENSE_OK;
}

static void write_terms(const msense_model *model, const tally *values, size_t index, float *out) {
    const msense_stage_info stage = msense_model_stage(model, index);
    const float rows = (float)values[stage.input].rows;
    const float calls = (float)values[stage.input].windows;
    out[MSENSE_TERM_CALLS] = calls;
    out[MSENSE_TERM_OPERATIONS] = rows * (float)stage.work;
    out[MSENSE_TERM_READ] = rows * (float)msense_number_count(&model->stages[index].in[0]);
    out[MSENSE_TERM_WRITTEN] = (float)values[index + 1].rows * (float)stage.width;
    out[MSENSE_TERM_BYTES] = calls * (float)stage.bytes;
}

static msense_status count_in(msense_pool *pool, const msense_model *model,
                              const msense_matrix *clips, size_t count, float *out,
                              size_t *inferences, msense_error *error) {
    size_t longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = msense_max(longest, clips[i].rows);
    const msense_stream_config config = msense_batch_config(model, 1, longest, longest);
    size_t size;
    MSENSE_TRY(msense_stream_size(model, &config, &size, error));
    void *workspace = msense_pool_take_unzeroed(pool, size, 1);
    tally *values = MSENSE_TAKE(pool, tally, model->stage_count + 1);
    if (pool->failed)
        return msense_out_of_memory(error);

    msense_stream *stream;
    MSENSE_TRY(msense_stream_open(model, &config, workspace, size, &stream, error));
    *inferences = 0;
    for (size_t i = 0; i < count; i++)
        MSENSE_TRY(run_clip(stream, clips[i], values, inferences, error));
    for (size_t i = 0; i < model->stage_count; i++)
        write_terms(model, values, i, out + i * MSENSE_TERM_COUNT);
    return MSENSE_OK;
}

msense_status msense_count_terms(const msense_model *model, const msense_matrix *clips,
                                 size_t count, msense_allocator allocator, float *out,
                                 size_t out_size, size_t *inferences, msense_error *error) {
    MSENSE_REQUIRE(out_size == model->stage_count * MSENSE_TERM_COUNT, "out must hold %zu numbers",
                   model->stage_count * MSENSE_TERM_COUNT);
    msense_pool pool = {.allocator = allocator};
    const msense_status status = count_in(&pool, model, clips, count, out, inferences, error);
    msense_pool_release(&pool);
    return status;
}
