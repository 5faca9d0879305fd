/* Adds a speaker to a finished model, by adapting its background mixture. */
#include "classifiers/gmm.h"
#include "features/scale.h"
#include "model/model.h"
#include "msense/batch.h"
#include "msense/features.h"
#include "msense/speech.h"
#include "train/em.h"

#define MOST_MARGIN 60.0 /* which keeps the weights within a float's range */

typedef struct job {
    const msense_model *model;
    size_t output;
    const char *name;
    const msense_enrol_config *config;
    size_t scorer; /* the stage of the mixtures */
    size_t known;  /* mixtures, the background first */
    size_t place;  /* of the speaker's, which is `known` for a new name */
    msense_training training;
    msense_gaussians bank;
    msense_rows frames;
    msense_builder *builder;
} job;

static size_t mixture_count(const job *j) {
    return msense_max(j->known, j->place + 1);
}

/* The stages that msense_train_background appends come one after another. */
static msense_status find_scorer(job *j, msense_error *error) {
    static const msense_stage_kind *const kinds[] = {&msense_gmm_stage, &msense_summary_stage,
                                                     &msense_scale_stage, &msense_softmax_stage};
    enum { COUNT = sizeof kinds / sizeof(msense_stage_kind *) };
    MSENSE_REQUIRE(j->output < j->model->output_count, "the model has no output %zu", j->output);
    const msense_output *output = &j->model->outputs[j->output];
    bool fits =
        output->value >= COUNT && output->labels > 0 && output->label_type == MSENSE_LABEL_TEXT;
    j->scorer = output->value - COUNT;
    for (size_t i = 0; fits && i < COUNT; i++) {
        const msense_stage *stage = &j->model->stages[j->scorer + i];
        fits = stage->kind == kinds[i] && stage->out.width == output->labels &&
               (i == 0 || stage->input[0] == j->scorer + i) &&
               (stage->kind != &msense_scale_stage ||
                stage->table[MSENSE_GAINS].size == sizeof(float));
    }
    MSENSE_REQUIRE(fits, "the output \"%s\" is not that of a speaker identifier",
                   (const char *)output->text.data);

    j->known = output->labels;
    while (j->place < j->known &&
           !msense_same_text(msense_model_label(j->model, j->output, j->place), j->name))
        j->place++;
    MSENSE_REQUIRE(j->place > 0, "name: \"%s\" stands for all who are not enrolled", j->name);
    MSENSE_REQUIRE(j->place < MSENSE_MAX_CLASSES, "a model has at most %zu classes",
                   (size_t)MSENSE_MAX_CLASSES);
    return MSENSE_OK;
}

/* Leaves the builder with the stages before the scorer, and `frames` with what that would read. */
static msense_status gather_frames(job *j, const msense_matrix *clips, size_t count,
                                   msense_error *error) {
    const msense_shape *input = &j->model->input;
    MSENSE_TRY(msense_builder_new(j->training.pool.allocator, input->width, input->rate,
                                  &j->builder, error));
    MSENSE_TRY(msense_add_part(j->builder, j->model, 0, j->scorer, error));
    j->builder->current = j->model->stages[j->scorer].input[0];
    MSENSE_TRY(
        msense_builder_run(j->builder, clips, count, j->training.context, &j->frames, error));
    if (j->frames.count < 2)
        return MSENSE_FAIL(error, MSENSE_BAD_INPUT,
                           "there is nothing to learn \"%s\" from: the clips are shorter than a "
                           "window, or the model's gates dropped all of them",
                           j->name);
    j->training.rows = (msense_matrix){j->frames.data, j->frames.count, j->frames.width};
    return MSENSE_OK;
}

/* Makes the speaker's mixture that of the background, adapted to these frames. */
static msense_gaussians adapted(const job *j, msense_em *em, msense_matrix frames) {
    const size_t components = msense_component_count(&j->model->stages[j->scorer]);
    const msense_gaussians own = msense_copy_first(j->bank, j->place, components, frames.width);
    msense_em_adapt(em, frames, j->config->relevance, own);
    return own;
}

/* By how much a frame's log-likelihood beats the background's, where each half of the frames is
 * judged by a mixture that learnt from the other. */
static double own_lead(const job *j, msense_em *em) {
    const msense_matrix all = j->training.rows;
    const size_t half = all.rows / 2;
    const msense_matrix halves[] = {{all.data, half, all.width},
                                    {all.data + half * all.width, all.rows - half, all.width}};
    double lead = 0;
    for (size_t i = 0; i < 2; i++)
        lead += msense_em_score(em, halves[i], adapted(j, em, halves[1 - i])) -
                msense_em_score(em, halves[i], j->bank);
    return lead / 2;
}

static msense_status adapt(job *j, msense_error *error) {
    const msense_stage *scorer = &j->model->stages[j->scorer];
    const size_t components = msense_component_count(scorer);
    j->bank =
        msense_new_gaussians(&j->training.pool, mixture_count(j) * components, scorer->in[0].width);
    msense_em *em = msense_em_new(&j->training, components);
    if (!em)
        return msense_out_of_memory(error);
    msense_read_gmm(scorer, j->bank.weights, j->bank.means, j->bank.variances);

    /* Smaller weights take the margin off each frame's log-likelihood. */
    const double margin = j->config->margin + j->config->strictness * own_lead(j, em);
    const float share = (float)exp(margin < 0 ? 0 : margin < MOST_MARGIN ? -margin : -MOST_MARGIN);
    const msense_gaussians own = adapted(j, em, j->training.rows);
    for (size_t c = 0; c < components; c++)
        own.weights[c] *= share;
    return MSENSE_OK;
}

/* The others keep their bits, which reading a mixture and writing it again would not do. */
static msense_status add_scorer(const job *j, msense_error *error) {
    const msense_stage *old = &j->model->stages[j->scorer];
    const size_t components = msense_component_count(old);
    MSENSE_TRY(msense_add_bank(j->builder, j->bank, mixture_count(j), components, error));
    for (size_t slot = MSENSE_GMM_CONSTANTS; slot <= MSENSE_GMM_TERMS; slot++) {
        char *to = (char *)j->builder->stages[j->scorer].table[slot].data;
        const size_t size = old->table[slot].size / j->known;
        for (size_t m = 0; m < j->known; m++)
            if (m != j->place)
                memcpy(to + m * size, (const char *)old->table[slot].data + m * size, size);
    }
    return MSENSE_OK;
}

static msense_status add_later_stages(const job *j, msense_error *error) {
    for (size_t i = j->scorer + 1; i < j->model->stage_count; i++) {
        const msense_stage *stage = &j->model->stages[i];
        MSENSE_TRY(
            i + 1 == j->model->outputs[j->output].value
                ? msense_add_softmax(j->builder, error)
                : msense_append_copy(j->builder, *stage, stage->input[0], stage->input[1], error));
    }
    return MSENSE_OK;
}

static msense_status add_outputs(job *j, msense_error *error) {
    const char **names = MSENSE_TAKE(&j->training.pool, const char *, j->known + 1);
    if (!names)
        return msense_out_of_memory(error);
    for (size_t m = 0; m < j->known; m++)
        names[m] = msense_model_label(j->model, j->output, m);
    names[j->place] = j->name;
    for (size_t i = 0; i < j->model->output_count; i++) {
        const msense_output *output = &j->model->outputs[i];
        j->builder->current = output->value;
        MSENSE_TRY(i == j->output ? msense_add_output(j->builder, output->text.data, names,
                                                      mixture_count(j), MSENSE_LABEL_TEXT, error)
                                  : msense_copy_output(j->builder, *output, output->value, error));
    }
    return MSENSE_OK;
}

static msense_status enrol(job *j, const msense_matrix *clips, size_t count, msense_model **result,
                           msense_error *error) {
    MSENSE_REQUIRE(j->config->relevance >= 0 && isfinite(j->config->relevance),
                   "relevance must be finite, and 0 or more");
    MSENSE_REQUIRE(isfinite(j->config->margin), "margin must be finite");
    MSENSE_REQUIRE(j->config->strictness >= 0 && j->config->strictness <= 2,
                   "strictness must be from 0 to 2");
    MSENSE_TRY(msense_find_kernels(j->training.context->simd, &j->training.kernels, error));
    MSENSE_TRY(find_scorer(j, error));
    MSENSE_TRY(gather_frames(j, clips, count, error));
    MSENSE_TRY(adapt(j, error));
    MSENSE_TRY(add_scorer(j, error));
    MSENSE_TRY(add_later_stages(j, error));
    MSENSE_TRY(add_outputs(j, error));
    return msense_builder_finish(j->builder, result, error);
}

msense_enrol_config msense_enrol_defaults(void) {
    return (msense_enrol_config){
        .relevance = msense_gmm_defaults().relevance, .margin = 0.4F, .strictness = 0.6F};
}

msense_status msense_enrol(const msense_model *model, size_t output, const char *name,
                           const msense_matrix *clips, size_t count,
                           const msense_enrol_config *config, const msense_context *context,
                           msense_model **result, msense_error *error) {
    job j = {.model = model,
             .output = output,
             .name = name,
             .config = config,
             .training = {.pool = {.allocator = context->allocator}, .context = context},
             .frames = msense_rows_new(context->allocator, 0)};
    const msense_status status = enrol(&j, clips, count, result, error);
    msense_builder_release(j.builder);
    msense_rows_release(&j.frames);
    msense_pool_release(&j.training.pool);
    return status;
}
