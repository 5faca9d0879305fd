/* The feature sets for motion sensors, and the one kind of stage that only they use. */
#include "features/of_spectra.h"
#include "kernels/kernels.h"
#include "msense/signal.h"

/* Each three columns are a vector. Rows gain the vectors' lengths, or become their directions. */
enum { DIRECTIONS };

static const char *check(msense_stage *stage) {
    stage->out.width += stage->setting[DIRECTIONS].count ? 0 : stage->in[0].width / 3;
    return stage->in[0].width % 3 == 0 ? NULL : "its columns must come in threes";
}

static uint64_t work(const msense_stage *stage) {
    return 3 * (uint64_t)stage->in[0].width;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)lanes;
    return (msense_needs){.scratch = rows * (stage->in[0].width / 3) * sizeof(float)};
}

static size_t run(const msense_call *call) {
    const size_t vectors = call->stage->in[0].width / 3;
    const size_t rows = call->rows;
    const float *restrict in = call->in[0];
    float *lengths = call->scratch;
    float *restrict out = call->out;
    call->kernels->measure(in, rows * vectors, lengths);
    if (call->stage->setting[DIRECTIONS].count) {
        for (size_t i = 0; i < 3 * rows * vectors; i++)
            out[i] = in[i] * (lengths[i / 3] > 0 ? 1 / lengths[i / 3] : 1);
        return rows;
    }
    for (size_t v = 0; v < vectors; v++)
        for (size_t i = v; i < rows * vectors; i += vectors) {
            float *row = out + 4 * (i - v);
            for (size_t axis = 0; axis < 3; axis++)
                row[3 * v + axis] = in[3 * i + axis];
            row[3 * vectors + v] = lengths[i];
        }
    return rows;
}

const msense_stage_kind msense_vectors_stage = {
    .id = MSENSE_VECTORS_ID,
    .name = "vectors",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

static msense_status add_vectors(msense_builder *builder, bool directions, msense_error *error) {
    const msense_stage stage = {.kind = &msense_vectors_stage,
                                .setting = {msense_count(directions)}};
    return msense_append(builder, stage, error);
}

/* Puts the current value after the features so far, and goes back to `next` for the next ones. */
static msense_status join(msense_builder *builder, size_t *features, size_t next,
                          msense_error *error) {
    const size_t newest = msense_builder_value(builder);
    MSENSE_TRY(msense_builder_select(builder, *features, error));
    MSENSE_TRY(msense_add_join(builder, newest, error));
    *features = msense_builder_value(builder);
    return msense_builder_select(builder, next, error);
}

/* The direction of each sensor's mean, which for an accelerometer is that of gravity. */
static msense_status add_tilt(msense_builder *builder, msense_error *error) {
    MSENSE_TRY(msense_add_statistics(builder, MSENSE_MEAN, NULL, 0, error));
    return add_vectors(builder, true, error);
}

static msense_status add_time_features(msense_builder *builder, msense_error *error) {
    static const double seconds[] = {0.125, 0.25, 0.5, 1};
    enum { LAGS = sizeof seconds / sizeof *seconds };
    int32_t lags[LAGS];
    for (size_t i = 0; i < LAGS; i++)
        lags[i] = (int32_t)floor(seconds[i] * msense_builder_rate(builder) + 0.5);
    const uint32_t statistics = MSENSE_ALL_STATISTICS & ~(MSENSE_VARIANCE | MSENSE_MEAN_DEVIATION);
    return msense_add_statistics(builder, statistics, lags, LAGS, error);
}

/* Log powers in bands about an octave wide, as far as the rate allows, then spectral shape. */
static msense_status add_spectral_features(msense_builder *builder, size_t *features,
                                           msense_error *error) {
    static const float edges_hz[] = {0.25F, 0.75F, 1.5F, 3, 6, 12, 24};
    enum { MOST_BANDS = sizeof edges_hz / sizeof *edges_hz - 1 };
    const float rate = msense_builder_rate(builder);
    const size_t length = (size_t)(rate + 0.5F); /* a second, so that windows may be that short */
    const msense_spectrum_config config = {
        .length = length, .fft_length = msense_fast_fft_length(2 * length), .remove_mean = true};
    const msense_bins bins = msense_bins_of(builder, &config);
    float bands[MOST_BANDS][2];
    size_t count = 0;
    for (; count < MOST_BANDS && edges_hz[count] < rate / 2 - 0.5F; count++) {
        bands[count][0] = edges_hz[count];
        bands[count][1] = edges_hz[count + 1] < rate / 2 ? edges_hz[count + 1] : rate / 2;
    }
    MSENSE_TRY(msense_add_welch(builder, &config, error));
    const size_t spectrum = msense_builder_value(builder);
    MSENSE_TRY(
        msense_add_band_sums(builder, bins, (msense_matrix){bands[0], count, 2}, false, error));
    MSENSE_TRY(msense_add_log(builder, 1e-12F, 1, error));
    MSENSE_TRY(join(builder, features, spectrum, error));
    MSENSE_TRY(msense_add_shape(builder, bins, error));
    return join(builder, features, 0, error);
}

msense_status msense_add_motion(msense_builder *builder, msense_motion_set set,
                                msense_error *error) {
    const bool rich = set == MSENSE_MOTION_RICH;
    const size_t axes = msense_builder_value(builder);
    const size_t width = msense_builder_width(builder);
    const bool has_vectors = rich && width % 3 == 0;
    MSENSE_REQUIRE(rich || set == MSENSE_MOTION_BASIC, "features is unknown");
    MSENSE_REQUIRE(!rich || msense_builder_rate(builder) >= 4, "rate must be at least 4 Hz");

    if (has_vectors)
        MSENSE_TRY(add_vectors(builder, false, error));
    const size_t signals = msense_builder_value(builder);
    MSENSE_TRY(rich ? add_time_features(builder, error) : msense_add_summary(builder, error));
    size_t features = msense_builder_value(builder);
    MSENSE_TRY(msense_builder_select(builder, signals, error));
    if (rich)
        MSENSE_TRY(add_spectral_features(builder, &features, error));
    MSENSE_TRY(msense_builder_select(builder, axes, error));
    if (has_vectors) {
        MSENSE_TRY(add_tilt(builder, error));
        MSENSE_TRY(join(builder, &features, axes, error));
    }
    if (width > 1) {
        MSENSE_TRY(msense_add_correlation(builder, error));
        MSENSE_TRY(join(builder, &features, axes, error));
    }
    return msense_builder_select(builder, features, error);
}
