/* A fully connected layer. */
#include "classifiers/network/layers.h"

static msense_weights weights_of(const msense_stage *stage, size_t number) {
    return (msense_weights){number == 0 ? stage : NULL, MSENSE_WEIGHTS, stage->in[0].width,
                            stage->setting[MSENSE_FILTERS].count};
}

static const char *check(msense_stage *stage) {
    const uint32_t units = stage->setting[MSENSE_FILTERS].count;
    if (!msense_weights_fit(weights_of(stage, 0)) || !msense_table_holds(stage, MSENSE_BIAS, units))
        return MSENSE_WRONG_TABLE;
    stage->out.width = units;
    return msense_check_activation(stage);
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    return (msense_needs){.scratch = msense_weights_scratch(weights_of(stage, 0), lanes)};
}

static uint64_t work(const msense_stage *stage) {
    return msense_weights_work(weights_of(stage, 0));
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const bool rectify = msense_activation_of(stage) == MSENSE_RELU;
    msense_apply_weights(call->kernels, weights_of(stage, 0),
                         &(msense_packed_product){msense_call_rows(call),
                                                  stage->table[MSENSE_BIAS].data, rectify,
                                                  call->out, call->scratch});
    return rectify ? call->rows : msense_activate_rows(call);
}

const msense_stage_kind msense_dense_stage = {
    .id = MSENSE_DENSE_ID,
    .name = "dense",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .weights = weights_of,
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
