/* Lets rows through to the one branch that a classifier chose for them. */
#include "base/builder.h"
#include "msense/routing.h"
#include "msense/stream.h"

enum { COLUMN };

static const char *check(msense_stage *stage) {
    stage->out.meaning = stage->in[0].meaning;
    stage->out.gated = true;
    return stage->setting[COLUMN].count < stage->in[1].width ? NULL
                                                             : "its control has no such column";
}

static size_t run(const msense_call *call) {
    const size_t width = call->stage->out.width;
    const size_t choices = call->stage->in[1].width;
    size_t kept = 0;
    for (size_t row = 0; row < call->rows; row++)
        if (msense_best_class(call->in[1] + row * choices, choices) ==
            call->stage->setting[COLUMN].count)
            msense_copy(call->out + kept++ * width, call->in[0] + row * width, width);
    return kept;
}

const msense_stage_kind msense_route_stage = {
    .id = MSENSE_ROUTE_ID,
    .name = "route",
    .pace = MSENSE_FLOWING,
    .reads_two = true,
    .check = check,
    .run = run,
};

msense_status msense_add_route(msense_builder *builder, size_t control, size_t column,
                               msense_error *error) {
    MSENSE_TRY(msense_require_value(builder, "control", control, error));
    const msense_stage stage = {.kind = &msense_route_stage,
                                .input = {0, (uint16_t)control},
                                .setting = {[COLUMN] = msense_count(column)}};
    return msense_append(builder, stage, error);
}
