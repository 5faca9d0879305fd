/* A bank of diagonal Gaussian mixtures of one size. */
#include "classifiers/gmm.h"

#include "base/builder.h"
#include "kernels/kernels.h"

enum { MIXTURES, COMPONENTS };
enum { CONSTANTS, TERMS };

static const char *check(msense_stage *stage) {
    const uint64_t total =
        (uint64_t)stage->setting[MIXTURES].count * stage->setting[COMPONENTS].count;
    if (total == 0 || !msense_table_holds(stage, CONSTANTS, total) ||
        !msense_table_holds(stage, TERMS, 2 * total * stage->in[0].width))
        return MSENSE_WRONG_TABLE;
    stage->out.width = stage->setting[MIXTURES].count;
    stage->out.meaning = MSENSE_SCORES;
    return NULL;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    const uint64_t vectors =
        msense_mixture_scratch(stage->in[0].width, stage->setting[COMPONENTS].count, lanes);
    return (msense_needs){.scratch = vectors * lanes * sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    return (stage->table[CONSTANTS].size / 4) * (4 * (uint64_t)stage->in[0].width + 22);
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const msense_mixture first = {stage->setting[COMPONENTS].count, stage->table[CONSTANTS].data,
                                  stage->table[TERMS].data};
    call->kernels->score_mixtures(&first, stage->out.width, msense_call_rows(call), call->out,
                                  call->scratch);
    return call->rows;
}

const msense_stage_kind msense_gmm_stage = {
    .id = MSENSE_GMM_ID,
    .name = "gmm",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

float msense_gaussian_terms(float weight, const float *mean, const float *variance, size_t width,
                            float *terms) {
    /* An unused component gets a finite constant that can never matter. */
    double constant = weight > 0 ? log(weight) : -1e30;
    double volume = 1; /* its logarithm is taken only now and then, since that is the slow part */
    for (size_t column = 0; column < width; column++) {
        const double deviation = sqrt(2.0 * variance[column]);
        terms[2 * column] = (float)(1 / deviation);
        terms[2 * column + 1] = -mean[column] * terms[2 * column];
        volume *= deviation;
        if (column % 8 == 7 || column + 1 == width) {
            constant -= log(volume);
            volume = 1;
        }
    }
    return (float)(constant - (double)width * log(MSENSE_PI) / 2);
}

size_t msense_component_count(const msense_stage *stage) {
    return stage->setting[COMPONENTS].count;
}

void msense_read_gmm(const msense_stage *stage, float *weights, float *means, float *variances) {
    const size_t width = stage->in[0].width;
    const float *constants = stage->table[CONSTANTS].data;
    const float *terms = stage->table[TERMS].data;
    for (size_t i = 0; i < stage->table[CONSTANTS].size / 4; i++) {
        double log_weight = constants[i] + (double)width * log(MSENSE_PI) / 2;
        for (size_t column = 0; column < width; column++, terms += 2) {
            *means++ = -terms[1] / terms[0];
            *variances++ = (float)(0.5 / terms[0] / terms[0]);
            log_weight -= log(terms[0]);
        }
        weights[i] = (float)exp(log_weight);
    }
}

msense_status msense_add_gmm(msense_builder *builder, msense_matrix weights, msense_matrix means,
                             msense_matrix variances, msense_error *error) {
    const size_t width = msense_builder_width(builder);
    const size_t total = weights.rows * weights.width;
    MSENSE_TRY(msense_require_matrix("weights", weights, weights.rows, weights.width, error));
    MSENSE_TRY(msense_require_matrix("means", means, total, width, error));
    MSENSE_TRY(msense_require_matrix("variances", variances, total, width, error));
    for (size_t i = 0; i < total * width; i++)
        MSENSE_REQUIRE(variances.data[i] > 0 && weights.data[i / width] >= 0,
                       "component %zu needs positive variances and a weight of 0 or more",
                       i / width);

    msense_stage stage = {.kind = &msense_gmm_stage,
                          .setting = {[MIXTURES] = msense_count(weights.rows),
                                      [COMPONENTS] = msense_count(weights.width)}};
    float *constants = msense_new_table(builder, &stage, CONSTANTS, total);
    float *terms = msense_new_table(builder, &stage, TERMS, 2 * (uint64_t)total * width);
    for (size_t i = 0; terms && i < total; i++)
        constants[i] =
            msense_gaussian_terms(weights.data[i], means.data + i * width,
                                  variances.data + i * width, width, terms + 2 * i * width);
    return msense_append(builder, stage, error);
}
