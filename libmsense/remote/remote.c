/* The caller's end of a link. It trusts nothing that the worker sends. */
#include "kernels/kernels.h"
#include "model/model.h"
#include "remote/protocol.h"

/* Replies are read in pieces of about this size, so no worker decides what is allocated here. */
enum { PIECE_BYTES = 65536 };

struct msense_remote {
    msense_link link;
    const msense_model *model;
    size_t step_rows;
    msense_remote_info info;
    bool broken;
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

/* Reads a ROWS message whole. Once the sink has refused, in `*accepted`, it gets no more. */
static msense_status receive_rows(msense_remote *remote, size_t size, msense_sink sink,
                                  msense_status *accepted, msense_error *error) {
    msense_rows_reply reply;
    if (size < sizeof reply || !sink.receive)
        return rubbish(error);
    MSENSE_TRY(receive(remote, &reply, sizeof reply, error));
    size -= sizeof reply;
    const size_t width = msense_model_output(remote->model, reply.output).width;
    const size_t row_size = width * sizeof(float);
    if (width == 0 || size % row_size != 0)
        return rubbish(error);
    do {
        const size_t rows = msense_min(size, remote->piece_size) / row_size;
        MSENSE_TRY(receive(remote, remote->piece, rows * row_size, error));
        size -= rows * row_size;
        const msense_result result = {
            reply.output, reply.window, reply.last && size == 0, {remote->piece, rows, width}};
        if (*accepted == MSENSE_OK)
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
            return accepted;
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
    MSENSE_REQUIRE((uint64_t)config->step_rows * model->input.width <= INT32_MAX / sizeof(float),
                   "step_rows: a step must be smaller than 2 GiB");
    size_t piece_size = PIECE_BYTES;
    for (size_t output = 0; output < model->output_count; output++)
        piece_size =
            msense_max(piece_size, msense_model_output(model, output).width * sizeof(float));
    msense_remote *opened = allocator.allocate(allocator.user, sizeof *opened + piece_size);
    if (!opened)
        return msense_out_of_memory(error);
    *opened = (msense_remote){
        .link = link, .model = model, .step_rows = config->step_rows, .piece_size = piece_size};

    const msense_open_request head = {config->rate, msense_count(config->longest_clip).count,
                                      (uint32_t)config->step_rows, config->simd};
    msense_done_reply done;
    msense_status status =
        ask(opened, (request){MSENSE_OPEN, &head, sizeof head, model->bytes, model->size},
            (msense_sink){0}, &done, error);
    if (status == MSENSE_OK && (done.numbers[1] > MSENSE_TICK_PACKET || config->step_rows == 0))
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
    const msense_kernels *kernels;
    MSENSE_TRY(msense_find_kernels(MSENSE_SIMD_BEST, &kernels, error));
    MSENSE_TRY(msense_check_rows(remote->model, kernels, chunk, error));
    for (size_t first = 0; first < chunk.rows; first += remote->step_rows) {
        const size_t rows = msense_min(remote->step_rows, chunk.rows - first);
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
