/* RASTA: a band-pass filter along time on the log of each band's power. */
#include "features/bands.h"
#include "kernels/kernels.h"

enum { POLE };

typedef struct state {
    uint32_t seen; /* counted only until the filter has filled */
    float past[];
} state;

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    return (msense_needs){.state = sizeof(state) +
                                   sizeof(float) * MSENSE_RASTA_STATE * stage->out.width};
}

static uint64_t work(const msense_stage *stage) {
    return 48 * (uint64_t)stage->out.width;
}

static size_t run(const msense_call *call) {
    state *kept = call->state;
    call->kernels->rasta(msense_call_rows(call), call->stage->setting[POLE].real, kept->seen,
                         kept->past, call->out);
    kept->seen = (uint32_t)msense_min(kept->seen + call->rows, MSENSE_RASTA_STATE);
    return call->rows;
}

const msense_stage_kind msense_rasta_stage = {
    .id = MSENSE_RASTA_ID,
    .name = "rasta",
    .pace = MSENSE_FLOWING,
    .needs = needs,
    .work = work,
    .run = run,
};

msense_status msense_add_rasta(msense_builder *builder, msense_error *error) {
    const msense_stage stage = {.kind = &msense_rasta_stage, .setting = {[POLE] = {.real = 0.94F}}};
    return msense_append(builder, stage, error);
}
