/* Scoring mixtures and running dense networks on a GPU, in batches.
 *
 * This needs a library that was built with -DMSENSE_OPENCL=ON. In any other, opening a device gives
 * MSENSE_UNSUPPORTED. Results agree with the CPU's as closely as float layers do anywhere. */
#ifndef MSENSE_OPENCL_H
#define MSENSE_OPENCL_H

#include "msense/offload.h"

MSENSE_BEGIN_DECLARATIONS

typedef struct msense_opencl msense_opencl;

/* Compiles the kernels for the first GPU whose name contains `name`, which may be empty, or if
 * there is none, for the first other such device. Threads can share a device. */
msense_status msense_opencl_open(const char *name, msense_allocator allocator,
                                 msense_opencl **device, msense_error *error);
void msense_opencl_release(msense_opencl *self);
const char *msense_opencl_name(const msense_opencl *self);

/* Whether there is a kernel for a stage's kind: gmm, total, dense, scale, affine, activate and
 * softmax. The answer does not depend on the build. */
bool msense_opencl_runs(const msense_model *model, size_t stage);

/* Refuses a model with any other stage; a split can give the device its part. Each step is one
 * batch, so `step_rows` and `step_clips` should be large. A call that the device fails gives
 * MSENSE_WORKER_FAILED. */
msense_status msense_opencl_runner(const msense_opencl *self, const msense_model *model,
                                   const msense_stream_config *config, msense_allocator allocator,
                                   msense_runner **runner, msense_error *error);

/* As msense_stream_cost, and zero for any other runner. The first stage's ticks include sending the
 * input, and an output's include fetching it. A config with a clock waits for each stage. */
msense_stage_cost msense_opencl_cost(const msense_runner *self, size_t stage);

MSENSE_END_DECLARATIONS

#endif
