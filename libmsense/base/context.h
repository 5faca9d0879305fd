/* Using the optional parts of a caller's context. */
#ifndef MSENSE_BASE_CONTEXT_H
#define MSENSE_BASE_CONTEXT_H

#include "base/error.h"
#include "msense/context.h"

static inline size_t msense_thread_count(const msense_context *context) {
    return context->parallel_for ? msense_max(context->threads, 1) : 1;
}

static inline void msense_parallel(const msense_context *context, size_t count, msense_task task,
                                   void *job) {
    if (count > 1 && msense_thread_count(context) > 1) {
        context->parallel_for(context->user, count, task, job);
        return;
    }
    for (size_t index = 0; index < count; index++)
        task(job, index, 0);
}

/* Reports that `done` of `total` parts are done, and fails if the caller cancels. */
static inline msense_status msense_report(const msense_context *context, size_t done, size_t total,
                                          msense_error *error) {
    if (context->progress && !context->progress(context->user, (float)done / (float)total))
        return MSENSE_FAIL(error, MSENSE_CANCELLED, "cancelled");
    return MSENSE_OK;
}

#endif
