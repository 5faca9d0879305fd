/* The sum of two int8 values, as in a residual connection. */
#include "classifiers/network/layers.h"

static const char *check(msense_stage *stage) {
    return stage->in[0].int8_count == stage->in[1].int8_count
               ? msense_check_rounding(stage, stage->in[0].int8_count)
               : "its inputs differ in width";
}

static uint64_t work(const msense_stage *stage) {
    return 9 * (uint64_t)stage->out.int8_count;
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const msense_rounding rounding = msense_rounding_of(stage);
    for (size_t at = 0; at < call->rows * stage->out.width; at += stage->out.width)
        call->kernels->sum_int8(stage->in, (const uint8_t *)(call->in[0] + at),
                                (const uint8_t *)(call->in[1] + at), &rounding,
                                (uint8_t *)(call->out + at));
    return call->rows;
}

const msense_stage_kind msense_sum_int8_stage = {
    .id = MSENSE_SUM_INT8_ID,
    .name = "sum-int8",
    .pace = MSENSE_EACH_ROW,
    .reads_two = true,
    .reads_int8 = true,
    .check = check,
    .work = work,
    .run = run,
};

msense_status msense_add_sum_int8(msense_builder *builder, size_t other,
                                  msense_activation activation, const msense_quantization *output,
                                  msense_error *error) {
    MSENSE_TRY(msense_require_value(builder, "other", other, error));
    msense_stage stage = {.kind = &msense_sum_int8_stage, .input = {0, (uint16_t)other}};
    MSENSE_TRY(msense_set_rounding(&stage, output, activation, error));
    return msense_append(builder, stage, error);
}
