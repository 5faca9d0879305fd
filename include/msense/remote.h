/* Running a model on another processor, over any byte stream. docs/targets.md has the protocol. */
#ifndef MSENSE_REMOTE_H
#define MSENSE_REMOTE_H

#include "msense/stream.h"

MSENSE_BEGIN_DECLARATIONS

/* Each callback moves exactly `size` bytes, or returns false. Deadlines are theirs to keep. */
typedef struct msense_link {
    bool (*read)(void *user, void *data, size_t size);
    bool (*write)(void *user, const void *data, size_t size);
    void *user;
} msense_link;

/* What a worker's clock counts. */
typedef enum msense_tick {
    MSENSE_TICK_NONE,
    MSENSE_TICK_NANOSECOND,
    MSENSE_TICK_PACKET,
    MSENSE_TICK_INSTRUCTION
} msense_tick;

typedef struct msense_worker_config {
    const msense_stage_kind *const *kinds;
    void *memory; /* for the model, its workspace and one step of input */
    size_t memory_size;
    uint32_t (*clock)(void);
    msense_tick tick;
    size_t (*stack_peak)(void); /* optional: the most bytes in use since it was last called */
} msense_worker_config;

/* The worker's side: answers requests until the link closes between two of them. */
msense_status msense_serve(msense_link link, const msense_worker_config *config);

/* The caller's side: a stream that runs on a worker. */
typedef struct msense_remote msense_remote;

typedef struct msense_remote_info {
    size_t working_bytes; /* the open model and its workspace, as laid out on the worker */
    msense_tick tick;
} msense_remote_info;

/* Sends the model and opens a stream there, replacing any earlier one on this link. The model must
 * outlive the remote, which is one block to be freed with the allocator's `release`. */
msense_status msense_remote_open(msense_link link, const msense_model *model,
                                 const msense_stream_config *config, msense_allocator allocator,
                                 msense_remote **remote, msense_error *error);
msense_remote_info msense_remote_describe(const msense_remote *remote);

/* As msense_push, msense_flush and msense_stream_cost, except that a clip that grows too long
 * resets the stream. After MSENSE_WORKER_FAILED the link is of no more use. */
msense_status msense_remote_push(msense_remote *remote, msense_matrix chunk, msense_sink sink,
                                 msense_error *error);
msense_status msense_remote_flush(msense_remote *remote, msense_sink sink, msense_error *error);
msense_status msense_remote_cost(msense_remote *remote, size_t stage, msense_stage_cost *cost,
                                 msense_error *error);

/* The most stack that the worker used since the stream was opened, or since this was last asked.
 * It is 0 where the worker cannot tell. */
msense_status msense_remote_stack(msense_remote *remote, size_t *needed, msense_error *error);

MSENSE_END_DECLARATIONS

#endif
