#include "features/bands.h"

#include "msense/signal.h"
#include "signal/spectrum.h"
#include "signal/taper.h"

enum { PREEMPHASIS = MSENSE_SPECTRUM_SETTINGS, GAIN, ADDED_POWER };
enum { SPANS = MSENSE_SPECTRUM_TABLES, WEIGHTS };

static msense_filterbank bank_of(const msense_stage *stage) {
    return (msense_filterbank){.spectrum = msense_spectrum_of(stage),
                               .preemphasis = stage->setting[PREEMPHASIS].real,
                               .gain = stage->setting[GAIN].real,
                               .added_power = stage->setting[ADDED_POWER].real,
                               .bands = stage->table[SPANS].size / 8,
                               .spans = stage->table[SPANS].data,
                               .weights = stage->table[WEIGHTS].data};
}

static const char *check(msense_stage *stage) {
    if (!msense_holds_spectrum(stage) || msense_taper_length(stage) != stage->in[0].width)
        return MSENSE_WRONG_TABLE;
    const msense_filterbank bank = bank_of(stage);
    uint64_t weights = 0;
    for (size_t band = 0; band < bank.bands; band++) {
        if ((uint64_t)bank.spans[2 * band] + bank.spans[2 * band + 1] > msense_bin_count(stage))
            return "a band lies beyond the spectrum";
        weights += bank.spans[2 * band + 1];
    }
    stage->out.width = msense_width(bank.bands + 1);
    return msense_table_holds(stage, WEIGHTS, weights) ? NULL : MSENSE_WRONG_TABLE;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    const msense_filterbank bank = bank_of(stage);
    return (msense_needs){.scratch = msense_bands_scratch(&bank) * lanes * sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    return msense_spectrum_work(stage) + 3 * (uint64_t)stage->in[0].width +
           stage->table[WEIGHTS].size / 2;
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

msense_status msense_frame_audio(msense_builder *builder, float frame_ms, float hop_ms,
                                 msense_spectrum_config *config, msense_error *error) {
    MSENSE_TRY(msense_rows_in(builder, "frame_ms", frame_ms, &config->length, error));
    MSENSE_TRY(msense_rows_in(builder, "hop_ms", hop_ms, &config->hop, error));
    MSENSE_REQUIRE(config->length >= 2 && config->length <= 65536,
                   "frame_ms must span from 2 to 65536 samples");
    MSENSE_REQUIRE(msense_builder_width(builder) == 1, "audio must have 1 channel, not %zu",
                   msense_builder_width(builder));
    builder->audio = true;
    return MSENSE_OK;
}

msense_status msense_settle_edges(const msense_builder *builder, msense_band_layout *layout,
                                  msense_error *error) {
    const double nyquist = msense_builder_rate(builder) / 2;
    layout->high_hz = layout->high_hz == 0 ? nyquist : layout->high_hz;
    MSENSE_REQUIRE(layout->high_hz > 0 && layout->high_hz <= nyquist,
                   "high_hz must be at most half the rate");
    MSENSE_REQUIRE(layout->low_hz >= 0 && layout->low_hz < layout->high_hz,
                   "low_hz must be from 0 to below high_hz");
    return MSENSE_OK;
}

static msense_status fill_weights(msense_builder *builder, msense_stage *stage,
                                  const msense_band_layout *layout, msense_error *error) {
    const size_t bins = msense_bin_count(stage);
    const double bin_hz =
        (double)msense_builder_rate(builder) / stage->setting[MSENSE_FFT_LENGTH].count;
    const uint64_t bands_per_bin = layout->scale == MSENSE_BARK ? layout->bands : 2;
    uint32_t *spans = msense_new_table(builder, stage, SPANS, 2 * layout->bands);
    float *weights = msense_new_table(builder, stage, WEIGHTS, bands_per_bin * bins);
    if (!weights)
        return msense_out_of_memory(error);

    size_t count = 0;
    for (size_t band = 0; band < layout->bands; band++, spans += 2) {
        const msense_band_shape shape = msense_band_at(layout, band);
        for (size_t bin = 0; bin < bins; bin++) {
            const double weight = msense_band_weight(&shape, (double)bin * bin_hz);
            if (weight == 0)
                continue;
            if (spans[1]++ == 0)
                spans[0] = (uint32_t)bin;
            weights[count++] = (float)weight;
        }
        MSENSE_REQUIRE(spans[1] > 0,
                       "bands: band %zu is narrower than a bin; use fewer bands or longer frames",
                       band);
    }
    stage->table[WEIGHTS].size = (uint32_t)(count * sizeof *weights);
    return MSENSE_OK;
}

msense_status msense_add_bands(msense_builder *builder, msense_bands_config config,
                               msense_error *error) {
    MSENSE_REQUIRE(config.layout.bands >= 1 && config.layout.bands <= MSENSE_MAX_BANDS,
                   "bands must be from 1 to %zu", (size_t)MSENSE_MAX_BANDS);
    MSENSE_REQUIRE(config.preemphasis >= 0 && config.preemphasis <= 1,
                   "preemphasis must be from 0 to 1");
    msense_stage stage = {.kind = &msense_bands_stage,
                          .setting = {[PREEMPHASIS] = {.real = config.preemphasis},
                                      [GAIN] = {.real = config.gain},
                                      [ADDED_POWER] = {.real = config.added_power}}};
    float *taper;
    MSENSE_TRY(msense_set_spectrum(builder, &stage, &config.spectrum, &taper, error));
    const size_t length = config.spectrum.length;
    const size_t margin = config.ends == MSENSE_INNER;
    for (size_t n = 0; config.ends != MSENSE_PERIODIC && n < length; n++)
        taper[n] =
            (float)msense_taper_at(config.spectrum.taper, n + margin, length - 1 + 2 * margin);
    MSENSE_TRY(fill_weights(builder, &stage, &config.layout, error));
    MSENSE_TRY(msense_add_frames(builder, length, config.spectrum.hop, error));
    return msense_append(builder, stage, error);
}
