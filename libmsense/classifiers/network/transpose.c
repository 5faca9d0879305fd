/* Transposes the matrix in each row. */
#include "classifiers/network/layers.h"

static const char *check(msense_stage *stage) {
    const uint32_t rows = stage->setting[MSENSE_MATRIX_ROWS].count;
    return rows > 0 && stage->in[0].width % rows == 0 ? NULL : "its rows do not divide its input";
}

static size_t run(const msense_call *call) {
    const size_t width = call->stage->out.width;
    const size_t rows = call->stage->setting[MSENSE_MATRIX_ROWS].count;
    for (size_t at = 0; at < call->rows * width; at += width)
        call->kernels->transpose((msense_matrix){call->in[0] + at, rows, width / rows},
                                 call->out + at);
    return call->rows;
}

const msense_stage_kind msense_transpose_stage = {
    .id = MSENSE_TRANSPOSE_ID,
    .name = "transpose",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .run = run,
};

msense_status msense_add_transpose(msense_builder *builder, size_t rows, msense_error *error) {
    const msense_stage stage = {.kind = &msense_transpose_stage,
                                .setting = {[MSENSE_MATRIX_ROWS] = msense_count(rows)}};
    return msense_append(builder, stage, error);
}
