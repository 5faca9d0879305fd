/* Counts the work that clips give each stage. */
#include "classifiers/network/recurrent.h"
#include "classifiers/network/tiles.h"
#include "model/cut.h"
#include "model/pooled.h"
#include "model/stream.h"
#include "msense/batch.h"
#include "msense/plan.h"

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

/* How a stage goes through one row. */
typedef struct sweep {
    size_t steps;
    size_t channels;   /* that its vectors run along; 0 if it is no layer */
    float products;    /* the share of its work that they are */
    size_t step_bytes; /* of weights that each step reads again */
} sweep;

static sweep sweep_of(const msense_stage *stage) {
    const msense_stage_kind *kind = stage->kind;
    if (kind == &msense_dense_stage)
        return (sweep){1, stage->out.width, 1, 0};
    if (kind == &msense_conv_stage || kind == &msense_conv_int8_stage) {
        const msense_conv conv = msense_conv_of(stage);
        const size_t pixels = (size_t)msense_pixel_count(conv.geometry);
        return msense_is_depthwise(&conv)
                   ? (sweep){pixels, conv.filters, 0, 0}
                   : (sweep){pixels * conv.groups, conv.filters / conv.groups, 1, 0};
    }
    if (kind == &msense_pool_stage) {
        const msense_geometry *geometry = stage->table[MSENSE_POOL_GEOMETRY].data;
        return (sweep){(size_t)msense_pixel_count(geometry), geometry->channels, 0, 0};
    }
    if (kind == &msense_recurrent_stage || kind == &msense_stepping_stage) {
        const msense_rnn rnn = msense_rnn_of(stage);
        const size_t steps = msense_max(rnn.recurrence.steps, 1);
        const uint64_t on_inputs = steps * msense_weights_work(kind->weights(stage, 0));
        return (sweep){steps, rnn.units, (float)on_inputs / (float)kind->work(stage),
                       stage->table[MSENSE_STATE_WEIGHTS].size};
    }
    return (sweep){1, 0, 0, 0};
}

/* The share of bytes that are read in a cycle which a cache misses: none until they fill it, and
 * all from twice that. */
static float missed(size_t bytes, size_t cache) {
    return (float)(msense_min(msense_max(bytes, cache), 2 * cache) - cache) / (float)cache;
}

static void write_terms(const msense_model *model, const tally *values, size_t index, float *out) {
    const msense_stage_info stage = msense_model_stage(model, index);
    const sweep each = sweep_of(&model->stages[index]);
    const float rows = (float)values[stage.input].rows;
    const float calls = (float)values[stage.input].windows;
    const float work = rows * (float)stage.work;
    const float steps = rows * (float)each.steps;
    const size_t spare_lanes = -each.channels % MSENSE_PANEL;
    out[MSENSE_TERM_CALLS] = calls;
    out[MSENSE_TERM_PRODUCTS] = work * each.products;
    out[MSENSE_TERM_OPERATIONS] = work * (1 - each.products);
    out[MSENSE_TERM_PADDING] =
        spare_lanes > 0 ? work * (float)spare_lanes / (float)each.channels : 0;
    out[MSENSE_TERM_STEPS] = steps;
    out[MSENSE_TERM_READ] = rows * (float)msense_number_count(&model->stages[index].in[0]);
    out[MSENSE_TERM_WRITTEN] = (float)values[index + 1].rows * (float)stage.width;
    const size_t caches[] = {32 << 10, 768 << 10};
    for (size_t level = 0; level < 2; level++)
        out[MSENSE_TERM_BEYOND_L1 + level] =
            calls * (float)stage.bytes * missed(model->size, caches[level]) +
            steps * (float)each.step_bytes * missed(each.step_bytes, caches[level]);
}

static msense_status count_in(msense_pool *pool, const msense_model *model,
                              const msense_matrix *clips, size_t count, float *out,
                              size_t *inferences, msense_error *error) {
    size_t longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = msense_max(longest, clips[i].rows);
    msense_stream_config config = msense_batch_config(model, 1, longest, longest);
    config.step_rows = msense_max(config.step_rows, msense_longest_window(model));
    msense_stream *stream;
    MSENSE_TRY(msense_open_pooled(model, &config, pool, &stream, error));
    tally *values = MSENSE_TAKE(pool, tally, model->stage_count + 1);
    if (!values)
        return msense_out_of_memory(error);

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

msense_status msense_list_demands(const msense_model *model, msense_matrix terms,
                                  msense_demand *demands, size_t demands_size,
                                  msense_error *error) {
    MSENSE_TRY(msense_require_matrix("terms", terms, model->stage_count, MSENSE_TERM_COUNT, error));
    MSENSE_REQUIRE(demands_size == model->stage_count, "demands needs room for each stage");
    for (size_t i = 0; i < model->stage_count; i++) {
        const double written = terms.data[i * terms.width + MSENSE_TERM_WRITTEN];
        demands[i] = (msense_demand){.input = model->stages[i].input[0],
                                     .second_input = model->stages[i].input[1],
                                     .bytes = written * sizeof(float),
                                     .memory = (double)msense_model_stage(model, i).bytes};
    }
    for (size_t i = 0; i < model->output_count; i++)
        if (model->outputs[i].value > 0)
            demands[model->outputs[i].value - 1].delivered = true;
    return MSENSE_OK;
}
