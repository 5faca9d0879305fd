/* From class scores to scores with a last one for the unknown, or to the novelty alone. */
#include "classifiers/open_set.h"

enum { NOVELTY_ONLY, THRESHOLD };

/* What a NaN or an overflow scores, so that such a row is unknown. */
#define WORST_SCORE (-MSENSE_MOST_SQUARE)

static const char *check(msense_stage *stage) {
    const bool novelty_only = stage->setting[NOVELTY_ONLY].count != 0;
    stage->out.width = novelty_only ? 1 : msense_width((uint64_t)stage->in[0].width + 1);
    stage->out.meaning = novelty_only ? MSENSE_FEATURES : MSENSE_SCORES;
    return isfinite(stage->setting[THRESHOLD].real) ? NULL : "its threshold must be finite";
}

static uint64_t work(const msense_stage *stage) {
    return stage->in[0].width;
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const bool novelty_only = stage->setting[NOVELTY_ONLY].count != 0;
    const float *in = call->in[0];
    float *out = call->out;
    for (size_t row = 0; row < call->rows; row++) {
        float best = WORST_SCORE;
        for (size_t c = 0; c < stage->in[0].width; c++, in++) {
            best = *in > best ? *in : best;
            if (!novelty_only)
                *out++ = *in > WORST_SCORE ? *in : WORST_SCORE;
        }
        *out++ = 0 - (novelty_only ? best : stage->setting[THRESHOLD].real);
    }
    return call->rows;
}

const msense_stage_kind msense_reject_stage = {
    .id = MSENSE_REJECT_ID,
    .name = "reject",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .work = work,
    .run = run,
};

msense_status msense_add_rejection(msense_builder *builder, float threshold,
                                   const char *const *labels, size_t label_count,
                                   msense_label_type label_type, msense_error *error) {
    const size_t scores = msense_builder_value(builder);
    msense_stage stage = {.kind = &msense_reject_stage,
                          .setting = {[THRESHOLD] = {.real = threshold}}};
    MSENSE_TRY(msense_append(builder, stage, error));
    MSENSE_TRY(msense_add_output(builder, "label", labels, label_count, label_type, error));
    MSENSE_TRY(msense_builder_select(builder, scores, error));
    stage.setting[NOVELTY_ONLY].count = true;
    MSENSE_TRY(msense_append(builder, stage, error));
    return msense_add_output(builder, "unknown_score", NULL, 0, MSENSE_LABEL_TEXT, error);
}
