/* The pitch of each frame, by YIN. */
#include "features/bands.h"
#include "kernels/kernels.h"
#include "msense/signal.h"
#include "signal/fft_tables.h"

enum { FFT_LENGTH, SHORTEST, LONGEST, THRESHOLD, RATE };
enum { FFT_TABLES };

static msense_yin yin_of(const msense_stage *stage) {
    const msense_setting *setting = stage->setting;
    return (msense_yin){
        msense_fft_plan_over(setting[FFT_LENGTH].count, stage->table[FFT_TABLES].data),
        setting[SHORTEST].count, setting[LONGEST].count, setting[THRESHOLD].real,
        setting[RATE].real};
}

static const char *check(msense_stage *stage) {
    const uint64_t last_lag = (uint64_t)stage->setting[LONGEST].count + 1;
    if (stage->setting[SHORTEST].count == 0 || last_lag >= stage->in[0].width ||
        stage->setting[FFT_LENGTH].count < stage->in[0].width + last_lag ||
        !msense_holds_fft_tables(stage, FFT_TABLES, stage->setting[FFT_LENGTH].count))
        return MSENSE_WRONG_TABLE;
    stage->out.width = 2;
    return NULL;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    const msense_yin yin = yin_of(stage);
    return (msense_needs){.scratch = msense_yin_scratch(&yin) * lanes * sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    return 2 * msense_fft_work(stage->setting[FFT_LENGTH].count) +
           30 * (uint64_t)stage->setting[LONGEST].count;
}

static size_t run(const msense_call *call) {
    const msense_yin yin = yin_of(call->stage);
    call->kernels->yin(&yin, msense_call_rows(call), call->out, call->scratch);
    return call->rows;
}

const msense_stage_kind msense_pitch_stage = {
    .id = MSENSE_PITCH_ID,
    .name = "pitch",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

msense_pitch_config msense_pitch_defaults(void) {
    return (msense_pitch_config){
        .frame_ms = 40, .hop_ms = 10, .low_hz = 60, .high_hz = 500, .threshold = 0.15F};
}

msense_status msense_add_pitch(msense_builder *builder, const msense_pitch_config *config,
                               msense_error *error) {
    msense_spectrum_config frames;
    MSENSE_TRY(msense_frame_audio(builder, config->frame_ms, config->hop_ms, &frames, error));
    const float rate = msense_builder_rate(builder);
    MSENSE_REQUIRE(config->high_hz > config->low_hz && config->high_hz <= rate / 2,
                   "high_hz must be above low_hz and at most half the rate");
    MSENSE_REQUIRE(config->low_hz * (float)frames.length >= 2 * rate,
                   "low_hz: a frame must hold two of its periods");
    MSENSE_REQUIRE(config->threshold > 0 && config->threshold < 1, "threshold must be in (0, 1)");

    const size_t longest = (size_t)-floor(-rate / config->low_hz);
    const size_t fft_length = msense_fast_fft_length(frames.length + longest + 1);
    msense_stage stage = {.kind = &msense_pitch_stage,
                          .setting = {[FFT_LENGTH] = msense_count(fft_length),
                                      [SHORTEST] = msense_count((size_t)(rate / config->high_hz)),
                                      [LONGEST] = msense_count(longest),
                                      [THRESHOLD] = {.real = config->threshold},
                                      [RATE] = {.real = rate}}};
    msense_new_fft_tables(builder, &stage, FFT_TABLES, fft_length);
    MSENSE_TRY(msense_add_frames(builder, frames.length, frames.hop, error));
    return msense_append(builder, stage, error);
}
