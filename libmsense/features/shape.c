/* Six numbers for the shape of a power spectrum. */
#include "features/of_spectra.h"
#include "kernels/kernels.h"

enum { BINS, BIN_HZ };

static const char *check(msense_stage *stage) {
    const uint32_t bins = stage->setting[BINS].count;
    if (bins < 2 || stage->in[0].width % bins != 0)
        return "its input is not a whole number of spectra";
    stage->out.width = stage->in[0].width / bins * MSENSE_SHAPE_FEATURES;
    return NULL;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    const uint64_t vectors = stage->setting[BINS].count + MSENSE_SHAPE_FEATURES;
    return (msense_needs){.scratch = vectors * lanes * sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    return 42 * (uint64_t)stage->in[0].width;
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const size_t bins = stage->setting[BINS].count;
    const msense_runs spectra = {call->in[0], call->rows, bins, bins, stage->in[0].width / bins};
    call->kernels->spectral_shape(spectra, stage->setting[BIN_HZ].real, call->out, call->scratch);
    return call->rows;
}

const msense_stage_kind msense_shape_stage = {
    .id = MSENSE_SHAPE_ID,
    .name = "shape",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

msense_status msense_add_shape(msense_builder *builder, msense_bins bins, msense_error *error) {
    const msense_stage stage = {
        .kind = &msense_shape_stage,
        .setting = {[BINS] = msense_count(bins.count), [BIN_HZ] = {.real = (float)bins.hz}}};
    return msense_append(builder, stage, error);
}

msense_status msense_add_spectral_shape(msense_builder *builder,
                                        const msense_spectrum_config *config, msense_error *error) {
    const msense_bins bins = msense_bins_of(builder, config);
    MSENSE_REQUIRE(bins.hz > 0, "a spectral shape needs samples with a rate");
    MSENSE_TRY(msense_add_stft(builder, config, true, error));
    return msense_add_shape(builder, bins, error);
}
