/* A stream's workspace: laid out by workspace.c, run by step.c, and fed by stream.c. */
#ifndef MSENSE_MODEL_STREAM_H
#define MSENSE_MODEL_STREAM_H

#include "kernels/kernels.h"
#include "model/model.h"
#include "msense/stream.h"

/* The rows of a value in the present step. Those after the last end belong to a window that goes
 * on into the next step. */
typedef struct msense_flow {
    const float *data;
    size_t rows;
    const size_t *ends; /* for each window that ends, the rows before that */
    size_t end_count;
} msense_flow;

/* The `windows` stage keeps a window and writes a copy, which would take most of a
 * microcontroller's memory. Where steps are short, the executor does its work in one of two leaner
 * ways. */
typedef enum msense_cutting {
    MSENSE_BY_THE_STAGE,
    /* Windows that do not overlap go on as they come, like clips. The unfinished one at the end of
     * a clip must show in no output, so each has to be one of a row for each window. */
    MSENSE_PASSED_ON,
    /* Where a step finishes at most one window, later stages read it where it is kept. */
    MSENSE_LEFT_IN_PLACE
} msense_cutting;

/* A value, and the stage that writes it. */
typedef struct msense_station {
    msense_flow flow;
    float *buffer;
    size_t *ends;
    void *state;
    size_t state_size;
    float *window; /* for a stage that takes whole windows: the rows so far of an unfinished one */
    size_t held;   /* those rows; or for other paces, not 0 while a window has begun */
    msense_cutting cutting;
    uint64_t windows; /* ended so far */
    msense_stage_cost cost;
} msense_station;

/* Forgets all but the cost. */
static inline void msense_clear_station(msense_station *station) {
    if (station->state_size > 0)
        memset(station->state, 0, station->state_size);
    station->held = 0;
    station->windows = 0;
}

struct msense_stream {
    const msense_model *model;
    const msense_kernels *kernels;
    size_t lanes; /* that the workspace is laid out for */
    msense_stream_config config;
    size_t clip_limit; /* the config's longest clip where that matters, or else SIZE_MAX */
    size_t clip_rows;  /* pushed since the last flush */
    size_t tap;        /* a value, or SIZE_MAX */
    void *scratch;
    msense_station stations[]; /* per value */
};

/* The most that a value can hold. */
typedef struct msense_extent {
    uint64_t step_rows;
    uint64_t step_ends;
    uint64_t window_rows;
} msense_extent;

msense_extent msense_extent_of(const msense_model *model, const msense_stream_config *config,
                               size_t value);

/* What msense_stream_data_size leaves out, because it depends on the size of a pointer. */
#define MSENSE_STREAM_RECORDS(stages)                                                              \
    (sizeof(msense_stream) + ((stages) + 1) * sizeof(msense_station))

/* Takes the flow of value 0 through all stages, and hands the outputs to the sink. */
msense_status msense_step(msense_stream *stream, msense_sink sink, msense_error *error);

#endif
