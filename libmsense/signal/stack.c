/* Lays a window out as one row of a fixed length, which is how networks take it. */
#include "base/builder.h"
#include "msense/signal.h"

enum { LENGTH };

static const char *check(msense_stage *stage) {
    msense_give_one_row(stage, (uint64_t)stage->setting[LENGTH].count * stage->in[0].width);
    return NULL;
}

static size_t run(const msense_call *call) {
    const size_t length = call->stage->setting[LENGTH].count;
    const size_t width = call->stage->in[0].width;
    const size_t kept = msense_min(length, call->rows);
    const size_t before = (length - kept) / 2;
    const float *middle = call->in[0] + (call->rows - kept) / 2 * width;
    msense_copy(call->out + before * width, middle, kept * width);
    for (size_t row = 0; row < before; row++)
        msense_copy(call->out + row * width, middle, width);
    for (size_t row = before + kept; row < length; row++)
        msense_copy(call->out + row * width, middle + (kept - 1) * width, width);
    return 1;
}

const msense_stage_kind msense_stack_stage = {
    .id = MSENSE_STACK_ID,
    .name = "stack",
    .pace = MSENSE_WHOLE_WINDOW,
    .check = check,
    .most_rows = msense_one_row,
    .run = run,
};

msense_status msense_add_stack(msense_builder *builder, size_t length, msense_error *error) {
    const msense_stage stage = {.kind = &msense_stack_stage, .setting = {msense_count(length)}};
    return msense_append(builder, stage, error);
}
