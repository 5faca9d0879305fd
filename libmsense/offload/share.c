/* Deals inferences to several runners of one model. */
#include "offload/runner.h"

typedef struct member {
    msense_runner *runner;
    double share;
    double owed; /* inferences that it should have had so far, less those that it had */
    size_t rows; /* of the piece in hand */
} member;

typedef struct share_runner {
    msense_runner base;
    member *members;
    size_t count;
    member *present; /* has the clip in progress */
} share_runner;

/* Keeps each member within about one inference of its share, from the start. */
static member *deal(const share_runner *self) {
    member *chosen = self->members;
    for (member *m = self->members; m < self->members + self->count; m++) {
        m->owed += m->share;
        chosen = m->owed > chosen->owed ? m : chosen;
    }
    chosen->owed -= 1;
    return chosen;
}

static msense_status deal_clips(msense_runner *runner, msense_feed feed, msense_sink sink,
                                msense_error *error) {
    share_runner *self = (share_runner *)runner;
    for (size_t i = 0; i < feed.count; i++) {
        self->present = self->present ? self->present : deal(self);
        msense_runner *chosen = self->present->runner;
        MSENSE_TRY(chosen->run(chosen, msense_feed_of(feed, i, 1), sink, error));
        self->present = msense_piece_ends(feed, i) ? NULL : self->present;
    }
    return MSENSE_OK;
}

/* Each member gets its share of the piece in one run, so calls are few and rows stay in order. */
static msense_status deal_piece(const share_runner *self, msense_matrix piece, msense_sink sink,
                                msense_error *error) {
    for (size_t i = 0; i < self->count; i++)
        self->members[i].rows = 0;
    for (size_t row = 0; row < piece.rows; row++)
        deal(self)->rows++;
    for (const member *m = self->members; m < self->members + self->count; m++) {
        if (m->rows == 0)
            continue;
        piece.rows = m->rows;
        MSENSE_TRY(m->runner->run(m->runner, (msense_feed){&piece, 1, false}, sink, error));
        piece.data += piece.rows * piece.width;
    }
    return MSENSE_OK;
}

/* Rowwise stages have no state, so the members need not hear where clips end. */
static msense_status deal_rows(msense_runner *runner, msense_feed feed, msense_sink sink,
                               msense_error *error) {
    const msense_model *model = runner->model;
    for (size_t i = 0; i < feed.count; i++) {
        MSENSE_TRY(deal_piece((share_runner *)runner, feed.pieces[i], sink, error));
        for (size_t out = 0; msense_piece_ends(feed, i) && out < model->output_count; out++) {
            const size_t width = msense_shape_of(model, model->outputs[out].value)->width;
            MSENSE_TRY(
                sink.receive(sink.user, &(msense_result){out, 0, true, {.width = width}}, error));
        }
    }
    return MSENSE_OK;
}

msense_status msense_share_runner(msense_runner *const *runners, size_t runner_count,
                                  const double *weights, size_t weight_count,
                                  msense_allocator allocator, msense_runner **runner,
                                  msense_error *error) {
    MSENSE_REQUIRE(weight_count == runner_count, "weights: %zu were given for %zu runners",
                   weight_count, runner_count);
    double total = 0;
    for (size_t i = 0; i < runner_count; i++) {
        MSENSE_REQUIRE(weights[i] >= 0, "weights must be 0 or more");
        MSENSE_REQUIRE(runners[i]->model == runners[0]->model, "runners must run one model");
        total += weights[i];
    }
    MSENSE_REQUIRE(total > 0 && isfinite(total), "weights must have a finite sum above 0");

    const msense_model *model = runners[0]->model;
    const msense_run_feed run = msense_model_describe(model).rowwise ? deal_rows : deal_clips;
    share_runner *self =
        msense_new_runner(sizeof *self, model, &runners[0]->config, run, allocator);
    if (!self)
        return msense_out_of_memory(error);
    self->members = MSENSE_TAKE(&self->base.pool, member, runner_count);
    for (size_t i = 0; self->members && i < runner_count; i++)
        if (weights[i] > 0)
            self->members[self->count++] = (member){runners[i], weights[i] / total, 0, 0};
    return msense_finish_runner(&self->base, MSENSE_OK, runner, error);
}
