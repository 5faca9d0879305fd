/* The class probabilities p that agree best with those of the pairs, r: they minimise the sum of
 * (r[j][i] p[i] - r[i][j] p[j])^2, which is p' Q p, among all p that sum to 1. */
#include "base/builder.h"
#include "classifiers/svm.h"

enum { CLASSES };

static const char *check(msense_stage *stage) {
    stage->out.width = stage->setting[CLASSES].count;
    stage->out.meaning = MSENSE_PROBABILITIES;
    return msense_reads_pairs(stage, stage->out.width) ? NULL : "it needs a column for each pair";
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    const uint64_t floats = (uint64_t)stage->out.width * stage->out.width + stage->in[0].width;
    return (msense_needs){.scratch = floats * sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    const uint64_t classes = stage->out.width;
    return classes * classes * (classes / 3 + 6);
}

/* The upper triangle of Q + 1 / classes. Where p sums to 1 that adds only a constant, and it makes
 * the matrix positive definite even when the pairs agree perfectly. */
static void fill_system(const float *pair, size_t classes, float *q) {
    const float share = 1 / (float)classes;
    for (size_t i = 0; i < classes; i++)
        q[i * classes + i] = share;
    for (size_t i = 0; i < classes; i++)
        for (size_t j = i + 1; j < classes; j++, pair++) {
            const float lost = 1 - *pair;
            q[i * classes + i] += lost * lost;
            q[j * classes + j] += *pair * *pair;
            q[i * classes + j] = share - *pair * lost;
        }
}

/* The minimum lies along the solution of q p = 1, which needs no pivoting. */
static void solve(float *q, size_t classes, float *p) {
    for (size_t i = 0; i < classes; i++)
        p[i] = 1;
    for (size_t i = 0; i < classes; i++)
        for (size_t j = i + 1; j < classes; j++) {
            const float factor = q[i * classes + j] / q[i * classes + i];
            for (size_t k = j; k < classes; k++)
                q[j * classes + k] -= factor * q[i * classes + k];
            p[j] -= factor * p[i];
        }
    for (size_t i = classes; i-- > 0;) {
        for (size_t j = i + 1; j < classes; j++)
            p[i] -= q[i * classes + j] * p[j];
        p[i] /= q[i * classes + i];
    }
}

static size_t run(const msense_call *call) {
    const size_t classes = call->stage->out.width;
    const size_t pairs = call->stage->in[0].width;
    float *r = call->scratch;
    float *q = r + pairs;
    for (size_t row = 0; row < call->rows; row++) {
        float *p = call->out + row * classes;
        msense_copy(r, call->in[0] + row * pairs, pairs);
        call->kernels->activate(MSENSE_SIGMOID, r, pairs);
        fill_system(r, classes, q);
        solve(q, classes, p);
        float sum = 0;
        for (size_t i = 0; i < classes; i++)
            sum += p[i] = p[i] < 0 ? 0 : p[i]; /* only rounding makes one negative */
        for (size_t i = 0; i < classes; i++)
            p[i] /= sum;
    }
    return call->rows;
}

const msense_stage_kind msense_couple_stage = {
    .id = MSENSE_COUPLE_ID,
    .name = "couple",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

msense_status msense_add_couple(msense_builder *builder, size_t classes, msense_error *error) {
    const msense_stage stage = {.kind = &msense_couple_stage, .setting = {msense_count(classes)}};
    return msense_append(builder, stage, error);
}
