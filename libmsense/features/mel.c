/* Log-mel spectra and MFCC. The one kind of their own is the exact matrix product at the end. */
#include "features/bands.h"
#include "kernels/kernels.h"
#include "msense/signal.h"

enum { MATRIX };

static const char *check(msense_stage *stage) {
    stage->out.width = stage->table[MATRIX].size / 4 / stage->in[0].width;
    return NULL;
}

static uint64_t work(const msense_stage *stage) {
    return stage->table[MATRIX].size / 2;
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const msense_matrix matrix = {stage->table[MATRIX].data, stage->in[0].width, stage->out.width};
    call->kernels->mix(msense_call_rows(call), matrix, call->out);
    return call->rows;
}

const msense_stage_kind msense_mix_stage = {
    .id = MSENSE_MIX_ID,
    .name = "mix",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .work = work,
    .run = run,
};

msense_mel_config msense_mel_defaults(void) {
    return (msense_mel_config){
        .frame_ms = 25, .hop_ms = 10, .bands = 40, .floor_db = -100, .coefficients = 13};
}

/* The bands in decibels, with the frame's energy still after them. */
static msense_status add_decibels(msense_builder *builder, const msense_mel_config *config,
                                  msense_error *error) {
    msense_bands_config front = {
        .spectrum = {.fft_length = config->fft_length, .taper = MSENSE_HANN},
        .layout = {MSENSE_SLANEY_MEL, config->bands, config->low_hz, config->high_hz},
        .gain = 1};
    MSENSE_REQUIRE(fabs(config->floor_db) <= 300, "floor_db must be within 300 of 0");
    MSENSE_TRY(
        msense_frame_audio(builder, config->frame_ms, config->hop_ms, &front.spectrum, error));
    MSENSE_TRY(msense_settle_edges(builder, &front.layout, error));
    if (config->fft_length == 0)
        front.spectrum.fft_length = msense_fast_fft_length(front.spectrum.length);
    MSENSE_TRY(msense_add_bands(builder, front, error));
    return msense_add_log(builder, (float)pow(10, config->floor_db / 10.0), (float)(10 / log(10)),
                          error);
}

msense_status msense_add_log_mel(msense_builder *builder, const msense_mel_config *config,
                                 msense_error *error) {
    MSENSE_TRY(add_decibels(builder, config, error));
    int32_t bands[MSENSE_MAX_BANDS];
    for (size_t band = 0; band < config->bands; band++)
        bands[band] = (int32_t)band;
    MSENSE_TRY(msense_add_select(builder, bands, config->bands, error));
    return msense_add_cepstral_deltas(builder, config->deltas, error);
}

msense_status msense_add_mfcc(msense_builder *builder, const msense_mel_config *config,
                              msense_error *error) {
    MSENSE_TRY(add_decibels(builder, config, error));
    MSENSE_REQUIRE(config->coefficients >= 1 && config->coefficients <= config->bands,
                   "coefficients must be from 1 to bands");
    msense_stage stage = {.kind = &msense_mix_stage};
    float *cosines =
        msense_new_table(builder, &stage, MATRIX, (config->bands + 1) * config->coefficients);
    const double bands = (double)config->bands;
    for (size_t band = 0; cosines && band < config->bands; band++)
        for (size_t n = 0; n < config->coefficients; n++)
            *cosines++ = (float)(sqrt((n == 0 ? 1 : 2) / bands) *
                                 cos(MSENSE_PI * (double)n * ((double)band + 0.5) / bands));
    MSENSE_TRY(msense_append(builder, stage, error));
    return msense_add_cepstral_deltas(builder, config->deltas, error);
}
