/* A fully connected layer. */
#include "base/builder.h"
#include "kernels/kernels.h"

enum { UNITS, ACTIVATION };
enum { WEIGHTS, BIAS };

static const char *check(msense_stage *stage) {
    const uint32_t units = stage->setting[UNITS].count;
    if (stage->setting[ACTIVATION].count > MSENSE_TANH)
        return "its activation is unknown";
    if (!msense_table_holds(stage, WEIGHTS, msense_padded(stage->in[0].width, units)) ||
        !msense_table_holds(stage, BIAS, units))
        return MSENSE_WRONG_TABLE;
    stage->out.width = units;
    return NULL;
}

static uint64_t work(const msense_stage *stage) {
    return 2 * (uint64_t)stage->in[0].width * stage->out.width;
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const size_t inputs = stage->in[0].width;
    const size_t units = stage->out.width;
    call->kernels->multiply(
        &(msense_product){.rows = call->rows,
                          .depth = inputs,
                          .columns = units,
                          .left = msense_by_rows(call->in[0], inputs),
                          .right = msense_panels(stage->table[WEIGHTS].data, inputs, units),
                          .bias = stage->table[BIAS].data,
                          .out = call->out,
                          .out_stride = units});
    call->kernels->activate((msense_activation)stage->setting[ACTIVATION].count, call->out,
                            call->rows * units);
    return call->rows;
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
    msense_stage stage = {
        .kind = &msense_dense_stage,
        .setting = {[UNITS] = msense_count(units), [ACTIVATION] = msense_count(activation)}};
    float *panels = msense_new_table(builder, &stage, WEIGHTS, msense_padded(inputs, units));
    if (panels)
        msense_pack_panels(msense_by_rows(weights.data, units), inputs, units, panels);
    msense_copy_table(builder, &stage, BIAS, bias.data, units);
    return msense_append(builder, stage, error);
}
