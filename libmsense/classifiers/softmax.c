/* Turns log-odds into probabilities. */
#include "base/builder.h"
#include "kernels/kernels.h"

static const char *check(msense_stage *stage) {
    stage->out.meaning = MSENSE_PROBABILITIES;
    return NULL;
}

static uint64_t work(const msense_stage *stage) {
    return 24 * (uint64_t)stage->in[0].width;
}

static size_t run(const msense_call *call) {
    call->kernels->softmax(msense_call_rows(call), call->out);
    return call->rows;
}

const msense_stage_kind msense_softmax_stage = {
    .id = MSENSE_SOFTMAX_ID,
    .name = "softmax",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .work = work,
    .run = run,
};

msense_status msense_add_softmax(msense_builder *builder, msense_error *error) {
    return msense_append(builder, (msense_stage){.kind = &msense_softmax_stage}, error);
}
