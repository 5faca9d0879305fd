/* Drops quiet blocks of samples, so that nothing after it runs while nothing is heard. */
#include "base/builder.h"
#include "base/history.h"
#include "msense/signal.h"

enum { BLOCK, HOLD, LEAST_VARIANCE };

static const char *check(msense_stage *stage) {
    stage->out.gated = true;
    return msense_width(stage->setting[BLOCK].count) ? NULL : "its block is out of range";
}

static msense_reach reach(const msense_stage *stage) {
    return (msense_reach){.span = stage->setting[BLOCK].count};
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)lanes;
    return msense_history_needs(stage, reach(stage), rows);
}

static uint64_t most_rows(const msense_stage *stage, uint64_t rows) {
    return rows + stage->setting[BLOCK].count - 1;
}

static uint64_t work(const msense_stage *stage) {
    return 4 * (uint64_t)stage->in[0].width;
}

static bool is_loud(const float *block, size_t rows, size_t width, float least_variance) {
    for (size_t channel = 0; channel < width; channel++) {
        /* Measuring from the first sample keeps a large offset from cancelling the variance. */
        float sum = 0;
        float squares = 0;
        for (size_t row = 0; row < rows; row++) {
            const float x = block[row * width + channel] - block[channel];
            sum += x;
            squares += x * x;
        }
        if (!(squares - sum * sum / (float)rows < least_variance * (float)rows))
            return true;
    }
    return false;
}

static size_t run(const msense_call *call) {
    const msense_setting *setting = call->stage->setting;
    const msense_matrix signal = msense_history_extend(call, reach(call->stage));
    uint32_t *blocks_to_keep = &((msense_history *)call->state)->own;
    size_t used = 0;
    size_t kept = 0;
    while (used < signal.rows && (call->last || signal.rows - used >= setting[BLOCK].count)) {
        const float *block = signal.data + used * signal.width;
        const size_t rows = msense_min(setting[BLOCK].count, signal.rows - used);
        if (is_loud(block, rows, signal.width, setting[LEAST_VARIANCE].real))
            *blocks_to_keep = setting[HOLD].count + 1;
        if (*blocks_to_keep > 0) {
            msense_copy(call->out + kept * signal.width, block, rows * signal.width);
            kept += rows;
            --*blocks_to_keep;
        }
        used += rows;
    }
    msense_history_keep(call, signal, used);
    return kept;
}

const msense_stage_kind msense_silence_stage = {
    .id = MSENSE_SILENCE_ID,
    .name = "silence",
    .pace = MSENSE_FLOWING,
    .check = check,
    .needs = needs,
    .most_rows = most_rows,
    .work = work,
    .run = run,
};

msense_silence_config msense_silence_defaults(void) {
    return (msense_silence_config){.threshold_db = -60, .block_ms = 10, .hold_ms = 50};
}

msense_status msense_add_silence_gate(msense_builder *builder, const msense_silence_config *config,
                                      msense_error *error) {
    size_t block;
    MSENSE_TRY(msense_rows_in(builder, "block_ms", config->block_ms, &block, error));
    MSENSE_REQUIRE(block >= 2, "block_ms must span at least 2 samples");
    MSENSE_REQUIRE(config->hold_ms >= 0 && config->hold_ms <= 3.6e6F,
                   "hold_ms must be from 0 to an hour");
    MSENSE_REQUIRE(fabs(config->threshold_db) <= 300, "threshold_db must be within 300 of 0");
    builder->audio = true;
    const msense_stage stage = {
        .kind = &msense_silence_stage,
        .setting = {[BLOCK] = msense_count(block),
                    [HOLD] =
                        msense_count((uint64_t)floor(config->hold_ms / config->block_ms + 0.5)),
                    [LEAST_VARIANCE] = {.real = (float)pow(10, config->threshold_db / 10.0)}}};
    return msense_append(builder, stage, error);
}
