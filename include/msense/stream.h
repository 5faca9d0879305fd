/* Running a model in the caller's memory. Nothing here allocates.
 *
 * Push rows in chunks of any size, then flush to end the clip; the chunking never changes a bit of
 * the result. A stream belongs to one thread at a time. */
#ifndef MSENSE_STREAM_H
#define MSENSE_STREAM_H

#include "msense/model.h"

MSENSE_BEGIN_DECLARATIONS

typedef struct msense_stream msense_stream;

typedef struct msense_stream_config {
    float rate; /* of your samples, in Hz; a model made for another rate refuses them */

    /* The most input rows between flushes. It matters only to stages that need a whole clip. */
    size_t longest_clip;

    /* Input rows, and ends of clips, that go through the stages together. More is faster, fewer
     * needs less memory, and neither changes a result. */
    size_t step_rows;
    size_t step_clips;

    msense_simd simd;

    /* Optional. Read around each stage to fill in msense_stream_cost; it may wrap around. */
    uint32_t (*clock)(void);
} msense_stream_config;

/* Steps of 20 ms and clips of up to 10 s. For rows of features, pass a rate of 0. */
msense_stream_config msense_stream_defaults(float rate);

/* The workspace that msense_stream_open needs. It may have any alignment. */
msense_status msense_stream_size(const msense_model *model, const msense_stream_config *config,
                                 size_t *needed, msense_error *error);

/* For sizing a static workspace on another processor, whose vectors have `lanes` floats: enough for
 * all but the stream's own records, which model/stream.h gives as MSENSE_STREAM_RECORDS. */
msense_status msense_stream_data_size(const msense_model *model, const msense_stream_config *config,
                                      size_t lanes, size_t *needed, msense_error *error);

/* The model and the workspace must outlive the stream, which needs no closing. */
msense_status msense_stream_open(const msense_model *model, const msense_stream_config *config,
                                 void *workspace, size_t workspace_size, msense_stream **stream,
                                 msense_error *error);

/* Rows of one output that belong to one window. A clip is one window. */
typedef struct msense_result {
    size_t output;
    uint64_t window;    /* counts clips since the stream was reset, or a clip's sliding windows */
    bool last;          /* the window ends here; `rows` may then be empty, as after silence */
    msense_matrix rows; /* valid until the sink returns */
} msense_result;

typedef struct msense_sink {
    /* Any status but MSENSE_OK resets the stream and is returned to the caller. If this is NULL,
     * results are dropped. */
    msense_status (*receive)(void *user, const msense_result *result, msense_error *error);
    void *user;
} msense_sink;

/* A chunk with a wrong width, a NaN or an infinity, or that makes the clip too long, is refused
 * whole, and the stream goes on as if it had not been pushed. */
msense_status msense_push(msense_stream *stream, msense_matrix chunk, msense_sink sink,
                          msense_error *error);

/* The same for `rows` samples of interleaved 16-bit PCM, which are divided by 32768. */
msense_status msense_push_pcm(msense_stream *stream, const int16_t *pcm, size_t rows,
                              msense_sink sink, msense_error *error);

/* Ends the clip: delivers what was held back, and readies the stream for the next clip. */
msense_status msense_flush(msense_stream *stream, msense_sink sink, msense_error *error);

/* As a push and a flush for each clip, but short clips share their steps. */
msense_status msense_push_clips(msense_stream *stream, const msense_matrix *clips, size_t count,
                                msense_sink sink, msense_error *error);

/* Forgets the clip in progress, and zeroes the window numbers and the costs. */
void msense_stream_reset(msense_stream *stream);

/* Has the sink also get the rows of a value, as one more output after the model's last: 0 is the
 * input, and n what stage n - 1 writes. SIZE_MAX stops that. For tests and debugging. */
void msense_stream_tap(msense_stream *stream, size_t value);

typedef struct msense_stage_cost {
    uint64_t rows;  /* read */
    uint64_t ticks; /* of the config's clock */
} msense_stage_cost;

/* What a stage has used since the stream was opened or reset. */
msense_stage_cost msense_stream_cost(const msense_stream *stream, size_t stage);

/* The index of the first of the highest scores. */
size_t msense_best_class(const float *scores, size_t classes);

/* A stretch of a clip, from start / rate to end / rate seconds. The rate is 0 if that is unknown.
 */
typedef struct msense_span {
    uint64_t start;
    uint64_t end;
    float rate;
} msense_span;

/* What a row of an output stands for: its sliding window, or else the whole clip, or else its own
 * frame. `window` is its result's, `row` counts the output's rows before it, and `pushed` the input
 * rows so far, both since the clip began. */
msense_span msense_row_span(const msense_model *model, size_t output, uint64_t window, uint64_t row,
                            uint64_t pushed);

/* The latest row of a classifier's output. Start with all zero but for `output`. */
typedef struct msense_decision {
    size_t output;
    size_t count; /* decisions so far; silence and clips that are too short give none */
    size_t best;  /* the class of the latest */
    float score;
} msense_decision;

/* A sink that keeps `decision` up to date. */
msense_sink msense_decision_sink(msense_decision *decision);

MSENSE_END_DECLARATIONS

#endif
