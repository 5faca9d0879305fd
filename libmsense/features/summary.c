/* Seven statistics of each column of a window. */
#include "base/builder.h"
#include "kernels/kernels.h"
#include "msense/features.h"

static const char *check(msense_stage *stage) {
    msense_give_one_row(stage, 7 * (uint64_t)stage->in[0].width);
    return NULL;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)stage;
    return (msense_needs){.scratch = (rows + 1) * lanes * sizeof(float)};
}

/* Mostly sorting, taken for a window of some hundreds of rows. */
static uint64_t work(const msense_stage *stage) {
    return 50 * (uint64_t)stage->in[0].width;
}

static size_t run(const msense_call *call) {
    call->kernels->summary(msense_call_rows(call), call->out, call->scratch);
    return 1;
}

const msense_stage_kind msense_summary_stage = {
    .id = MSENSE_SUMMARY_ID,
    .name = "summary",
    .pace = MSENSE_WHOLE_WINDOW,
    .check = check,
    .needs = needs,
    .most_rows = msense_one_row,
    .work = work,
    .run = run,
};

msense_status msense_add_summary(msense_builder *builder, msense_error *error) {
    return msense_append(builder, (msense_stage){.kind = &msense_summary_stage}, error);
}
