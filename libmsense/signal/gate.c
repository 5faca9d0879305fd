/* Lets rows, or whole windows, through when another value says so. */
#include "base/builder.h"
#include "msense/signal.h"

enum { COLUMN, THRESHOLD };

static const char *check(msense_stage *stage) {
    if (stage->setting[COLUMN].count >= stage->in[1].width)
        return "its control has no such column";
    stage->out.meaning = stage->in[0].meaning;
    stage->out.gated = true;
    return NULL;
}

static bool is_open(const msense_call *call, size_t row) {
    const msense_stage *stage = call->stage;
    return call->in[1][row * stage->in[1].width + stage->setting[COLUMN].count] >=
           stage->setting[THRESHOLD].real;
}

static size_t run(const msense_call *call) {
    const size_t width = call->stage->out.width;
    size_t kept = 0;
    for (size_t row = 0; row < call->rows; row++)
        if (is_open(call, row))
            msense_copy(call->out + kept++ * width, call->in[0] + row * width, width);
    return kept;
}

const msense_stage_kind msense_gate_stage = {
    .id = MSENSE_GATE_ID,
    .name = "gate",
    .pace = MSENSE_FLOWING,
    .reads_two = true,
    .check = check,
    .run = run,
};

static size_t run_window(const msense_call *call) {
    const size_t kept = is_open(call, 0) ? call->rows : 0;
    msense_copy(call->out, call->in[0], kept * call->stage->out.width);
    return kept;
}

const msense_stage_kind msense_window_gate_stage = {
    .id = MSENSE_WINDOW_GATE_ID,
    .name = "window gate",
    .pace = MSENSE_WHOLE_WINDOW,
    .reads_two = true,
    .check = check,
    .run = run_window,
};

msense_status msense_add_gate(msense_builder *builder, size_t control, size_t column,
                              float threshold, msense_error *error) {
    MSENSE_TRY(msense_require_value(builder, "control", control, error));
    MSENSE_REQUIRE(isfinite(threshold), "threshold must be finite");
    const bool by_window =
        msense_value_shape(builder->stages, control, &builder->input)->per_window &&
        !msense_current_shape(builder)->per_window;
    const msense_stage stage = {
        .kind = by_window ? &msense_window_gate_stage : &msense_gate_stage,
        .input = {0, (uint16_t)control},
        .setting = {[COLUMN] = msense_count(column), [THRESHOLD] = {.real = threshold}}};
    return msense_append(builder, stage, error);
}
