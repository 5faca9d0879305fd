/* The runners that are plain streams: one in this process, and one on a worker. */
#include "model/pooled.h"
#include "model/stream.h"
#include "offload/runner.h"

typedef struct stream_runner {
    msense_runner base;
    msense_stream *local;
    msense_remote *remote;
} stream_runner;

msense_status msense_feed_stream(msense_stream *stream, msense_feed feed, msense_sink sink,
                                 msense_error *error) {
    const size_t ended = feed.count - !feed.last;
    const size_t continued = ended > 0 && stream->clip_rows > 0;
    if (continued) {
        MSENSE_TRY(msense_push(stream, feed.pieces[0], sink, error));
        MSENSE_TRY(msense_flush(stream, sink, error));
    }
    if (ended > continued)
        MSENSE_TRY(
            msense_push_clips(stream, feed.pieces + continued, ended - continued, sink, error));
    return feed.last ? MSENSE_OK : msense_push(stream, feed.pieces[ended], sink, error);
}

static msense_status run_local(msense_runner *runner, msense_feed feed, msense_sink sink,
                               msense_error *error) {
    return msense_feed_stream(((stream_runner *)runner)->local, feed, sink, error);
}

static msense_status run_remote(msense_runner *runner, msense_feed feed, msense_sink sink,
                                msense_error *error) {
    msense_remote *remote = ((stream_runner *)runner)->remote;
    for (size_t i = 0; i < feed.count; i++) {
        MSENSE_TRY(msense_remote_push(remote, feed.pieces[i], sink, error));
        if (msense_piece_ends(feed, i))
            MSENSE_TRY(msense_remote_flush(remote, sink, error));
    }
    return MSENSE_OK;
}

msense_status msense_local_runner(const msense_model *model, const msense_stream_config *config,
                                  msense_allocator allocator, msense_runner **runner,
                                  msense_error *error) {
    stream_runner *self = msense_new_runner(sizeof *self, model, config, run_local, allocator);
    if (!self)
        return msense_out_of_memory(error);
    const msense_status status =
        msense_open_pooled(model, config, &self->base.pool, &self->local, error);
    return msense_finish_runner(&self->base, status, runner, error);
}

msense_status msense_remote_runner(msense_remote *remote, const msense_model *model,
                                   const msense_stream_config *config, msense_allocator allocator,
                                   msense_runner **runner, msense_error *error) {
    stream_runner *self = msense_new_runner(sizeof *self, model, config, run_remote, allocator);
    if (!self)
        return msense_out_of_memory(error);
    self->remote = remote;
    *runner = &self->base;
    return MSENSE_OK;
}
