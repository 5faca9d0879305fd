#include "features/bands.h"

#include "kernels/kernels.h"
#include "msense/features.h"
#include "msense/signal.h"
#include "signal/fft_tables.h"
#include "signal/taper.h"

enum { FFT_LENGTH, BANDS, REMOVE_MEAN, PREEMPHASIS, GAIN };
enum { TAPER, FFT_TABLES, SPANS, WEIGHTS };

static msense_filterbank bank_of(const msense_stage *stage) {
    return (msense_filterbank){.fft = msense_fft_plan_over(stage->setting[FFT_LENGTH].count,
                                                           stage->table[FFT_TABLES].data),
                               .window = stage->table[TAPER].data,
                               .remove_mean = stage->setting[REMOVE_MEAN].count != 0,
                               .preemphasis = stage->setting[PREEMPHASIS].real,
                               .gain = stage->setting[GAIN].real,
                               .bands = stage->setting[BANDS].count,
                               .spans = stage->table[SPANS].data,
                               .weights = stage->table[WEIGHTS].data};
}

static const char *check(msense_stage *stage) {
    const uint32_t length = stage->setting[FFT_LENGTH].count;
    const uint64_t bands = stage->setting[BANDS].count;
    if (length < stage->in[0].width || !msense_holds_fft_tables(stage, FFT_TABLES, length) ||
        !msense_table_holds(stage, TAPER, stage->in[0].width) ||
        !msense_table_holds(stage, SPANS, 2 * bands))
        return MSENSE_WRONG_TABLE;
    const uint32_t *spans = stage->table[SPANS].data;
    uint64_t weights = 0;
    for (size_t band = 0; band < bands; band++) {
        if ((uint64_t)spans[2 * band] + spans[2 * band + 1] > length / 2 + 1)
            return "a band lies beyond the spectrum";
        weights += spans[2 * band + 1];
    }
    stage->out.width = msense_width(bands + 1);
    return msense_table_holds(stage, WEIGHTS, weights) ? NULL : MSENSE_WRONG_TABLE;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    const msense_filterbank bank = bank_of(stage);
    return (msense_needs){.scratch = msense_bands_scratch(&bank) * lanes * sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    const uint32_t length = stage->setting[FFT_LENGTH].count;
    const uint64_t passes = 32 - (unsigned)__builtin_clz(length);
    return 7 * (uint64_t)stage->in[0].width + 2 * passes * length + stage->table[WEIGHTS].size / 2;
}

static size_t run(const msense_call *call) {
    const msense_filterbank bank = bank_of(call->stage);
    call->kernels->bands(&bank, msense_call_rows(call), call->out, call->scratch);
    return call->rows;
}

const msense_stage_kind msense_bands_stage = {
    .id = MSENSE_BANDS_ID,
    .name = "bands",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

static double mel_of(double hz) {
    return 1127 * log(1 + hz / 700);
}

/* Triangles that are evenly spaced and straight-sided in mels. */
static msense_status fill_triangles(msense_builder *builder, msense_stage *stage, double low_hz,
                                    double high_hz, double rate, double *centres_hz,
                                    msense_error *error) {
    const size_t bands = stage->setting[BANDS].count;
    const size_t length = stage->setting[FFT_LENGTH].count;
    uint32_t *spans = msense_new_table(builder, stage, SPANS, 2 * bands);
    float *weights = msense_new_table(builder, stage, WEIGHTS, length + 2); /* 2 for each bin */
    if (!weights)
        return msense_out_of_memory(error);

    const double spacing = (mel_of(high_hz) - mel_of(low_hz)) / (double)(bands + 1);
    size_t count = 0;
    for (size_t band = 0; band < bands; band++) {
        const double centre = mel_of(low_hz) + spacing * (double)(band + 1);
        centres_hz[band] = 700 * (exp(centre / 1127) - 1);
        for (size_t bin = 0; bin <= length / 2; bin++) {
            const double mel = mel_of((double)bin * rate / (double)length);
            const double weight = 1 - fabs(mel - centre) / spacing;
            if (weight < 1e-9)
                continue;
            if (spans[2 * band + 1]++ == 0)
                spans[2 * band] = (uint32_t)bin;
            weights[count++] = (float)weight;
        }
        MSENSE_REQUIRE(spans[2 * band + 1] > 0,
                       "bands: band %zu is narrower than a bin; use fewer bands or longer frames",
                       band);
    }
    stage->table[WEIGHTS].size = (uint32_t)(count * sizeof *weights);
    return MSENSE_OK;
}

msense_status msense_add_bands(msense_builder *builder, const msense_bands_config *config,
                               double *centres_hz, msense_error *error) {
    size_t frame;
    size_t hop;
    MSENSE_TRY(msense_rows_in(builder, "frame_ms", config->frame_ms, &frame, error));
    MSENSE_TRY(msense_rows_in(builder, "hop_ms", config->hop_ms, &hop, error));
    const double rate = msense_builder_rate(builder);
    const double high_hz = config->high_hz == 0 ? rate / 2 : config->high_hz;
    MSENSE_REQUIRE(msense_builder_width(builder) == 1, "audio must have 1 channel, not %zu",
                   msense_builder_width(builder));
    MSENSE_REQUIRE(frame >= 2 && frame <= 65536, "frame_ms must span from 2 to 65536 samples");
    MSENSE_REQUIRE(config->bands >= 1 && config->bands <= MSENSE_MAX_BANDS,
                   "bands must be from 1 to %zu", (size_t)MSENSE_MAX_BANDS);
    MSENSE_REQUIRE(high_hz > 0 && high_hz <= rate / 2, "high_hz must be at most half the rate");
    MSENSE_REQUIRE(config->low_hz >= 0 && config->low_hz < high_hz,
                   "low_hz must be from 0 to below high_hz");
    MSENSE_REQUIRE(config->preemphasis >= 0 && config->preemphasis <= 1,
                   "preemphasis must be from 0 to 1");

    size_t length = 2;
    while (length < frame)
        length *= 2;
    msense_stage stage = {.kind = &msense_bands_stage,
                          .setting = {[FFT_LENGTH] = msense_count(length),
                                      [BANDS] = msense_count(config->bands),
                                      [REMOVE_MEAN] = msense_count(true),
                                      [PREEMPHASIS] = {.real = config->preemphasis},
                                      [GAIN] = {.real = 32768.F * 32768.F}}};
    float *taper = msense_new_table(builder, &stage, TAPER, frame);
    if (taper)
        msense_fill_povey(taper, frame);
    msense_new_fft_tables(builder, &stage, FFT_TABLES, length);
    MSENSE_TRY(fill_triangles(builder, &stage, config->low_hz, high_hz, rate, centres_hz, error));
    msense_expect_audio(builder);
    MSENSE_TRY(msense_add_frames(builder, frame, hop, error));
    return msense_append(builder, stage, error);
}
