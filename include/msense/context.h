/* What building, training and batch calls borrow from the caller: memory, threads, attention. */
#ifndef MSENSE_CONTEXT_H
#define MSENSE_CONTEXT_H

#include "msense/base.h"

MSENSE_BEGIN_DECLARATIONS

/* Called only from the thread that called msense. */
typedef struct msense_allocator {
    /* Returns `size` bytes at a multiple of MSENSE_ALIGNMENT, or NULL. */
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *block);
    void *user;
} msense_allocator;

/* The C library's heap. */
msense_allocator msense_heap(void);

/* Hands out a buffer from front to back. Set `used` to 0 to take it all back. */
typedef struct msense_arena {
    void *memory;
    size_t size;
    size_t used;
} msense_arena;

msense_allocator msense_arena_allocator(msense_arena *arena);

/* One piece of a job. No two tasks that run at once have the same `thread`. */
typedef void (*msense_task)(void *job, size_t index, size_t thread);

typedef struct msense_context {
    msense_allocator allocator;
    msense_simd simd;

    /* Optional. Runs task(job, index, thread) for each index below `count`, with `thread` below
     * `threads`, and returns when all are done. The number of threads never changes a result. */
    void (*parallel_for)(void *user, size_t count, msense_task task, void *job);
    size_t threads;

    /* Optional. Told the share of the work that is done; returns false, then and afterwards, to
     * cancel. Tasks call it too, so it must be thread-safe where parallel_for is given. */
    bool (*progress)(void *user, float done);
    void *user;
} msense_context;

/* The heap, one thread and the fastest kernels. */
msense_context msense_context_defaults(void);

MSENSE_END_DECLARATIONS

#endif
