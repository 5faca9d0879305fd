/* The caller's end of a link. It trusts nothing that the worker sends. */
#include "model/checks.h"
#include "model/stream.h"
#include "remote/protocol.h"

/* Replies are read in pieces of about this size, so no worker decides what is allocated here. */
enum { PIECE_BYTES = 65536 };

struct msense_remote {
    msense_link link;
    const msense_model *model;
    const msense_kernels *kernels;
    msense_stream_config config;
    msense_remote_info info;
    bool broken;
    msense_extent left[MSENSE_MAX_OUTPUTS]; /* what each output may still give in this step */
    size_t piece_size;
    float piece[];
};

static msense_status rubbish(msense_error *error) {
    return MSENSE_FAIL(error, MSENSE_WORKER_FAILED, "the worker does not follow msense's protocol");
}

static msense_status receive(msense_remote *remote, void *data, size_t size, msense_error *error) {
    return size == 0 || remote->link.read(remote->link.user, data, size) ? MSENSE_OK
                                                                         : msense_link_broke(error);
}

/* A step gives each output no more than its buffer holds. Only a flush ends a clip, and it must. */
static void expect_step(msense_remote *remote, uint32_t request) {
    const bool flush = request == MSENSE_FLUSH;
    const msense_model *model = remote->model;
    for (size_t output = 0; output < model->output_count; output++) {
        const size_t value = model->outputs[output].value;
        remote->left[output] = flush || request == MSENSE_PUSH
                                   ? msense_extent_of(model, &remote->config, value)
                                   : (msense_extent){0};
        if (msense_shape_of(model, value)->cutter == 0)
            remote->left[output].step_ends = flush;
    }
}

static bool has_ended_clip(const msense_remote *remote) {
    const msense_model *model = remote->model;
    for (size_t output = 0; output < model->output_count; output++)
        if (msense_shape_of(model, model->outputs[output].value)->cutter == 0 &&
            remote->left[output].step_ends > 0)
            return false;
    return true;
}

static bool take_expected(msense_extent *left, size_t rows, bool last) {
    if (rows > left->step_rows || (last ? left->step_ends == 0 : rows == 0))
        return false;
    left->step_rows -= rows;
    left->step_ends -= last;
    return true;
}

/* Reads a ROWS message whole. Once the sink has refused, in `*accepted`, it gets no more. */
static msense_status receive_rows(msense_remote *remote, size_t size, msense_sink sink,
                                  msense_status *accepted, msense_error *error) {
    msense_rows_reply reply;
    if (size < sizeof reply)
        return rubbish(error);
    MSENSE_TRY(receive(remote, &reply, sizeof reply, error));
    size -= sizeof reply;
    const size_t width = msense_model_output(remote->model, reply.output).width;
    const size_t row_size = width * sizeof(float);
    if (width == 0 || size % row_size != 0 ||
        !take_expected(&remote->left[reply.output], size / row_size, reply.last))
        return rubbish(error);
    do {
        const size_t rows = msense_min(size, remote->piece_size) / row_size;
        MSENSE_TRY(receive(remote, remote->piece, rows * row_size, error));
        if (!remote->kernels->all_finite(remote->piece, rows * width))
            return rubbish(error);
        size -= rows * row_size;
        const msense_result result = {
            reply.output, reply.window, reply.last && size == 0, {remote->piece, rows, width}};
        if (*accepted == MSENSE_OK && sink.receive)
            *accepted = sink.receive(sink.user, &result, error);
    } while (size > 0);
    return MSENSE_OK;
}

static msense_status receive_failure(msense_remote *remote, msense_error *error) {
    msense_failed_reply failed;
    MSENSE_TRY(receive(remote, &failed, sizeof failed, error));
    if (failed.status == MSENSE_OK || failed.status > MSENSE_WORKER_FAILED)
        return rubbish(error);
    failed.error.message[sizeof failed.error.message - 1] = '\0';
    return MSENSE_FAIL(error, (msense_status)failed.status, "%s", failed.error.message);
}

static msense_status receive_replies(msense_remote *remote, msense_sink sink,
                                     msense_done_reply *done, msense_error *error) {
    for (msense_status accepted = MSENSE_OK;;) {
        msense_header header;
        MSENSE_TRY(receive(remote, &header, sizeof header, error));
        if (header.type == MSENSE_FAILED && header.size == sizeof(msense_failed_reply))
            return receive_failure(remote, error);
        if (header.type == MSENSE_DONE && header.size == sizeof *done) {
            MSENSE_TRY(receive(remote, done, sizeof *done, error));
            return has_ended_clip(remote) ? accepted : rubbish(error);
        }
        MSENSE_TRY(header.type == MSENSE_ROWS
                       ? receive_rows(remote, header.size, sink, &accepted, error)
                       : rubbish(error));
    }
}

typedef struct request {
    uint32_t type;
    const void *head;
    size_t head_size;
    const void *body;
    size_t body_size;
} request;

static msense_status ask(msense_remote *remote, request r, msense_sink sink,
                         msense_done_reply *done, msense_error *error) {
    expect_step(remote, r.type);
    const bool sent = !remote->broken &&
                      msense_send(remote->link, r.type, r.head, r.head_size, r.body, r.body_size);
    const msense_status status =
        sent ? receive_replies(remote, sink, done, error) : msense_link_broke(error);
    remote->broken = status == MSENSE_WORKER_FAILED;
    return status;
}

msense_status msense_remote_open(msense_link link, const msense_model *model,
                                 const msense_stream_config *config, msense_allocator allocator,
                                 msense_remote **remote, msense_error *error) {
    MSENSE_TRY(msense_check_step(config->step_rows, model->input.width, error));
    const msense_kernels *kernels = msense_best_kernels();
    size_t piece_size = PIECE_BYTES;
    for (size_t output = 0; output < model->output_count; output++)
        piece_size =
            msense_max(piece_size, msense_model_output(model, output).width * sizeof(float));
    msense_remote *opened = allocator.allocate(allocator.user, sizeof *opened + piece_size);
    if (!opened)
        return msense_out_of_memory(error);
    *opened = (msense_remote){.link = link,
                              .model = model,
                              .kernels = kernels,
                              .config = *config,
                              .piece_size = piece_size};
    opened->config.step_clips = 1;

    const msense_open_request head = {config->rate, msense_count(config->longest_clip).count,
                                      (uint32_t)config->step_rows, config->simd};
    msense_done_reply done;
    msense_status status =
        ask(opened, (request){MSENSE_OPEN, &head, sizeof head, model->bytes, model->size},
            (msense_sink){0}, &done, error);
    if (status == MSENSE_OK &&
        (done.numbers[1] > MSENSE_TICK_INSTRUCTION || config->step_rows == 0))
        status = rubbish(error);
    if (status != MSENSE_OK) {
        allocator.release(allocator.user, opened);
        return status;
    }
    opened->info = (msense_remote_info){(size_t)done.numbers[0], (msense_tick)done.numbers[1]};
    *remote = opened;
    return MSENSE_OK;
}

msense_remote_info msense_remote_describe(const msense_remote *remote) {
    return remote->info;
}

msense_status msense_remote_push(msense_remote *remote, msense_matrix chunk, msense_sink sink,
                                 msense_error *error) {
    const msense_gauge gauge = {remote->model, remote->kernels, SIZE_MAX,
                                0}; /* the worker counts */
    MSENSE_TRY(msense_check_chunk(gauge, chunk, error));
    for (size_t first = 0; first < chunk.rows; first += remote->config.step_rows) {
        const size_t rows = msense_min(remote->config.step_rows, chunk.rows - first);
        const request step = {.type = MSENSE_PUSH,
                              .body = chunk.data + first * chunk.width,
                              .body_size = rows * chunk.width * sizeof(float)};
        MSENSE_TRY(ask(remote, step, sink, &(msense_done_reply){{0}}, error));
    }
    return MSENSE_OK;
}

msense_status msense_remote_flush(msense_remote *remote, msense_sink sink, msense_error *error) {
    return ask(remote, (request){.type = MSENSE_FLUSH}, sink, &(msense_done_reply){{0}}, error);
}

msense_status msense_remote_cost(msense_remote *remote, size_t stage, msense_stage_cost *cost,
                                 msense_error *error) {
    const uint32_t number = msense_count(stage).count;
    msense_done_reply done;
    MSENSE_TRY(ask(remote,
                   (request){.type = MSENSE_COST, .head = &number, .head_size = sizeof number},
                   (msense_sink){0}, &done, error));
    *cost = (msense_stage_cost){done.numbers[0], done.numbers[1]};
    return MSENSE_OK;
}

msense_status msense_remote_stack(msense_remote *remote, size_t *needed, msense_error *error) {
    msense_done_reply done;
    MSENSE_TRY(ask(remote, (request){.type = MSENSE_STACK}, (msense_sink){0}, &done, error));
    *needed = (size_t)done.numbers[0];
    return MSENSE_OK;
}
