/* Puts the columns of two values side by side. */
#include "base/builder.h"
#include "msense/signal.h"

static const char *check(msense_stage *stage) {
    stage->out.width = stage->in[0].width + stage->in[1].width;
    return NULL;
}

static size_t run(const msense_call *call) {
    float *out = call->out;
    for (size_t row = 0; row < call->rows; row++)
        for (size_t side = 0; side < 2; side++) {
            const size_t width = call->stage->in[side].width;
            msense_copy(out, call->in[side] + row * width, width);
            out += width;
        }
    return call->rows;
}

const msense_stage_kind msense_join_stage = {
    .id = MSENSE_JOIN_ID,
    .name = "join",
    .pace = MSENSE_EACH_ROW,
    .reads_two = true,
    .check = check,
    .run = run,
};

msense_status msense_add_join(msense_builder *builder, size_t other, msense_error *error) {
    MSENSE_TRY(msense_require_value(builder, "other", other, error));
    const msense_stage stage = {.kind = &msense_join_stage, .input = {0, (uint16_t)other}};
    return msense_append(builder, stage, error);
}
