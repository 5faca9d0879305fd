/* Running mean and variance normalisation. */
#include "base/builder.h"
#include "kernels/kernels.h"

enum { MEMORY, SCALE };

typedef struct state {
    uint32_t seen; /* counted only up to the memory */
    float moments[];
} state;

static const char *check(msense_stage *stage) {
    const uint32_t memory = stage->setting[MEMORY].count;
    return memory >= 2 && memory <= MSENSE_MAX_WIDTH
               ? NULL
               : "memory must be from 2 to MSENSE_MAX_WIDTH rows";
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    return (msense_needs){.state = sizeof(state) + 2 * sizeof(float) * stage->out.width};
}

static uint64_t work(const msense_stage *stage) {
    return 14 * (uint64_t)stage->out.width;
}

static size_t run(const msense_call *call) {
    const msense_setting *setting = call->stage->setting;
    state *kept = call->state;
    call->kernels->normalize(msense_call_rows(call), kept->seen, setting[MEMORY].count,
                             setting[SCALE].count != 0, kept->moments, call->out);
    kept->seen = (uint32_t)msense_min(kept->seen + call->rows, setting[MEMORY].count);
    return call->rows;
}

const msense_stage_kind msense_normalize_stage = {
    .id = MSENSE_NORMALIZE_ID,
    .name = "normalize",
    .pace = MSENSE_FLOWING,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

msense_status msense_add_normalize(msense_builder *builder, size_t memory, bool scale,
                                   msense_error *error) {
    const msense_stage stage = {
        .kind = &msense_normalize_stage,
        .setting = {[MEMORY] = msense_count(memory), [SCALE] = msense_count(scale)}};
    return msense_append(builder, stage, error);
}
