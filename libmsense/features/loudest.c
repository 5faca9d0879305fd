/* Keeps the loud rows of a window, with their level measured from the loudest. */
#include "base/builder.h"
#include "msense/features.h"

enum { COLUMN, RANGE };

static const char *check(msense_stage *stage) {
    stage->out.gated = true;
    return stage->setting[COLUMN].count < stage->in[0].width ? NULL
                                                             : "its input has no such column";
}

static size_t run(const msense_call *call) {
    const size_t width = call->stage->out.width;
    const size_t column = call->stage->setting[COLUMN].count;
    const float *levels = call->in[0] + column;
    float peak = levels[0];
    for (size_t row = 1; row < call->rows; row++)
        peak = levels[row * width] > peak ? levels[row * width] : peak;

    size_t kept = 0;
    for (size_t row = 0; row < call->rows; row++) {
        const float level = levels[row * width] - peak;
        if (level < -call->stage->setting[RANGE].real)
            continue;
        msense_copy(call->out + kept * width, call->in[0] + row * width, width);
        call->out[kept++ * width + column] = level;
    }
    return kept;
}

const msense_stage_kind msense_loudest_stage = {
    .id = MSENSE_LOUDEST_ID,
    .name = "loudest",
    .pace = MSENSE_WHOLE_WINDOW,
    .check = check,
    .run = run,
};

msense_status msense_add_loudest(msense_builder *builder, size_t column, float range,
                                 msense_error *error) {
    MSENSE_REQUIRE(range > 0, "range must be positive");
    const msense_stage stage = {
        .kind = &msense_loudest_stage,
        .setting = {[COLUMN] = msense_count(column), [RANGE] = {.real = range}}};
    return msense_append(builder, stage, error);
}
