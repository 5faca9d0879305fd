/* Sums the rows of a window as they pass, such as the log-likelihoods of its frames. */
#include "base/builder.h"
#include "msense/classifiers.h"

/* Classes are told apart by small differences between large sums, so each sum carries what its
 * last addition rounded away (Kahan's method). */
typedef struct running_sum {
    float sum;
    float lost;
} running_sum;

typedef struct state {
    bool started;
    running_sum columns[];
} state;

static const char *check(msense_stage *stage) {
    msense_give_one_row(stage, stage->in[0].width);
    stage->out.meaning = stage->in[0].meaning == MSENSE_FEATURES ? MSENSE_FEATURES : MSENSE_SCORES;
    return NULL;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    return (msense_needs){.state = sizeof(state) + stage->in[0].width * sizeof(running_sum)};
}

static uint64_t work(const msense_stage *stage) {
    return 4 * (uint64_t)stage->in[0].width;
}

static size_t run(const msense_call *call) {
    state *totals = call->state;
    const size_t width = call->stage->out.width;
    totals->started |= call->rows > 0;
    for (size_t row = 0; row < call->rows; row++)
        for (size_t i = 0; i < width; i++) {
            const float term = call->in[0][row * width + i] + totals->columns[i].lost;
            const float grown = totals->columns[i].sum + term;
            totals->columns[i] = (running_sum){grown, term - (grown - totals->columns[i].sum)};
        }
    if (!call->last || !totals->started)
        return 0;
    for (size_t i = 0; i < width; i++)
        call->out[i] = totals->columns[i].sum;
    return 1;
}

const msense_stage_kind msense_total_stage = {
    .id = MSENSE_TOTAL_ID,
    .name = "total",
    .pace = MSENSE_FLOWING,
    .check = check,
    .needs = needs,
    .most_rows = msense_one_row,
    .work = work,
    .run = run,
};

msense_status msense_add_total(msense_builder *builder, msense_error *error) {
    return msense_append(builder, (msense_stage){.kind = &msense_total_stage}, error);
}
