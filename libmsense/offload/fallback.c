/* Finishes locally what a failed worker began.
 *
 * The worker takes the state of its stages with it. So the rows of the clip in progress are kept,
 * and a spare stream, which has been idle until then, is brought to the same state from them. */
#include "model/pooled.h"
#include "model/stream.h"
#include "offload/runner.h"

typedef struct tally {
    size_t rows;
    size_t ends;
} tally;

typedef struct fallback_runner {
    msense_runner base;
    msense_runner *first; /* NULL once it has failed */
    msense_alarm alarm;
    msense_stream *spare;
    msense_rows unseen; /* by the spare stream */
    size_t lasting;     /* the stages up to the last one whose state outlasts a step */

    msense_sink sink;                    /* of the feed in hand */
    tally delivered[MSENSE_MAX_OUTPUTS]; /* to it by the worker */
} fallback_runner;

static msense_status count(void *user, const msense_result *result, msense_error *error) {
    fallback_runner *self = user;
    self->delivered[result->output].rows += result->rows.rows;
    self->delivered[result->output].ends += result->last;
    return self->sink.receive(self->sink.user, result, error);
}

static msense_status skip_delivered(void *user, const msense_result *result, msense_error *error) {
    fallback_runner *self = user;
    tally *left = &self->delivered[result->output];
    msense_result rest = *result;
    const size_t skipped = msense_min(left->rows, rest.rows.rows);
    left->rows -= skipped;
    rest.rows.rows -= skipped;
    rest.rows.data = rest.rows.rows > 0 ? rest.rows.data + skipped * rest.rows.width : NULL;
    if (rest.last && left->ends > 0) {
        left->ends--;
        return MSENSE_OK;
    }
    return self->sink.receive(self->sink.user, &rest, error);
}

/* Runs only what it must: the spare is lent a model without outputs or the later stages. */
static msense_status catch_up(fallback_runner *self, msense_error *error) {
    msense_model lasting = *self->base.model;
    lasting.stage_count = self->lasting;
    lasting.output_count = 0;
    const msense_matrix rows = {self->unseen.data, self->unseen.count, lasting.input.width};
    self->unseen.count = 0;
    self->spare->model = &lasting;
    const msense_status status = msense_push(self->spare, rows, (msense_sink){0}, error);
    self->spare->model = self->base.model;
    return status;
}

static void forget_clip(fallback_runner *self) {
    self->unseen.count = 0;
    if (self->spare->clip_rows > 0)
        msense_stream_reset(self->spare);
}

static msense_status remember(fallback_runner *self, msense_feed feed, msense_error *error) {
    if (msense_piece_ends(feed, 0))
        forget_clip(self);
    if (feed.last || self->lasting == 0)
        return MSENSE_OK;
    MSENSE_TRY(msense_collect(&self->unseen, feed.pieces[feed.count - 1], false, error));
    return self->unseen.count > self->base.config.longest_clip ? catch_up(self, error) : MSENSE_OK;
}

static msense_status run(msense_runner *runner, msense_feed feed, msense_sink sink,
                         msense_error *error) {
    fallback_runner *self = (fallback_runner *)runner;
    if (!self->first)
        return msense_feed_stream(self->spare, feed, sink, error);

    self->sink = sink;
    memset(self->delivered, 0, runner->model->output_count * sizeof *self->delivered);
    msense_error cause = {""};
    const msense_status status =
        self->first->run(self->first, feed, (msense_sink){count, self}, &cause);
    if (status == MSENSE_OK)
        return remember(self, feed, error);
    if (status != MSENSE_WORKER_FAILED || !self->alarm.ring(self->alarm.user, &cause)) {
        forget_clip(self);
        return MSENSE_FAIL(error, status, "%s", cause.message);
    }
    self->first = NULL;
    MSENSE_TRY(catch_up(self, error));
    return msense_feed_stream(self->spare, feed, (msense_sink){skip_delivered, self}, error);
}

static void release(msense_runner *runner) {
    msense_rows_release(&((fallback_runner *)runner)->unseen);
}

msense_status msense_fallback_runner(msense_runner *first, msense_alarm alarm,
                                     msense_allocator allocator, msense_runner **runner,
                                     msense_error *error) {
    MSENSE_REQUIRE(alarm.ring, "alarm: a fallback is never silent, so it needs a callback");
    const msense_model *model = first->model;
    fallback_runner *self = msense_new_runner(sizeof *self, model, &first->config, run, allocator);
    if (!self)
        return msense_out_of_memory(error);
    self->base.release = release;
    self->first = first;
    self->alarm = alarm;
    self->unseen = msense_rows_new(allocator, 0);
    msense_stream_config config = first->config; /* under which no window outlasts a step */
    config.step_rows = msense_max(config.step_rows, msense_longest_window(model));
    for (size_t i = 0; i < model->stage_count; i++) {
        const msense_stage *stage = &model->stages[i];
        if (stage->kind->pace != MSENSE_EACH_ROW &&
            (stage->in[0].cutter == 0 || stage->kind->remembers))
            self->lasting = i + 1;
    }
    const msense_status status =
        msense_open_pooled(model, &config, &self->base.pool, &self->spare, error);
    return msense_finish_runner(&self->base, status, runner, error);
}
