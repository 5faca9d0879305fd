/* Shifts and scales each column. */
#include "base/builder.h"
#include "kernels/kernels.h"
#include "msense/features.h"

enum { OFFSETS, GAINS };

static const char *check(msense_stage *stage) {
    const bool fits = msense_table_holds(stage, OFFSETS, stage->in[0].width) &&
                      msense_table_holds(stage, GAINS, stage->in[0].width);
    return fits ? NULL : MSENSE_WRONG_TABLE;
}

static uint64_t work(const msense_stage *stage) {
    return 2 * (uint64_t)stage->in[0].width;
}

static size_t run(const msense_call *call) {
    const msense_table *table = call->stage->table;
    call->kernels->scale(msense_call_rows(call), table[OFFSETS].data, table[GAINS].data, call->out);
    return call->rows;
}

const msense_stage_kind msense_scale_stage = {
    .id = MSENSE_SCALE_ID,
    .name = "scale",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .work = work,
    .run = run,
};

msense_status msense_add_scale(msense_builder *builder, msense_matrix offsets, msense_matrix gains,
                               msense_error *error) {
    const size_t width = msense_builder_width(builder);
    MSENSE_TRY(msense_require_matrix("offsets", offsets, 1, width, error));
    MSENSE_TRY(msense_require_matrix("gains", gains, 1, width, error));
    msense_stage stage = {.kind = &msense_scale_stage};
    msense_copy_table(builder, &stage, OFFSETS, offsets.data, width);
    msense_copy_table(builder, &stage, GAINS, gains.data, width);
    return msense_append(builder, stage, error);
}
