/* Cutting what callers push into steps. */
#include "model/stream.h"

#include "model/checks.h"

void msense_stream_reset(msense_stream *stream) {
    stream->clip_rows = 0;
    for (size_t value = 0; value <= stream->model->stage_count; value++) {
        msense_station *station = &stream->stations[value];
        msense_clear_station(station);
        station->cost = (msense_stage_cost){0};
    }
}

void msense_stream_tap(msense_stream *stream, size_t value) {
    stream->tap = value;
}

msense_stage_cost msense_stream_cost(const msense_stream *stream, size_t stage) {
    return stage < stream->model->stage_count ? stream->stations[stage + 1].cost
                                              : (msense_stage_cost){0};
}

/* Steps over `rows` rows, and the first `end_count` ends of the input's station. */
static msense_status step(msense_stream *stream, const float *data, size_t rows, size_t end_count,
                          msense_sink sink, msense_error *error) {
    msense_station *input = &stream->stations[0];
    input->flow = (msense_flow){data, rows, input->ends, end_count};
    const msense_status status = msense_step(stream, sink, error);
    if (status != MSENSE_OK)
        msense_stream_reset(stream);
    return status;
}

/* Steps over the caller's rows where they lie. */
static msense_status step_through(msense_stream *stream, msense_matrix rows, bool last,
                                  msense_sink sink, msense_error *error) {
    for (; rows.rows > stream->config.step_rows; rows.rows -= stream->config.step_rows) {
        MSENSE_TRY(step(stream, rows.data, stream->config.step_rows, 0, sink, error));
        rows.data += stream->config.step_rows * rows.width;
    }
    stream->stations[0].ends[0] = rows.rows;
    return rows.rows > 0 || last
               ? step(stream, rows.rows > 0 ? rows.data : stream->stations[0].buffer, rows.rows,
                      last, sink, error)
               : MSENSE_OK;
}

static msense_gauge gauge_of(const msense_stream *stream) {
    return (msense_gauge){stream->model, stream->kernels, stream->clip_limit, stream->clip_rows};
}

msense_status msense_push(msense_stream *stream, msense_matrix chunk, msense_sink sink,
                          msense_error *error) {
    MSENSE_TRY(msense_check_chunk(gauge_of(stream), chunk, error));
    stream->clip_rows += chunk.rows;
    return step_through(stream, chunk, false, sink, error);
}

msense_status msense_push_pcm(msense_stream *stream, const int16_t *pcm, size_t rows,
                              msense_sink sink, msense_error *error) {
    MSENSE_TRY(msense_check_length(gauge_of(stream), rows, error));
    stream->clip_rows += rows;
    const size_t width = stream->model->input.width;
    float *buffer = stream->stations[0].buffer;
    for (size_t first = 0; first < rows; first += stream->config.step_rows) {
        const size_t count = msense_min(stream->config.step_rows, rows - first);
        stream->kernels->from_pcm(pcm + first * width, count * width, buffer);
        MSENSE_TRY(step(stream, buffer, count, 0, sink, error));
    }
    return MSENSE_OK;
}

msense_status msense_flush(msense_stream *stream, msense_sink sink, msense_error *error) {
    stream->clip_rows = 0;
    return step_through(stream, (msense_matrix){0}, true, sink, error);
}

/* Writes the ends of as many whole clips as fit in a step, and returns how many they are. */
static size_t fit_clips(msense_stream *stream, const msense_matrix *clips, size_t count) {
    size_t fitting = 0;
    for (size_t rows = 0; fitting < msense_min(count, stream->config.step_clips) &&
                          clips[fitting].rows <= stream->config.step_rows - rows;
         fitting++)
        stream->stations[0].ends[fitting] = rows += clips[fitting].rows;
    return fitting;
}

/* Those clips one after another: where they are if they lie so, and else in the input's buffer. */
static const float *join_clips(const msense_stream *stream, const msense_matrix *clips,
                               size_t count) {
    const msense_station *input = &stream->stations[0];
    const size_t width = clips[0].width;
    bool adjacent = clips[0].rows > 0;
    for (size_t i = 1; adjacent && i < count; i++)
        adjacent = (uintptr_t)clips[i].data ==
                   (uintptr_t)clips[0].data + input->ends[i - 1] * width * sizeof(float);
    for (size_t i = 0; !adjacent && i < count; i++)
        msense_copy(input->buffer + (input->ends[i] - clips[i].rows) * width, clips[i].data,
                    clips[i].rows * width);
    return adjacent ? clips[0].data : input->buffer;
}

msense_status msense_push_clips(msense_stream *stream, const msense_matrix *clips, size_t count,
                                msense_sink sink, msense_error *error) {
    MSENSE_TRY(msense_check_clips(gauge_of(stream), clips, count, error));
    const msense_station *input = &stream->stations[0];
    for (size_t i = 0; i < count;) {
        const size_t packed = fit_clips(stream, clips + i, count - i);
        MSENSE_TRY(packed > 1 ? step(stream, join_clips(stream, clips + i, packed),
                                     input->ends[packed - 1], packed, sink, error)
                              : step_through(stream, clips[i], true, sink, error));
        i += msense_max(packed, 1);
    }
    return MSENSE_OK;
}
