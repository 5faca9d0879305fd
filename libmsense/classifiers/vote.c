/* Counts the pairs that each class wins. */
#include "base/builder.h"
#include "classifiers/svm.h"

enum { CLASSES, BREAK_TIES };

static const char *check(msense_stage *stage) {
    stage->out.width = stage->setting[CLASSES].count;
    stage->out.meaning = MSENSE_SCORES;
    return msense_reads_pairs(stage, stage->out.width) ? NULL : "it needs a column for each pair";
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    return (msense_needs){.scratch = stage->out.width * sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    return 4 * (uint64_t)stage->in[0].width;
}

static size_t run(const msense_call *call) {
    const size_t classes = call->stage->out.width;
    const float *margin = call->in[0];
    const float tie_weight = call->stage->setting[BREAK_TIES].count ? 1.F / 3 : 0;
    float *leads = call->scratch;
    for (float *wins = call->out; wins < call->out + call->rows * classes; wins += classes) {
        for (size_t c = 0; c < classes; c++)
            wins[c] = leads[c] = 0;
        for (size_t first = 0; first < classes; first++)
            for (size_t second = first + 1; second < classes; second++, margin++) {
                wins[*margin > 0 ? first : second]++;
                leads[first] += *margin;
                leads[second] -= *margin;
            }
        for (size_t c = 0; c < classes; c++)
            wins[c] += tie_weight * leads[c] / (__builtin_fabsf(leads[c]) + 1);
    }
    return call->rows;
}

const msense_stage_kind msense_vote_stage = {
    .id = MSENSE_VOTE_ID,
    .name = "vote",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

msense_status msense_add_vote(msense_builder *builder, size_t classes, bool break_ties,
                              msense_error *error) {
    const msense_stage stage = {
        .kind = &msense_vote_stage,
        .setting = {[CLASSES] = msense_count(classes), [BREAK_TIES] = msense_count(break_ties)}};
    return msense_append(builder, stage, error);
}
