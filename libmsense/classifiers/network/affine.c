/* A gain and a shift for each channel, such as a batch normalisation that could not be folded. */
#include "classifiers/network/layers.h"

static const char *check(msense_stage *stage) {
    const uint64_t channels = stage->setting[MSENSE_CHANNELS].count;
    if (channels == 0 || stage->in[0].width % channels != 0 ||
        !(msense_table_holds(stage, MSENSE_TERMS, 2 * channels) ||
          msense_table_holds(stage, MSENSE_TERMS, 3 * channels)))
        return MSENSE_WRONG_TABLE;
    return msense_check_activation(stage);
}

static uint64_t work(const msense_stage *stage) {
    return 2 * (uint64_t)stage->out.width;
}

static size_t run(const msense_call *call) {
    const msense_matrix terms = msense_affine_terms(call->stage);
    call->kernels->affine(msense_call_as(call, terms.width), terms, call->out);
    return msense_activate_rows(call);
}

const msense_stage_kind msense_affine_stage = {
    .id = MSENSE_AFFINE_ID,
    .name = "affine",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .work = work,
    .run = run,
};

msense_status msense_add_affine(msense_builder *builder, msense_matrix terms,
                                msense_activation activation, msense_error *error) {
    MSENSE_TRY(msense_require_matrix("terms", terms, terms.rows == 3 ? 3 : 2, terms.width, error));
    msense_stage stage = {
        .kind = &msense_affine_stage,
        .setting = {msense_count(activation), [MSENSE_CHANNELS] = msense_count(terms.width)}};
    msense_copy_table(builder, &stage, MSENSE_TERMS, terms.data,
                      (uint64_t)terms.rows * terms.width);
    return msense_append(builder, stage, error);
}

msense_status msense_add_batch_norm(msense_builder *builder, size_t channels,
                                    msense_activation activation, msense_error *error) {
    msense_stage stage = {.kind = &msense_affine_stage,
                          .setting = {msense_count(activation),
                                      [MSENSE_CHANNELS] = msense_count(channels),
                                      [MSENSE_BATCH_NORM] = msense_count(true)}};
    float *terms = msense_new_table(builder, &stage, MSENSE_TERMS, 2 * (uint64_t)channels);
    for (size_t i = 0; terms && i < channels; i++)
        terms[i] = 1;
    return msense_append(builder, stage, error);
}
