/* Turns scores that stay high for a while into one event each time they rise. */
#include "base/builder.h"
#include "msense/speech.h"

enum { THRESHOLD };

static const char *check(msense_stage *stage) {
    stage->out.meaning = MSENSE_SCORES;
    stage->out.gated = true;
    return NULL;
}

/* The state says for each column whether it has been reported since it last rose. */
static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    return (msense_needs){.state = stage->out.width * sizeof(bool)};
}

static size_t run(const msense_call *call) {
    if (!call->last)
        return 0;
    const size_t width = call->stage->out.width;
    const float *scores = call->in[0];
    bool *reported = call->state;
    size_t best = width;
    for (size_t i = 0; i < width; i++) {
        const bool high = call->rows > 0 && scores[i] >= call->stage->setting[THRESHOLD].real;
        reported[i] &= high;
        if (high && !reported[i] && (best == width || scores[i] > scores[best]))
            best = i;
    }
    if (best == width)
        return 0;
    reported[best] = true;
    for (size_t i = 0; i < width; i++)
        call->out[i] = i == best ? scores[i] : 0;
    return 1;
}

const msense_stage_kind msense_trigger_stage = {
    .id = MSENSE_TRIGGER_ID,
    .name = "trigger",
    .pace = MSENSE_FLOWING,
    .remembers = true,
    .check = check,
    .needs = needs,
    .most_rows = msense_one_row,
    .run = run,
};

msense_status msense_add_trigger(msense_builder *builder, float threshold, msense_error *error) {
    MSENSE_REQUIRE(threshold > 0 && isfinite(threshold), "threshold must be positive");
    const msense_stage stage = {.kind = &msense_trigger_stage,
                                .setting = {[THRESHOLD] = {.real = threshold}}};
    return msense_append(builder, stage, error);
}
