/* The worker: one model and one stream in a fixed block of memory. */
#include "msense/batch.h"
#include "remote/protocol.h"

typedef struct worker {
    msense_link link;
    const msense_worker_config *config;
    size_t unread; /* bytes of the present request */
    msense_stream *stream;
    float *input;
    size_t input_size;
    size_t width;
} worker;

static msense_status take(worker *w, void *data, size_t size, msense_error *error) {
    MSENSE_REQUIRE(size <= w->unread, "the request is too short");
    w->unread -= size;
    return size == 0 || w->link.read(w->link.user, data, size) ? MSENSE_OK
                                                               : msense_link_broke(error);
}

static msense_status reserve(msense_arena *arena, size_t size, void **block, msense_error *error) {
    const msense_allocator allocator = msense_arena_allocator(arena);
    *block = allocator.allocate(allocator.user, size);
    if (!*block)
        return MSENSE_FAIL(error, MSENSE_NO_MEMORY,
                           "the worker has %zu bytes, and needs at least %zu", arena->size,
                           arena->used + size);
    return MSENSE_OK;
}

static size_t stack_peak(const worker *w) {
    return w->config->stack_peak ? w->config->stack_peak() : 0;
}

/* A long push saves round trips, and is worked through in steps that stay in cache. One of the
 * length that firmware takes by default is left whole, so that it costs the same here. */
static size_t steps_within(const msense_model *model, const msense_open_request *request) {
    return request->step_rows <= msense_stream_defaults(request->rate).step_rows
               ? request->step_rows
               : msense_batch_config(model, 1, request->step_rows, 0).step_rows;
}

static msense_status open_stream(worker *w, msense_done_reply *reply, msense_error *error) {
    w->stream = NULL;
    stack_peak(w);
    msense_arena arena = {w->config->memory, w->config->memory_size, 0};
    msense_open_request request;
    MSENSE_TRY(take(w, &request, sizeof request, error));
    const size_t size = w->unread;
    void *bytes;
    MSENSE_TRY(reserve(&arena, size, &bytes, error));
    MSENSE_TRY(take(w, bytes, size, error));

    size_t model_size;
    void *memory;
    const msense_model *model;
    MSENSE_TRY(msense_model_size(bytes, size, &model_size, error));
    MSENSE_TRY(reserve(&arena, model_size, &memory, error));
    MSENSE_TRY(msense_model_open(bytes, size, w->config->kinds, memory, model_size, &model, error));

    const msense_stream_config config = {.rate = request.rate,
                                         .longest_clip = request.longest_clip,
                                         .step_rows = steps_within(model, &request),
                                         .step_clips = 1,
                                         .simd = (msense_simd)request.simd,
                                         .clock = w->config->clock};
    size_t workspace_size;
    MSENSE_TRY(msense_stream_size(model, &config, &workspace_size, error));
    w->width = msense_model_describe(model).width;
    MSENSE_TRY(msense_check_step(request.step_rows, w->width, error));
    w->input_size = request.step_rows * w->width * sizeof(float);
    MSENSE_TRY(reserve(&arena, w->input_size, &memory, error));
    w->input = memory;
    MSENSE_TRY(reserve(&arena, workspace_size, &memory, error));
    *reply = (msense_done_reply){{model_size + workspace_size, w->config->tick}};
    return msense_stream_open(model, &config, memory, workspace_size, &w->stream, error);
}

static msense_status send_rows(void *user, const msense_result *result, msense_error *error) {
    const worker *w = user;
    const msense_rows_reply reply = {result->window, (uint32_t)result->output, result->last};
    const size_t size = result->rows.rows * result->rows.width * sizeof(float);
    return msense_send(w->link, MSENSE_ROWS, &reply, sizeof reply, result->rows.data, size)
               ? MSENSE_OK
               : msense_link_broke(error);
}

static msense_status push(worker *w, msense_error *error) {
    const size_t size = w->unread;
    const size_t row_size = w->width * sizeof(float);
    MSENSE_REQUIRE(size <= w->input_size && size % row_size == 0,
                   "a push must be one step of rows");
    MSENSE_TRY(take(w, w->input, size, error));
    const msense_status status =
        msense_push(w->stream, (msense_matrix){w->input, size / row_size, w->width},
                    (msense_sink){send_rows, w}, error);
    if (status != MSENSE_OK) /* earlier steps of the caller's chunk are already in the stream */
        msense_stream_reset(w->stream);
    return status;
}

static msense_status answer(worker *w, uint32_t type, msense_done_reply *reply,
                            msense_error *error) {
    if (type == MSENSE_OPEN)
        return open_stream(w, reply, error);
    if (type == MSENSE_STACK) {
        reply->numbers[0] = stack_peak(w);
        return MSENSE_OK;
    }
    if (type != MSENSE_PUSH && type != MSENSE_FLUSH && type != MSENSE_COST)
        return MSENSE_WORKER_FAILED;
    MSENSE_REQUIRE(w->stream, "the worker has no model");
    if (type == MSENSE_PUSH)
        return push(w, error);
    if (type == MSENSE_FLUSH)
        return msense_flush(w->stream, (msense_sink){send_rows, w}, error);
    uint32_t stage;
    MSENSE_TRY(take(w, &stage, sizeof stage, error));
    const msense_stage_cost cost = msense_stream_cost(w->stream, stage);
    *reply = (msense_done_reply){{cost.rows, cost.ticks}};
    return MSENSE_OK;
}

msense_status msense_serve(msense_link link, const msense_worker_config *config) {
    worker w = {.link = link, .config = config};
    for (msense_header header; link.read(link.user, &header, sizeof header);) {
        msense_done_reply done = {{0}};
        msense_failed_reply failed = {0};
        w.unread = header.size;
        failed.status = answer(&w, header.type, &done, &failed.error);
        if (failed.status == MSENSE_WORKER_FAILED)
            return MSENSE_WORKER_FAILED;
        for (uint8_t ignored[64]; w.unread > 0;)
            MSENSE_TRY(take(&w, ignored, msense_min(w.unread, sizeof ignored), NULL));
        if (!(failed.status == MSENSE_OK
                  ? msense_send(link, MSENSE_DONE, &done, sizeof done, NULL, 0)
                  : msense_send(link, MSENSE_FAILED, &failed, sizeof failed, NULL, 0)))
            return MSENSE_WORKER_FAILED;
    }
    return MSENSE_OK;
}
