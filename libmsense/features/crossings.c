/* The zero-crossing rate of each frame. */
#include "features/bands.h"
#include "kernels/kernels.h"
#include "msense/signal.h"

static const char *check(msense_stage *stage) {
    stage->out.width = 1;
    return NULL;
}

static uint64_t work(const msense_stage *stage) {
    return 3 * (uint64_t)stage->in[0].width;
}

static size_t run(const msense_call *call) {
    const size_t length = call->stage->in[0].width;
    for (size_t row = 0; row < call->rows; row++)
        call->out[row] = (float)call->kernels->count_crossings(call->in[0] + row * length, length) /
                         (float)length;
    return call->rows;
}

const msense_stage_kind msense_crossings_stage = {
    .id = MSENSE_CROSSINGS_ID,
    .name = "crossings",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .work = work,
    .run = run,
};

msense_status msense_add_zero_crossings(msense_builder *builder, float frame_ms, float hop_ms,
                                        msense_error *error) {
    msense_spectrum_config frames;
    MSENSE_TRY(msense_frame_audio(builder, frame_ms, hop_ms, &frames, error));
    MSENSE_TRY(msense_add_frames(builder, frames.length, frames.hop, error));
    return msense_append(builder, (msense_stage){.kind = &msense_crossings_stage}, error);
}
