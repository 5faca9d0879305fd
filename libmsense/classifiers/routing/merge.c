/* Gives the scores of whichever of two branches ran, in the columns of all classes. */
#include "base/builder.h"
#include "msense/routing.h"

#include <float.h>

enum { ARE_PROBABILITIES }; /* a setting, since a cut does not carry what its values mean */
enum { COLUMNS };

static const char *check(msense_stage *stage) {
    if (!stage->in[0].per_window || !stage->in[1].per_window)
        return "each of its inputs must have one row for each window";
    const size_t width = stage->table[COLUMNS].size / 8;
    if (!msense_table_holds(stage, COLUMNS, 2 * (uint64_t)width))
        return "its columns must come in pairs";
    const int32_t *columns = stage->table[COLUMNS].data;
    for (size_t i = 0; i < 2 * width; i++)
        if (columns[i] < -1 || columns[i] >= (int32_t)stage->in[i % 2].width)
            return "it names a column that does not exist";
    msense_give_one_row(stage, width);
    stage->out.meaning =
        stage->setting[ARE_PROBABILITIES].count ? MSENSE_PROBABILITIES : MSENSE_SCORES;
    return NULL;
}

static size_t run(const msense_call *call) {
    if (call->rows == 0)
        return 0;
    const msense_stage *stage = call->stage;
    const size_t side = call->in[0] ? 0 : 1;
    const int32_t *columns = stage->table[COLUMNS].data;
    const float absent = stage->out.meaning == MSENSE_PROBABILITIES ? 0 : -FLT_MAX;
    for (size_t i = 0; i < stage->out.width; i++) {
        const int32_t column = columns[2 * i + side];
        call->out[i] = column < 0 ? absent : call->in[side][column];
    }
    return 1;
}

const msense_stage_kind msense_merge_stage = {
    .id = MSENSE_MERGE_ID,
    .name = "merge",
    .pace = MSENSE_FLOWING,
    .reads_two = true,
    .reads_either = true,
    .check = check,
    .most_rows = msense_one_row,
    .run = run,
};

msense_status msense_add_merge(msense_builder *builder, size_t other, const int32_t *columns,
                               size_t column_count, msense_error *error) {
    MSENSE_TRY(msense_require_value(builder, "other", other, error));
    const msense_shape *second = msense_value_shape(builder->stages, other, &builder->input);
    const bool probabilities = msense_current_shape(builder)->meaning == MSENSE_PROBABILITIES &&
                               second->meaning == MSENSE_PROBABILITIES;
    msense_stage stage = {.kind = &msense_merge_stage,
                          .input = {0, (uint16_t)other},
                          .setting = {[ARE_PROBABILITIES] = msense_count(probabilities)}};
    msense_copy_table(builder, &stage, COLUMNS, columns, column_count);
    return msense_append(builder, stage, error);
}
