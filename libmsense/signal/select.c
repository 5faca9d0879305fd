/* Picks columns. */
#include "signal/select.h"

#include "base/builder.h"
#include "msense/signal.h"

static const char *check(msense_stage *stage) {
    stage->out.width = stage->table[MSENSE_COLUMNS].size / 4;
    const int32_t *columns = stage->table[MSENSE_COLUMNS].data;
    for (size_t i = 0; i < stage->out.width; i++)
        if (columns[i] < -1 || columns[i] >= (int32_t)stage->in[0].width)
            return "it names a column that does not exist";
    return NULL;
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const int32_t *columns = stage->table[MSENSE_COLUMNS].data;
    float *out = call->out;
    for (size_t row = 0; row < call->rows; row++)
        for (size_t i = 0; i < stage->out.width; i++)
            *out++ = columns[i] < 0 ? 0 : (call->in[0] + row * stage->in[0].width)[columns[i]];
    return call->rows;
}

const msense_stage_kind msense_select_stage = {
    .id = MSENSE_SELECT_ID,
    .name = "select",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .run = run,
};

msense_status msense_add_select(msense_builder *builder, const int32_t *columns,
                                size_t column_count, msense_error *error) {
    msense_stage stage = {.kind = &msense_select_stage};
    msense_copy_table(builder, &stage, MSENSE_COLUMNS, columns, column_count);
    return msense_append(builder, stage, error);
}
