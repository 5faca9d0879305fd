/* OpenMax moves a share of the highest activations to an extra one for the unknown. That often
 * lets the runner-up win on a new person, so the classes keep the order of their activations, and
 * only the best one's score is its revised log-probability. */
#include "classifiers/open_set.h"
#include "msense/stream.h"

enum { RANKS };
enum { MEANS, SHAPES, SCALES };

static const char *check(msense_stage *stage) {
    const uint64_t classes = stage->in[0].width;
    if (stage->setting[RANKS].count == 0 || stage->setting[RANKS].count > classes)
        return "its ranks must be from 1 to its classes";
    if (!msense_table_holds(stage, MEANS, classes * classes) ||
        !msense_table_holds(stage, SHAPES, classes) || !msense_table_holds(stage, SCALES, classes))
        return MSENSE_WRONG_TABLE;
    stage->out.meaning = MSENSE_SCORES;
    return NULL;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    return (msense_needs){.scratch = (3 * (uint64_t)stage->in[0].width + 1) * sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    return (4 * (uint64_t)stage->in[0].width + 104) * stage->in[0].width;
}

/* For each class, the probability of a distance from its mean that is greater than this row's. */
static const float *survivals(const msense_call *call, const float *row) {
    const size_t classes = call->stage->in[0].width;
    const float *mean = call->stage->table[MEANS].data;
    const float *scales = call->stage->table[SCALES].data;
    float *hazards = call->scratch;
    float *shares = hazards + classes;
    for (size_t c = 0; c < classes; c++, mean += classes) {
        float square = 0;
        for (size_t i = 0; i < classes; i++)
            square += (row[i] - mean[i]) * (row[i] - mean[i]);
        hazards[c] = __builtin_sqrtf(square) / scales[c];
        shares[c] = 0.367879441F; /* 1 / e */
    }
    call->kernels->raise_to(hazards, call->stage->table[SHAPES].data, classes);
    call->kernels->raise_to(shares, hazards, classes);
    return shares;
}

/* Writes the activations less what moves to the unknown, and then the sum of that. */
static void revise(const msense_call *call, const float *row, float *revised) {
    const size_t classes = call->stage->in[0].width;
    const size_t ranks = call->stage->setting[RANKS].count;
    const float *usual = survivals(call, row);
    revised[classes] = 0;
    for (size_t c = 0; c < classes; c++) {
        size_t higher = 0;
        for (size_t i = 0; i < classes; i++)
            higher += row[i] > row[c] || (row[i] == row[c] && i < c);
        const float stake = (float)(ranks - msense_min(higher, ranks)) / (float)ranks;
        const float moved = row[c] * stake * (1 - usual[c]);
        revised[c] = row[c] - moved;
        revised[classes] += moved;
    }
}

static size_t run(const msense_call *call) {
    const size_t classes = call->stage->in[0].width;
    float *revised = (float *)call->scratch + 2 * classes;
    for (size_t start = 0; start < call->rows * classes; start += classes) {
        const float *row = call->in[0] + start;
        const size_t best = msense_best_class(row, classes);
        float log_sum;
        revise(call, row, revised);
        call->kernels->softmax((msense_matrix){revised, 1, classes + 1}, call->scratch, &log_sum);
        for (size_t c = 0; c < classes; c++)
            call->out[start + c] = (row[c] - row[best]) + (revised[best] - log_sum);
    }
    return call->rows;
}

const msense_stage_kind msense_openmax_stage = {
    .id = MSENSE_OPENMAX_ID,
    .name = "openmax",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

msense_status msense_add_openmax(msense_builder *builder, const float *means, const float *shapes,
                                 const float *scales, size_t ranks, msense_error *error) {
    const uint64_t classes = msense_builder_width(builder);
    msense_stage stage = {.kind = &msense_openmax_stage,
                          .setting = {[RANKS] = msense_count(ranks)}};
    msense_copy_table(builder, &stage, MEANS, means, classes * classes);
    msense_copy_table(builder, &stage, SHAPES, shapes, classes);
    msense_copy_table(builder, &stage, SCALES, scales, classes);
    return msense_append(builder, stage, error);
}
