/* A fully connected layer. */
#include "classifiers/network/layers.h"

static const char *check(msense_stage *stage) {
    const uint32_t units = stage->setting[MSENSE_FILTERS].count;
    if (!msense_table_holds(stage, MSENSE_WEIGHTS, msense_padded(stage->in[0].width, units)) ||
        !msense_table_holds(stage, MSENSE_BIAS, units))
        return MSENSE_WRONG_TABLE;
    stage->out.width = units;
    return msense_check_activation(stage);
}

static uint64_t work(const msense_stage *stage) {
    return 2 * (uint64_t)stage->in[0].width * stage->out.width;
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const size_t inputs = stage->in[0].width;
    const size_t units = stage->out.width;
    const bool rectify = msense_activation_of(stage) == MSENSE_RELU;
    call->kernels->multiply(
        &(msense_product){.rows = call->rows,
                          .depth = inputs,
                          .columns = units,
                          .left = msense_by_rows(call->in[0], inputs),
                          .right = msense_panels(stage->table[MSENSE_WEIGHTS].data, inputs, units),
                          .bias = stage->table[MSENSE_BIAS].data,
                          .out = call->out,
                          .out_stride = units,
                          .rectify = rectify});
    return rectify ? call->rows : msense_activate_rows(call);
}

const msense_stage_kind msense_dense_stage = {
    .id = MSENSE_DENSE_ID,
    .name = "dense",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .work = work,
    .run = run,
};

msense_status msense_add_dense(msense_builder *builder, msense_matrix weights, msense_matrix bias,
                               msense_activation activation, msense_error *error) {
    const size_t inputs = msense_builder_width(builder);
    const size_t units = weights.width;
    MSENSE_TRY(msense_require_matrix("weights", weights, inputs, units, error));
    MSENSE_TRY(msense_require_matrix("bias", bias, 1, units, error));
    msense_stage stage = {.kind = &msense_dense_stage,
                          .setting = {[MSENSE_FILTERS] = msense_count(units),
                                      [MSENSE_ACTIVATION] = msense_count(activation)}};
    msense_new_panels(builder, &stage, MSENSE_WEIGHTS, weights);
    msense_copy_table(builder, &stage, MSENSE_BIAS, bias.data, units);
    return msense_append(builder, stage, error);
}
