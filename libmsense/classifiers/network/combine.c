/* The sum or the product of two values, as in a residual connection or a gate on channels. */
#include "classifiers/network/layers.h"

static const char *check(msense_stage *stage) {
    if (stage->in[0].width % stage->in[1].width != 0)
        return "the width of its second input must divide that of its first";
    return stage->setting[MSENSE_OPERATION].count <= MSENSE_MULTIPLY
               ? msense_check_activation(stage)
               : "its operation is unknown";
}

static uint64_t work(const msense_stage *stage) {
    return stage->out.width;
}

static size_t run(const msense_call *call) {
    const msense_operation operation =
        (msense_operation)call->stage->setting[MSENSE_OPERATION].count;
    const size_t width = call->stage->out.width;
    const size_t other = call->stage->in[1].width;
    for (size_t row = 0; row < call->rows; row++)
        for (size_t at = row * width; at < (row + 1) * width; at += other)
            call->kernels->combine(operation, call->in[0] + at, call->in[1] + row * other, other,
                                   call->out + at);
    return msense_activate_rows(call);
}

const msense_stage_kind msense_combine_stage = {
    .id = MSENSE_COMBINE_ID,
    .name = "combine",
    .pace = MSENSE_EACH_ROW,
    .reads_two = true,
    .check = check,
    .work = work,
    .run = run,
};

msense_status msense_add_combine(msense_builder *builder, size_t other, msense_operation operation,
                                 msense_activation activation, msense_error *error) {
    MSENSE_TRY(msense_require_value(builder, "other", other, error));
    const msense_stage stage = {
        .kind = &msense_combine_stage,
        .input = {0, (uint16_t)other},
        .setting = {msense_count(activation), [MSENSE_OPERATION] = msense_count(operation)}};
    return msense_append(builder, stage, error);
}
