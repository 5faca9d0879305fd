/* Runs a split as the executor runs stages: in one round, each part in turn takes all rows that its
 * inputs have. Nothing is held here from one round to the next. */
#include "offload/split.h"

#include "model/stream.h"
#include "offload/runner.h"
#include "signal/receive.h"

/* About the most that a value holds in a round: enough for wide batches, and still bounded. */
enum { ROUND_FLOATS = 1 << 20 };

typedef struct split_runner {
    msense_runner base;
    const msense_split *split;
    msense_runner **runners;
    size_t round_rows;
    size_t round_clips;

    msense_feed input;            /* of this round, which is value 0 */
    msense_rows *values;          /* the others, where parts deliver them */
    const msense_cutout *running; /* the part that is delivering */

    msense_rows records; /* these two are the feed of that part */
    msense_matrix *pieces;
    size_t pieces_capacity; /* bytes */
} split_runner;

static size_t width_of(const split_runner *self, size_t value) {
    return msense_number_count(msense_shape_of(self->base.model, value));
}

/* A feed without its pieces. Clips end in all values at once, and sliding windows come whole. */
static msense_feed extent_of(const split_runner *self, size_t value) {
    return msense_shape_of(self->base.model, value)->cutter == 0
               ? (msense_feed){NULL, self->input.count, self->input.last}
               : (msense_feed){NULL, self->values[value].windows, true};
}

static msense_matrix piece_in(const msense_rows *rows, size_t index, size_t width) {
    const size_t start = index > 0 ? rows->ends[index - 1] : 0;
    const size_t end = index < rows->windows ? rows->ends[index] : rows->count;
    return (msense_matrix){end > start ? rows->data + start * width : NULL, end - start, width};
}

static msense_matrix piece_of(const split_runner *self, size_t value, size_t index) {
    return value == 0 ? self->input.pieces[index]
                      : piece_in(&self->values[value], index, width_of(self, value));
}

typedef struct record_writer {
    msense_rows *records;
    size_t channel;
    size_t unwritten; /* numbers of the channel */
    size_t room;      /* for them in the present record */
} record_writer;

static msense_status write_numbers(record_writer *out, const float *numbers, size_t count,
                                   msense_error *error) {
    while (count > 0) {
        if (out->room == 0) {
            out->room = msense_min(out->unwritten, MSENSE_RECORD_LIMIT - 1);
            const float header = (float)(out->channel * MSENSE_RECORD_LIMIT + out->room);
            MSENSE_TRY(msense_collect(out->records, (msense_matrix){&header, 1, 1}, false, error));
        }
        const size_t taken = msense_min(count, out->room);
        MSENSE_TRY(msense_collect(out->records, (msense_matrix){numbers, taken, 1}, false, error));
        numbers += taken;
        count -= taken;
        out->room -= taken;
        out->unwritten -= taken;
    }
    return MSENSE_OK;
}

static msense_status write_channel(split_runner *self, size_t number, msense_channel channel,
                                   size_t index, msense_error *error) {
    const msense_matrix first = piece_of(self, channel.values[0], index);
    record_writer out = {&self->records, number, first.rows * channel.width, 0};
    if (channel.count == 1)
        return write_numbers(&out, first.data, out.unwritten, error);
    for (size_t row = 0; row < first.rows; row++)
        for (size_t i = 0; i < channel.count; i++) {
            const msense_matrix piece = piece_of(self, channel.values[i], index);
            MSENSE_TRY(write_numbers(&out, piece.data + row * piece.width, piece.width, error));
        }
    return MSENSE_OK;
}

static msense_status write_records(split_runner *self, const msense_cutout *cutout, size_t count,
                                   msense_error *error) {
    self->records.count = self->records.windows = 0;
    for (size_t index = 0; index < count; index++) {
        for (size_t i = 0, number = 0; i < cutout->input_count; number++) {
            const msense_channel channel = msense_channel_at(self->base.model, cutout, i);
            MSENSE_TRY(write_channel(self, number, channel, index, error));
            i += channel.count;
        }
        const float zero = 0;
        while (self->records.count < (index + 1) * cutout->record_length)
            MSENSE_TRY(msense_collect(&self->records, (msense_matrix){&zero, 1, 1}, false, error));
        if (cutout->record_length == 0)
            MSENSE_TRY(msense_collect(&self->records, (msense_matrix){.width = 1}, true, error));
    }
    return MSENSE_OK;
}

static msense_status keep(void *user, const msense_result *result, msense_error *error) {
    const split_runner *self = user;
    const size_t value = self->running->outputs[result->output];
    return value > 0 ? msense_collect(&self->values[value], result->rows, result->last, error)
                     : MSENSE_OK;
}

/* The pieces are found by counting, so a worker whose counts are wrong must get no further. */
static bool counts_agree(const split_runner *self, size_t value) {
    const msense_shape *shape = msense_shape_of(self->base.model, value);
    const msense_feed extent = extent_of(self, value);
    if (self->values[value].windows != extent.count - !extent.last)
        return false;
    for (size_t other = 0; other < value; other++) {
        const msense_shape *its = msense_shape_of(self->base.model, other);
        if ((other > 0 && self->values[other].output == 0) || its->cutter != shape->cutter)
            continue;
        if (extent_of(self, other).count != extent.count)
            return false;
        for (size_t i = 0; its->pacer == shape->pacer && i < extent.count; i++)
            if (piece_of(self, other, i).rows != piece_of(self, value, i).rows)
                return false;
    }
    return true;
}

static msense_status run_part(split_runner *self, size_t index, msense_error *error) {
    const msense_cutout *cutout = &self->split->parts[index].cutout;
    msense_feed feed = extent_of(self, cutout->inputs[0]);
    if (cutout->in_records)
        MSENSE_TRY(write_records(self, cutout, feed.count, error));
    if (cutout->record_length > 0) /* its windows are one piece of the clip */
        feed = extent_of(self, 0);
    if (feed.count == 0)
        return MSENSE_OK;
    msense_matrix *pieces = msense_grow(self->base.pool.allocator, self->pieces, 0,
                                        feed.count * sizeof *pieces, &self->pieces_capacity);
    if (!pieces)
        return msense_out_of_memory(error);
    feed.pieces = self->pieces = pieces;
    for (size_t i = 0; i < feed.count; i++)
        pieces[i] = cutout->in_records ? piece_in(&self->records, i, 1)
                                       : piece_of(self, cutout->inputs[0], i);

    self->running = cutout;
    msense_runner *runner = self->runners[index];
    MSENSE_TRY(runner->run(runner, feed, (msense_sink){keep, self}, error));
    for (size_t i = 0; i < cutout->model->output_count; i++)
        if (cutout->outputs[i] > 0 && !counts_agree(self, cutout->outputs[i]))
            return MSENSE_FAIL(error, MSENSE_WORKER_FAILED,
                               "part %zu gave a wrong number of rows or windows", index);
    return MSENSE_OK;
}

static msense_status run_round(split_runner *self, msense_feed feed, msense_sink sink,
                               msense_error *error) {
    const msense_model *model = self->base.model;
    self->input = feed;
    for (size_t value = 1; value <= model->stage_count; value++)
        self->values[value].count = self->values[value].windows = 0;
    for (size_t i = 0; i < self->split->count; i++)
        MSENSE_TRY(run_part(self, i, error));
    for (size_t output = 0; output < model->output_count; output++) {
        const size_t value = model->outputs[output].value;
        const msense_feed extent = extent_of(self, value);
        for (size_t i = 0; i < extent.count; i++) {
            const msense_result result = {output, 0, msense_piece_ends(extent, i),
                                          piece_of(self, value, i)};
            MSENSE_TRY(sink.receive(sink.user, &result, error));
        }
    }
    return MSENSE_OK;
}

static msense_status run(msense_runner *runner, msense_feed feed, msense_sink sink,
                         msense_error *error) {
    split_runner *self = (split_runner *)runner;
    for (size_t first = 0, count; first < feed.count; first += count) {
        msense_matrix rest = feed.pieces[first];
        size_t rows = rest.rows;
        for (count = 1; count < self->round_clips && first + count < feed.count &&
                        rows + feed.pieces[first + count].rows <= self->round_rows;
             count++)
            rows += feed.pieces[first + count].rows;
        for (; rest.rows > self->round_rows; rest.rows -= self->round_rows) {
            const msense_matrix front = {rest.data, self->round_rows, rest.width};
            MSENSE_TRY(run_round(self, (msense_feed){&front, 1, false}, sink, error));
            rest.data += front.rows * front.width;
        }
        msense_feed round = msense_feed_of(feed, first, count);
        round.pieces = count == 1 ? &rest : round.pieces;
        MSENSE_TRY(run_round(self, round, sink, error));
    }
    return MSENSE_OK;
}

static size_t round_rows(const msense_model *model) {
    const msense_stream_config round = {.step_rows = ROUND_FLOATS, .step_clips = 1};
    uint64_t most = ROUND_FLOATS;
    for (size_t value = 0; value <= model->stage_count; value++) {
        const uint64_t floats = msense_extent_of(model, &round, value).step_rows *
                                msense_number_count(msense_shape_of(model, value));
        most = floats > most ? floats : most;
    }
    return msense_max((size_t)(ROUND_FLOATS / (most / ROUND_FLOATS)), 1);
}

static void release(msense_runner *runner) {
    split_runner *self = (split_runner *)runner;
    for (size_t value = 0; self->values && value <= runner->model->stage_count; value++)
        msense_rows_release(&self->values[value]);
    msense_rows_release(&self->records);
    msense_release(runner->pool.allocator, self->pieces);
}

msense_status msense_split_runner(const msense_split *self, msense_runner *const *runners,
                                  size_t runner_count, msense_allocator allocator,
                                  msense_runner **runner, msense_error *error) {
    MSENSE_REQUIRE(runner_count == self->count, "runners: %zu were given for %zu parts",
                   runner_count, self->count);
    for (size_t i = 0; i < runner_count; i++)
        MSENSE_REQUIRE(runners[i]->model == self->parts[i].part.model,
                       "runner %zu does not run that part's model", i);
    const msense_model *model = self->model;
    split_runner *made = msense_new_runner(sizeof *made, model, &self->config, run, allocator);
    if (!made)
        return msense_out_of_memory(error);
    made->base.release = release;
    made->split = self;
    made->round_rows = round_rows(model);
    made->round_clips = msense_longest_window(model) > 0 ? 1 : made->round_rows;
    made->records = msense_rows_new(allocator, 0);
    made->runners = MSENSE_TAKE(&made->base.pool, msense_runner *, runner_count);
    made->values = MSENSE_TAKE(&made->base.pool, msense_rows, model->stage_count + 1);
    for (size_t i = 0; made->values && i < runner_count; i++) {
        made->runners[i] = runners[i];
        const msense_cutout *cutout = &self->parts[i].cutout;
        for (size_t output = 0; output < cutout->model->output_count; output++)
            made->values[cutout->outputs[output]] =
                msense_rows_new(allocator, cutout->outputs[output]);
    }
    return msense_finish_runner(&made->base, MSENSE_OK, runner, error);
}
