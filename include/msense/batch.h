/* Whole clips in, allocated rows out: streams, with the bookkeeping done for you. */
#ifndef MSENSE_BATCH_H
#define MSENSE_BATCH_H

#include "msense/builder.h"
#include "msense/stream.h"

MSENSE_BEGIN_DECLARATIONS

/* Collects the rows of one output. */
typedef struct msense_rows {
    size_t output;
    float *data; /* count x width */
    size_t count;
    size_t width;
    size_t *ends; /* window w holds the rows from ends[w - 1], or 0, up to ends[w] */
    size_t windows;

    msense_allocator allocator;
    size_t data_capacity; /* bytes */
    size_t ends_capacity;
} msense_rows;

/* An empty collection. Release it after use, whether or not the calls on it succeeded. */
msense_rows msense_rows_new(msense_allocator allocator, size_t output);
void msense_rows_release(msense_rows *rows);

/* A sink that appends to `rows`. */
msense_sink msense_rows_sink(msense_rows *rows);

/* The fastest config on a desktop or phone CPU, for `clips` clips of `rows` rows in all. */
msense_stream_config msense_batch_config(const msense_model *model, size_t clips, size_t rows,
                                         size_t longest_clip);

/* Runs the model on clips at its own rate, and appends to `rows`. The context's threads share
 * the clips, or the rows of a single clip if the model is rowwise. */
msense_status msense_run(const msense_model *model, const msense_matrix *clips, size_t count,
                         const msense_context *context, msense_rows *rows, msense_error *error);

/* The same for the stages in a builder, so that features can be had without keeping a model. */
msense_status msense_builder_run(msense_builder *builder, const msense_matrix *clips, size_t count,
                                 const msense_context *context, msense_rows *rows,
                                 msense_error *error);

MSENSE_END_DECLARATIONS

#endif
