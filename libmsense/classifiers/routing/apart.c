/* Makes each row a window, since it is by their windows that the rows of branches are paired. */
#include "base/builder.h"
#include "msense/routing.h"

static const char *check(msense_stage *stage) {
    const msense_shape *in = &stage->in[0];
    stage->cut = in->per_window ? (msense_cut){0} : (msense_cut){1, 1};
    stage->out.meaning = in->meaning;
    stage->out.per_window = true;
    return in->per_window || (!in->gated && in->cutter == 0)
               ? NULL
               : "after a gate or sliding windows it needs one row for each window";
}

static size_t run(const msense_call *call) {
    msense_copy(call->out, call->in[0], call->rows * call->stage->out.width);
    return call->rows;
}

const msense_stage_kind msense_apart_stage = {
    .id = MSENSE_APART_ID,
    .name = "apart",
    .pace = MSENSE_FLOWING,
    .check = check,
    .run = run,
};

msense_status msense_add_apart(msense_builder *builder, msense_error *error) {
    return msense_append(builder, (msense_stage){.kind = &msense_apart_stage}, error);
}
