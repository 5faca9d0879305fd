/* Measures every channel against the mean of some of them. */
#include "base/builder.h"
#include "kernels/kernels.h"
#include "msense/filters.h"

enum { ORIGIN };
enum { WEIGHTS };

static const char *check(msense_stage *stage) {
    const bool valid = msense_table_holds(stage, WEIGHTS, stage->in[0].width) &&
                       stage->setting[ORIGIN].count < stage->in[0].width;
    return valid ? NULL : MSENSE_WRONG_TABLE;
}

static uint64_t work(const msense_stage *stage) {
    return 5 * (uint64_t)stage->in[0].width;
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    call->kernels->reference(msense_call_rows(call), stage->table[WEIGHTS].data,
                             stage->setting[ORIGIN].count, call->out);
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
    const size_t width = msense_builder_width(builder);
    const size_t count = column_count > 0 ? column_count : width;
    msense_stage stage = {.kind = &msense_reference_stage};
    float *weights = msense_new_table(builder, &stage, WEIGHTS, width);
    for (size_t i = 0; weights && i < count; i++) {
        const size_t channel = column_count > 0 ? (size_t)columns[i] : i;
        MSENSE_REQUIRE(channel < width, "the reference names a channel that does not exist");
        weights[channel] += 1 / (float)count;
        stage.setting[ORIGIN] = msense_count(channel);
    }
    return msense_append(builder, stage, error);
}
