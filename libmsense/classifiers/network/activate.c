/* An activation on its own. */
#include "classifiers/network/layers.h"

static const char *check(msense_stage *stage) {
    const float share = stage->setting[MSENSE_DROPOUT].real;
    return share >= 0 && share < 1 ? msense_check_activation(stage) : "dropout must be in [0, 1)";
}

static uint64_t work(const msense_stage *stage) {
    return stage->out.width;
}

static size_t run(const msense_call *call) {
    msense_copy(call->out, call->in[0], call->rows * call->stage->out.width);
    return msense_activate_rows(call);
}

const msense_stage_kind msense_activate_stage = {
    .id = MSENSE_ACTIVATE_ID,
    .name = "activate",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .work = work,
    .run = run,
};

msense_status msense_add_activation(msense_builder *builder, msense_activation activation,
                                    msense_error *error) {
    const msense_stage stage = {.kind = &msense_activate_stage,
                                .setting = {msense_count(activation)}};
    return msense_append(builder, stage, error);
}

msense_status msense_add_dropout(msense_builder *builder, float share, msense_error *error) {
    const msense_stage stage = {.kind = &msense_activate_stage,
                                .setting = {[MSENSE_DROPOUT] = {.real = share}}};
    return msense_append(builder, stage, error);
}
