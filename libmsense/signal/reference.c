/* Measures every channel against the mean of some of them. */
#include "base/builder.h"
#include "msense/filters.h"

enum { CHANNELS };

static const char *check(msense_stage *stage) {
    const bool valid = stage->table[CHANNELS].size >= 4 &&
                       msense_table_is_below(stage, CHANNELS, stage->in[0].width);
    return valid ? NULL : "it names a channel that does not exist";
}

static uint64_t work(const msense_stage *stage) {
    return stage->in[0].width + stage->table[CHANNELS].size / 2;
}

static size_t run(const msense_call *call) {
    enum { SUMS = 4 }; /* to hide the latency of an add */
    const uint32_t *channels = call->stage->table[CHANNELS].data;
    const size_t count = call->stage->table[CHANNELS].size / 4;
    const size_t width = call->stage->out.width;
    for (size_t row = 0; row < call->rows; row++) {
        const float *restrict in = call->in[0] + row * width;
        float *restrict out = call->out + row * width;
        /* Measuring from one of them keeps an offset that they share from costing digits. */
        const float origin = in[channels[0]];
        float sums[SUMS] = {0};
        size_t i = 0;
        for (; i + SUMS <= count; i += SUMS)
            for (size_t j = 0; j < SUMS; j++)
                sums[j] += in[channels[i + j]] - origin;
        for (; i < count; i++)
            sums[0] += in[channels[i]] - origin;
        const float mean = ((sums[0] + sums[1]) + (sums[2] + sums[3])) / (float)count;
        for (i = 0; i < width; i++)
            out[i] = in[i] - origin - mean;
    }
    return call->rows;
}

const msense_stage_kind msense_reference_stage = {
    .id = MSENSE_REFERENCE_ID,
    .name = "reference",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .work = work,
    .run = run,
};

msense_status msense_add_reference(msense_builder *builder, const int32_t *columns,
                                   size_t column_count, msense_error *error) {
    const size_t count = column_count > 0 ? column_count : msense_builder_width(builder);
    msense_stage stage = {.kind = &msense_reference_stage};
    int32_t *channels = msense_new_table(builder, &stage, CHANNELS, count);
    for (size_t i = 0; channels && i < count; i++)
        channels[i] = column_count > 0 ? columns[i] : (int32_t)i;
    return msense_append(builder, stage, error);
}
