/* The spectrum of each frame. */
#include "msense/signal.h"
#include "signal/spectrum.h"

enum { POWER = MSENSE_SPECTRUM_SETTINGS };

static size_t channels_of(const msense_stage *stage) {
    return stage->in[0].width / msense_taper_length(stage);
}

static const char *check(msense_stage *stage) {
    if (!msense_holds_spectrum(stage) || stage->in[0].width % msense_taper_length(stage) != 0)
        return MSENSE_WRONG_TABLE;
    const uint64_t parts = stage->setting[POWER].count ? 1 : 2;
    stage->out.width = msense_width(parts * msense_bin_count(stage) * channels_of(stage));
    return NULL;
}

static uint64_t work(const msense_stage *stage) {
    return msense_spectrum_work(stage) * channels_of(stage);
}

static size_t run(const msense_call *call) {
    const msense_spectrum spectrum = msense_spectrum_of(call->stage);
    const size_t length = msense_taper_length(call->stage);
    const msense_runs frames = {call->in[0], call->rows, length, length, channels_of(call->stage)};
    call->kernels->stft(&spectrum, frames, call->stage->setting[POWER].count != 0, call->out,
                        call->scratch);
    return call->rows;
}

const msense_stage_kind msense_stft_stage = {
    .id = MSENSE_STFT_ID,
    .name = "stft",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = msense_spectrum_needs,
    .work = work,
    .run = run,
};

msense_status msense_add_stft(msense_builder *builder, const msense_spectrum_config *config,
                              bool power, msense_error *error) {
    msense_stage stage = {.kind = &msense_stft_stage, .setting = {[POWER] = msense_count(power)}};
    msense_spectrum_config settled = *config;
    float *taper;
    MSENSE_TRY(msense_set_spectrum(builder, &stage, &settled, &taper, error));
    MSENSE_TRY(msense_add_frames(builder, settled.length, settled.hop, error));
    return msense_append(builder, stage, error);
}
