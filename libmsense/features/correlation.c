/* The correlation between each two columns of a window. */
#include "base/builder.h"
#include "kernels/kernels.h"

static const char *check(msense_stage *stage) {
    msense_give_one_row(stage, msense_pair_count(stage->in[0].width));
    return stage->in[0].width >= 2 ? NULL : "it needs at least 2 channels";
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    return (msense_needs){.scratch = msense_correlate_scratch(stage->in[0].width, lanes) * lanes *
                                     sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    return 9 * (uint64_t)stage->in[0].width + 2 * (uint64_t)stage->out.width;
}

static size_t run(const msense_call *call) {
    call->kernels->correlate(msense_call_windows(call), call->out, call->scratch);
    return 1;
}

const msense_stage_kind msense_correlation_stage = {
    .id = MSENSE_CORRELATION_ID,
    .name = "correlation",
    .pace = MSENSE_WHOLE_WINDOW,
    .takes_many = true,
    .check = check,
    .needs = needs,
    .most_rows = msense_one_row,
    .work = work,
    .run = run,
};

msense_status msense_add_correlation(msense_builder *builder, msense_error *error) {
    return msense_append(builder, (msense_stage){.kind = &msense_correlation_stage}, error);
}
