/* Sums the bins of a power spectrum into bands. */
#include "features/of_spectra.h"
#include "kernels/kernels.h"

enum { BINS, BIN_HZ, RELATIVE };
enum { EDGES }; /* per band: its first bin, and the one after its last */

static const char *check(msense_stage *stage) {
    const uint32_t bins = stage->setting[BINS].count;
    if (bins == 0 || stage->in[0].width % bins != 0 ||
        !msense_table_is_below(stage, EDGES, bins + 1))
        return MSENSE_WRONG_TABLE;
    stage->out.width =
        msense_width((uint64_t)(stage->table[EDGES].size / 8) * (stage->in[0].width / bins));
    return NULL;
}

static uint64_t work(const msense_stage *stage) {
    return stage->in[0].width;
}

static void make_relative(float *powers, size_t count, size_t channels) {
    for (size_t channel = 0; channel < channels; channel++) {
        float total = 0;
        for (size_t i = channel; i < count; i += channels)
            total += powers[i];
        for (size_t i = channel; total > 0 && i < count; i += channels)
            powers[i] /= total;
    }
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const size_t channels = stage->in[0].width / stage->setting[BINS].count;
    const float bin_hz = stage->setting[BIN_HZ].real;
    for (size_t row = 0; row < call->rows; row++) {
        const float *spectrum = call->in[0] + row * stage->in[0].width;
        float *powers = call->out + row * stage->out.width;
        const uint32_t *edges = stage->table[EDGES].data;
        for (size_t first = 0; first < stage->out.width; first += channels, edges += 2)
            call->kernels->sum_rows((msense_matrix){spectrum + edges[0] * channels,
                                                    edges[1] > edges[0] ? edges[1] - edges[0] : 0,
                                                    channels},
                                    bin_hz, powers + first);
        if (stage->setting[RELATIVE].count)
            make_relative(powers, stage->out.width, channels);
    }
    return call->rows;
}

const msense_stage_kind msense_band_power_stage = {
    .id = MSENSE_BAND_POWER_ID,
    .name = "band-power",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .work = work,
    .run = run,
};

msense_status msense_add_band_sums(msense_builder *builder, msense_bins bins, msense_matrix bands,
                                   bool relative, msense_error *error) {
    MSENSE_TRY(msense_require_matrix("bands", bands, msense_max(bands.rows, 1), 2, error));
    msense_stage stage = {.kind = &msense_band_power_stage,
                          .setting = {[BINS] = msense_count(bins.count),
                                      [BIN_HZ] = {.real = (float)bins.hz},
                                      [RELATIVE] = msense_count(relative)}};
    uint32_t *edges = msense_new_table(builder, &stage, EDGES, 2 * (uint64_t)bands.rows);
    for (size_t i = 0; edges && i < 2 * bands.rows; i++) {
        /* The nudge keeps a bin that lies on an edge from being lost to rounding. */
        const double edge = -floor(-bands.data[i] / bins.hz * (1 - 1e-6));
        MSENSE_REQUIRE(edge >= 0 && edge <= (double)bins.count,
                       "bands: band %zu must lie between 0 and half the rate", i / 2);
        edges[i] = (uint32_t)edge;
        MSENSE_REQUIRE(i % 2 == 0 || edges[i] > edges[i - 1],
                       "bands: band %zu holds no bin; widen it, or lengthen the segments", i / 2);
    }
    return msense_append(builder, stage, error);
}

msense_status msense_add_band_power(msense_builder *builder, const msense_spectrum_config *config,
                                    msense_matrix bands, bool relative, msense_error *error) {
    const msense_bins bins = msense_bins_of(builder, config);
    MSENSE_TRY(msense_add_welch(builder, config, error));
    return msense_add_band_sums(builder, bins, bands, relative, error);
}
