/* An input is a model or a container. Whatever opens is inspected and run, whole and in parts. */
#include "support.h"

#include "model/model.h"

/* Gives each table a block of its own, so that reading beyond one is seen wherever it lies. */
static void isolate_tables(msense_model *model, msense_pool *pool) {
    for (size_t i = 0; i < model->stage_count; i++) {
        msense_table *tables = model->stages[i].table;
        for (msense_table *t = tables; t < tables + MSENSE_MAX_TABLES; t++) {
            void *block = t->data ? msense_pool_take_unzeroed(pool, t->size, 1) : nullptr;
            t->data = block ? memcpy(block, t->data, t->size) : t->data;
        }
        CHECK(!msense_stage_connect(model->stages, i, model->input));
    }
}

static void push(msense_stream *stream, const msense_model *model, size_t rows, dice *choices) {
    const size_t width = model->input.width;
    const msense_sink sink = inspecting_sink(model);
    float *input = some_rows(choices, rows, width);
    for (size_t first = 0, count; first < rows; first += count) {
        count = 1 + roll(choices, rows - first);
        msense_push(stream, (msense_matrix){input + first * width, count, width}, sink, nullptr);
    }
    msense_flush(stream, sink, nullptr);
    const size_t some = roll(choices, rows / 4 + 1);
    const msense_matrix clips[] = {
        {input, some, width}, {input, some, width}, {input, 0, width}, {input, 1, width}};
    msense_push_clips(stream, clips, COUNT(clips), sink, nullptr);
    free(input);
}

static void run(const msense_model *model, dice *choices) {
    size_t rows = 1 + roll(choices, model->input.rate > 1000 ? 1000 : 150);
    while (rows > 0 && !is_affordable(model, rows))
        rows /= 4;
    const msense_stream_config config = {.rate = model->input.rate,
                                         .longest_clip = rows,
                                         .step_rows =
                                             1 + roll(choices, 1 + roll(choices, rows + 1)),
                                         .step_clips = 1 + roll(choices, 4),
                                         .simd = some_simd(choices)};
    size_t size;
    if (msense_stream_size(model, &config, &size, nullptr) != MSENSE_OK || size > MOST_BYTES ||
        rows == 0)
        return;
    void *workspace = malloc(size);
    msense_stream *stream;
    CHECK(msense_stream_open(model, &config, workspace, size, &stream, nullptr) == MSENSE_OK);
    push(stream, model, rows, choices);
    free(workspace);
}

static void open_and_run(uint8_t *bytes, size_t size) {
    dice choices = mend_model(bytes, size);
    msense_model *model;
    msense_error error;
    if (msense_model_load(bytes, size, capped_heap(), &model, &error) != MSENSE_OK) {
        CHECK(strlen(error.message) > 0);
        return;
    }
    msense_pool pool = {.allocator = capped_heap()};
    isolate_tables(model, &pool);
    inspect(model);
    if (roll(&choices, 8) == 0)
        run_session(model, nullptr, choices);
    else
        run(model, &choices);
    msense_pool_release(&pool);
    msense_heap().release(nullptr, model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t content_size;
    const bool packed = msense_container_content(data, size, &content_size, nullptr) == MSENSE_OK;
    uint8_t *bytes = packed ? malloc(content_size) : copy_of(data, size);
    if (!packed || msense_container_read(data, size, bytes, content_size, nullptr) == MSENSE_OK)
        open_and_run(bytes, packed ? content_size : size);
    free(bytes);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    dice choices = {seed};
    const size_t mutated = roll(&choices, 6) > 0 ? mutate_stages(data, size, most, &choices) : 0;
    return mutated > 0 ? mutated
                       : LLVMFuzzerMutate(data, size, size > 0 && roll(&choices, 8) ? size : most);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t most, unsigned seed) {
    return cross_stages(data, size, other, other_size, out, most, &(dice){seed});
}
