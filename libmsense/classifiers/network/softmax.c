/* Turns log-odds into probabilities, or into their logarithms. */
#include "classifiers/network/layers.h"

static const char *check(msense_stage *stage) {
    const uint32_t group = stage->setting[MSENSE_GROUP].count;
    const uint32_t form = stage->setting[MSENSE_FORM].count;
    if (group == 0 || stage->in[0].width % group != 0 || form > MSENSE_LOG_SUM_EXP)
        return "its group must divide its rows, and its form be known";
    if (form == MSENSE_LOG_SUM_EXP)
        stage->out.width /= group;
    else if (group == stage->in[0].width)
        stage->out.meaning = form == MSENSE_SOFTMAX ? MSENSE_PROBABILITIES : MSENSE_SCORES;
    return NULL;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    const bool plain = stage->setting[MSENSE_FORM].count == MSENSE_SOFTMAX;
    return (msense_needs){.scratch =
                              plain ? 0 : stage->setting[MSENSE_GROUP].count * sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    return 24 * (uint64_t)stage->in[0].width;
}

static size_t run(const msense_call *call) {
    const uint32_t form = call->stage->setting[MSENSE_FORM].count;
    const msense_matrix groups = msense_call_as(call, call->stage->setting[MSENSE_GROUP].count);
    if (form == MSENSE_SOFTMAX)
        call->kernels->softmax(groups, call->out, NULL);
    for (size_t group = 0; form != MSENSE_SOFTMAX && group < groups.rows; group++) {
        const float *in = groups.data + group * groups.width;
        float log_sum;
        call->kernels->softmax((msense_matrix){in, 1, groups.width}, call->scratch, &log_sum);
        if (form == MSENSE_LOG_SUM_EXP)
            call->out[group] = log_sum;
        for (size_t i = 0; form == MSENSE_LOG_SOFTMAX && i < groups.width; i++)
            call->out[group * groups.width + i] = in[i] - log_sum;
    }
    return call->rows;
}

const msense_stage_kind msense_softmax_stage = {
    .id = MSENSE_SOFTMAX_ID,
    .name = "softmax",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

msense_status msense_add_softmax_over(msense_builder *builder, size_t group,
                                      msense_softmax_form form, msense_error *error) {
    const msense_stage stage = {
        .kind = &msense_softmax_stage,
        .setting = {[MSENSE_GROUP] = msense_count(group), [MSENSE_FORM] = msense_count(form)}};
    return msense_append(builder, stage, error);
}

msense_status msense_add_softmax(msense_builder *builder, msense_error *error) {
    return msense_add_softmax_over(builder, msense_builder_width(builder), MSENSE_SOFTMAX, error);
}
