/* What all runners have in common. Each kind of runner is a struct that starts with this one. */
#ifndef MSENSE_OFFLOAD_RUNNER_H
#define MSENSE_OFFLOAD_RUNNER_H

#include "model/cut.h"
#include "msense/batch.h"
#include "msense/offload.h"

/* Pieces of clips. The first continues any clip in progress, and all but the last end theirs. */
typedef struct msense_feed {
    const msense_matrix *pieces;
    size_t count;
    bool last; /* the last one does too */
} msense_feed;

static inline bool msense_piece_ends(msense_feed feed, size_t index) {
    return feed.last || index + 1 < feed.count;
}

static inline msense_feed msense_feed_of(msense_feed feed, size_t first, size_t count) {
    return (msense_feed){feed.pieces + first, count, msense_piece_ends(feed, first + count - 1)};
}

/* Takes at least one piece, which has been checked. Results need no window numbers. */
typedef msense_status (*msense_run_feed)(msense_runner *runner, msense_feed feed, msense_sink sink,
                                         msense_error *error);

struct msense_runner {
    const msense_model *model;
    msense_stream_config config;
    msense_pool pool; /* holds this struct too */
    msense_run_feed run;
    void (*release)(msense_runner *runner); /* optional: frees what the pool does not hold */

    size_t clip_rows; /* pushed since the last flush */
    bool failed;
    uint64_t windows[MSENSE_MAX_OUTPUTS]; /* ended so far */
};

/* A zeroed struct of `size` bytes that starts with a runner; NULL on failure. */
void *msense_new_runner(size_t size, const msense_model *model, const msense_stream_config *config,
                        msense_run_feed run, msense_allocator allocator);

/* Hands a new runner over, unless the status or its pool says that making it failed. */
msense_status msense_finish_runner(msense_runner *made, msense_status status,
                                   msense_runner **runner, msense_error *error);

msense_status msense_feed_stream(msense_stream *stream, msense_feed feed, msense_sink sink,
                                 msense_error *error);

/* Appends rows to a collection, and ends its window if asked. */
static inline msense_status msense_collect(msense_rows *rows, msense_matrix more, bool last,
                                           msense_error *error) {
    const msense_sink sink = msense_rows_sink(rows);
    const msense_result result = {rows->output, 0, last, more};
    return sink.receive(sink.user, &result, error);
}

#endif
