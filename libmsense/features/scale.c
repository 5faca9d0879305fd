/* Shifts and scales each column. */
#include "features/scale.h"

#include "base/builder.h"
#include "kernels/kernels.h"
#include "msense/features.h"

static const char *check(msense_stage *stage) {
    const uint32_t period = stage->table[MSENSE_OFFSETS].size / 4;
    const bool fits = period > 0 && stage->in[0].width % period == 0 &&
                      msense_table_holds(stage, MSENSE_GAINS, period);
    return fits ? NULL : MSENSE_WRONG_TABLE;
}

static uint64_t work(const msense_stage *stage) {
    return 2 * (uint64_t)stage->in[0].width;
}

static size_t run(const msense_call *call) {
    const msense_table *table = call->stage->table;
    call->kernels->scale(msense_call_as(call, table[MSENSE_OFFSETS].size / 4),
                         table[MSENSE_OFFSETS].data, table[MSENSE_GAINS].data, call->out);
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
    const size_t width = offsets.width;
    MSENSE_TRY(msense_require_matrix("offsets", offsets, 1, width, error));
    MSENSE_TRY(msense_require_matrix("gains", gains, 1, width, error));
    msense_stage stage = {.kind = &msense_scale_stage};
    msense_copy_table(builder, &stage, MSENSE_OFFSETS, offsets.data, width);
    msense_copy_table(builder, &stage, MSENSE_GAINS, gains.data, width);
    return msense_append(builder, stage, error);
}
