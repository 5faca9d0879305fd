/* The features that show artefacts in EEG, and the one kind of stage that only they use. */
#include "msense/artefacts.h"

#include "base/builder.h"
#include "msense/features.h"
#include "msense/filters.h"
#include "msense/signal.h"

/* A row that lists one feature of all channels, then the next, becomes a row for each channel. */
enum { CHANNELS };

static const char *check(msense_stage *stage) {
    const uint32_t channels = stage->setting[CHANNELS].count;
    if (!stage->in[0].per_window || channels == 0 || stage->in[0].width % channels != 0)
        return "it needs one row for each window, with as many columns for every channel";
    stage->out.width /= channels;
    stage->out.per_window = false;
    return NULL;
}

static uint64_t most_rows(const msense_stage *stage, uint64_t rows) {
    return rows * stage->setting[CHANNELS].count;
}

static size_t run(const msense_call *call) {
    const size_t channels = call->stage->setting[CHANNELS].count;
    const size_t features = call->stage->out.width;
    float *out = call->out;
    for (size_t row = 0; row < call->rows; row++)
        for (size_t channel = 0; channel < channels; channel++)
            for (size_t i = 0; i < features; i++)
                *out++ = call->in[0][(row * features + i) * channels + channel];
    return call->rows * channels;
}

const msense_stage_kind msense_channels_stage = {
    .id = MSENSE_CHANNELS_ID,
    .name = "channels",
    .pace = MSENSE_FLOWING,
    .check = check,
    .most_rows = most_rows,
    .run = run,
};

/* Each channel's deviation, skewness and kurtosis, band by band. */
static msense_status add_band_statistics(msense_builder *builder, msense_error *error) {
    static const msense_band bands[] = {{1, 8, false}, {8, 20, false}, {20, 40, false}};
    const size_t signal = msense_builder_value(builder);
    size_t so_far = 0;
    for (size_t i = 0; i < sizeof bands / sizeof *bands; i++) {
        MSENSE_TRY(msense_builder_select(builder, signal, error));
        MSENSE_TRY(msense_add_butterworth(builder, &bands[i], 2, MSENSE_STEADY, error));
        MSENSE_TRY(msense_add_statistics(builder, MSENSE_STD | MSENSE_SKEWNESS | MSENSE_KURTOSIS,
                                         NULL, 0, error));
        if (i > 0)
            MSENSE_TRY(msense_add_join(builder, so_far, error));
        so_far = msense_builder_value(builder);
    }
    return MSENSE_OK;
}

msense_status msense_add_artefact_features(msense_builder *builder, msense_error *error) {
    static const int32_t levels[] = {0, 3, 6};
    static const int32_t shapes[] = {1, 2, 4, 5, 7, 8};
    /* The least level is left out, so that a dead electrode changes little. */
    const uint32_t upper = MSENSE_MEDIAN | MSENSE_MAX | MSENSE_UPPER_QUARTILE;
    MSENSE_REQUIRE(msense_builder_rate(builder) >= 100, "rate must be at least 100 Hz");
    const msense_stage by_channel = {
        .kind = &msense_channels_stage,
        .setting = {[CHANNELS] = msense_count(msense_builder_width(builder))}};
    MSENSE_TRY(add_band_statistics(builder, error));
    MSENSE_TRY(msense_append(builder, by_channel, error));
    const size_t channels = msense_builder_value(builder);

    MSENSE_TRY(msense_add_select(builder, shapes, sizeof shapes / sizeof *shapes, error));
    MSENSE_TRY(msense_add_statistics(builder, upper | MSENSE_MIN, NULL, 0, error));
    const size_t of_shapes = msense_builder_value(builder);

    MSENSE_TRY(msense_builder_select(builder, channels, error));
    MSENSE_TRY(msense_add_select(builder, levels, sizeof levels / sizeof *levels, error));
    MSENSE_TRY(msense_add_log(builder, 1e-15F, 1, error)); /* far below EEG in volts */
    MSENSE_TRY(msense_add_statistics(builder, upper, NULL, 0, error));
    MSENSE_TRY(msense_add_reference(builder, NULL, 0, error));
    return msense_add_join(builder, of_shapes, error);
}
