/* A stream for code that has a pool to take its workspace from. */
#ifndef MSENSE_MODEL_POOLED_H
#define MSENSE_MODEL_POOLED_H

#include "base/pool.h"
#include "msense/stream.h"

static inline msense_status msense_open_pooled(const msense_model *model,
                                               const msense_stream_config *config,
                                               msense_pool *pool, msense_stream **stream,
                                               msense_error *error) {
    size_t size;
    MSENSE_TRY(msense_stream_size(model, config, &size, error));
    void *workspace = msense_pool_take_unzeroed(pool, size, 1);
    return workspace ? msense_stream_open(model, config, workspace, size, stream, error)
                     : msense_out_of_memory(error);
}

#endif
