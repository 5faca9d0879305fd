/* Running one model in several places.
 *
 * A runner is a stream that may lie anywhere: in this process, on a worker, or on a GPU (opencl.h).
 * Splits, shares and fallbacks are runners that are made of other runners. To run stages 0 and 1
 * here, and the other three on a worker:
 *
 *     const int32_t places[] = {0, 0, 1, 1, 1};
 *     msense_split_new(model, places, 5, &config, heap, &split, &error);
 *     msense_part head = msense_split_part(split, 0), tail = msense_split_part(split, 1);
 *
 *     msense_local_runner(head.model, &head.config, heap, &runners[0], &error);
 *     msense_remote_open(link, tail.model, &tail.config, heap, &remote, &error);
 *     msense_remote_runner(remote, tail.model, &tail.config, heap, &runners[1], &error);
 *     msense_split_runner(split, runners, 2, heap, &whole, &error);
 *
 *     msense_runner_push(whole, chunk, sink, &error);
 *
 * A runner borrows what it is made of, which must outlive it and be used by nothing else. It
 * belongs to one thread at a time. Unlike a stream, it allocates as its chunks grow. */
#ifndef MSENSE_OFFLOAD_H
#define MSENSE_OFFLOAD_H

#include "msense/remote.h"

MSENSE_BEGIN_DECLARATIONS

/* Starts a part that is given several values. */
extern const msense_stage_kind msense_receive_stage;

typedef struct msense_runner msense_runner;

/* As msense_push, msense_flush and msense_push_clips. After MSENSE_WORKER_FAILED, a runner is only
 * good for releasing. */
msense_status msense_runner_push(msense_runner *self, msense_matrix chunk, msense_sink sink,
                                 msense_error *error);
msense_status msense_runner_flush(msense_runner *self, msense_sink sink, msense_error *error);
msense_status msense_runner_push_clips(msense_runner *self, const msense_matrix *clips,
                                       size_t count, msense_sink sink, msense_error *error);
void msense_runner_release(msense_runner *self);

msense_status msense_local_runner(const msense_model *model, const msense_stream_config *config,
                                  msense_allocator allocator, msense_runner **runner,
                                  msense_error *error);

/* The model and the config are those that the remote was opened with. */
msense_status msense_remote_runner(msense_remote *remote, const msense_model *model,
                                   const msense_stream_config *config, msense_allocator allocator,
                                   msense_runner **runner, msense_error *error);

/* Deals inferences to runners of one model, in proportion to their weights. An inference is a row
 * where the model is rowwise, and otherwise a clip. To deal sliding windows, share the part of a
 * split that follows the `windows` stage. */
msense_status msense_share_runner(msense_runner *const *runners, size_t runner_count,
                                  const double *weights, size_t weight_count,
                                  msense_allocator allocator, msense_runner **runner,
                                  msense_error *error);

/* Told why a worker failed. Returns true to go on locally, or false to let the call fail. */
typedef struct msense_alarm {
    bool (*ring)(void *user, const msense_error *cause);
    void *user;
} msense_alarm;

/* Uses `first` until that gives MSENSE_WORKER_FAILED, and from then on this process, without losing
 * or repeating a row. For that it keeps up to `longest_clip` rows of the clip in progress. Beyond
 * them, the stages whose state lasts as long as the clip run here as well. */
msense_status msense_fallback_runner(msense_runner *first, msense_alarm alarm,
                                     msense_allocator allocator, msense_runner **runner,
                                     msense_error *error);

/* A model, cut into parts wherever the place of its stages changes. */
typedef struct msense_split msense_split;

/* `places` has a number of your choosing for each stage. The model must outlive the split. */
msense_status msense_split_new(const msense_model *model, const int32_t *places, size_t stages,
                               const msense_stream_config *config, msense_allocator allocator,
                               msense_split **split, msense_error *error);
void msense_split_release(msense_split *self);

/* Neighbouring stages with one place make one part, or one for each `windows` stage whose windows
 * they are given. Each such window is a clip to the part. */
typedef struct msense_part {
    const msense_model *model;
    msense_stream_config config;
    int32_t place;
} msense_part;

size_t msense_split_parts(const msense_split *self);

/* All zero where there is no such part. */
msense_part msense_split_part(const msense_split *self, size_t index);

/* Takes a runner for each part. Values pass from one part to another through this process. */
msense_status msense_split_runner(const msense_split *self, msense_runner *const *runners,
                                  size_t runner_count, msense_allocator allocator,
                                  msense_runner **runner, msense_error *error);

/* The stages from `first` up to `end` as a model that stands alone, to be freed with the
 * allocator's `release`. One value must enter them; its sliding windows, if it has any, are clips
 * to the new model. The outputs are the model's own that lie there, and then the values that later
 * stages read. Int8 values enter and leave as the floats that they stand for. */
msense_status msense_model_part(const msense_model *whole, size_t first, size_t end,
                                msense_allocator allocator, msense_model **model,
                                msense_error *error);

/* The same model, with a bank of mixtures divided into banks of `counts` classes, so that a split
 * can place them apart. From `stage` on it has each bank, followed by its own `total` if the whole
 * bank had one, then a `join` for each bank but the first, and then the remaining stages. */
msense_status msense_divide_mixtures(const msense_model *whole, size_t stage, const int32_t *counts,
                                     size_t banks, msense_allocator allocator, msense_model **model,
                                     msense_error *error);

MSENSE_END_DECLARATIONS

#endif
