/* The calls that all runners share: checking what is pushed, and numbering the windows. */
#include "offload/runner.h"
#include "model/checks.h"

#include "kernels/kernels.h"

void *msense_new_runner(size_t size, const msense_model *model, const msense_stream_config *config,
                        msense_run_feed run, msense_allocator allocator) {
    msense_pool pool = {.allocator = allocator};
    msense_runner *runner = msense_pool_take(&pool, 1, size);
    if (runner)
        *runner = (msense_runner){.model = model, .config = *config, .pool = pool, .run = run};
    return runner;
}

msense_status msense_finish_runner(msense_runner *made, msense_status status,
                                   msense_runner **runner, msense_error *error) {
    if (status == MSENSE_OK && made->pool.failed)
        status = msense_out_of_memory(error);
    if (status == MSENSE_OK)
        *runner = made;
    else
        msense_runner_release(made);
    return status;
}

void msense_runner_release(msense_runner *self) {
    if (!self)
        return;
    if (self->release)
        self->release(self);
    msense_pool pool = self->pool;
    msense_pool_release(&pool);
}

/* Input is checked before any part has a row, so that a refusal leaves all of them as they were. */
static msense_gauge gauge_of(const msense_runner *self) {
    const size_t limit = msense_holds_clips(self->model) ? self->config.longest_clip : SIZE_MAX;
    return (msense_gauge){self->model, msense_best_kernels(), limit, self->clip_rows};
}

typedef struct numbering {
    uint64_t *windows;
    msense_sink sink;
} numbering;

static msense_status number(void *user, const msense_result *result, msense_error *error) {
    const numbering *to = user;
    msense_result numbered = *result;
    numbered.window = to->windows[result->output];
    to->windows[result->output] += result->last;
    return to->sink.receive && (result->last || result->rows.rows > 0)
               ? to->sink.receive(to->sink.user, &numbered, error)
               : MSENSE_OK;
}

static msense_status run_numbered(msense_runner *self, msense_feed feed, msense_sink sink,
                                  msense_error *error) {
    const msense_model *model = self->model;
    numbering numbers = {self->windows, sink};
    /* Sliding windows are numbered within their clip, so their clips have to come one by one. */
    const size_t together = msense_longest_window(model) > 0 ? 1 : feed.count;
    for (size_t i = 0; i < feed.count; i += together) {
        const msense_feed some = msense_feed_of(feed, i, together);
        MSENSE_TRY(self->run(self, some, (msense_sink){number, &numbers}, error));
        for (size_t output = 0; some.last && output < model->output_count; output++)
            if (msense_shape_of(model, model->outputs[output].value)->cutter != 0)
                self->windows[output] = 0;
    }
    return MSENSE_OK;
}

static msense_status run(msense_runner *self, msense_feed feed, msense_sink sink,
                         msense_error *error) {
    if (self->failed)
        return MSENSE_FAIL(error, MSENSE_WORKER_FAILED, "a worker of this stream has failed");
    const msense_status status = run_numbered(self, feed, sink, error);
    self->clip_rows = feed.last || status != MSENSE_OK ? 0 : self->clip_rows + feed.pieces->rows;
    if (status == MSENSE_OK)
        return status;

    /* A stream resets itself. Here, ending the clip unheard does that wherever the parts are. */
    const msense_feed end = {&(msense_matrix){.width = self->model->input.width}, 1, true};
    self->failed = status == MSENSE_WORKER_FAILED ||
                   run_numbered(self, end, (msense_sink){0}, NULL) == MSENSE_WORKER_FAILED;
    memset(self->windows, 0, sizeof self->windows);
    return status;
}

msense_status msense_runner_push(msense_runner *self, msense_matrix chunk, msense_sink sink,
                                 msense_error *error) {
    MSENSE_TRY(msense_check_chunk(gauge_of(self), chunk, error));
    return run(self, (msense_feed){&chunk, 1, false}, sink, error);
}

msense_status msense_runner_flush(msense_runner *self, msense_sink sink, msense_error *error) {
    const msense_matrix nothing = {.width = self->model->input.width};
    return run(self, (msense_feed){&nothing, 1, true}, sink, error);
}

msense_status msense_runner_push_clips(msense_runner *self, const msense_matrix *clips,
                                       size_t count, msense_sink sink, msense_error *error) {
    MSENSE_TRY(msense_check_clips(gauge_of(self), clips, count, error));
    return run(self, (msense_feed){clips, count, true}, sink, error);
}
