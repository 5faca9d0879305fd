/* Pruning and coding a model's matrices, at once or in training. */
#include "classifiers/svm.h"
#include "compress/retrain.h"
#include "compress/weights/shaping.h"
#include "train/network/network.h"

msense_weights_config msense_weights_defaults(void) {
    return (msense_weights_config){.end = 0.6F, .interval = 50, .levels = 16, .hash_share = 0.125F};
}

typedef struct job {
    const msense_model *model;
    msense_weights_config config;
    const int32_t *stages;
    size_t stage_count;
    const msense_retraining *retraining;
    msense_matrix_plan *plans;
} job;

static msense_status plan(msense_rewrite *r, msense_error *error) {
    job *j = r->job;
    return msense_plan_matrices(r->model, &j->config, j->stages, j->stage_count, &r->pool,
                                &j->plans, error);
}

/* Distances come from dot products and norms, which must be those of the same vectors. */
static void renew_norms(const msense_stage *svm, msense_matrix vectors) {
    float *norms = (float *)msense_svm_of(svm).squared_norms;
    for (size_t column = 0; column < vectors.width; column++) {
        double sum = 0;
        for (size_t i = column; i < vectors.rows * vectors.width; i += vectors.width)
            sum += (double)vectors.data[i] * vectors.data[i];
        norms[column] = (float)sum;
    }
}

static msense_status compress_stage(msense_rewrite *r, size_t index, msense_error *error) {
    const job *j = r->job;
    MSENSE_TRY(msense_keep_stage(r, index, error));
    msense_stage *stage = &r->builder->stages[r->builder->current - 1];
    for (size_t i = 0; i < MSENSE_MAX_MATRICES; i++) {
        const msense_matrix_plan *matrix = &j->plans[index * MSENSE_MAX_MATRICES + i];
        if (!matrix->changes)
            continue;
        msense_constraint *shaped;
        MSENSE_TRY(msense_new_shaping(r, matrix, &j->config, 0, &shaped, error));
        shaped->store(shaped, r->builder, stage);
        if (stage->kind == &msense_svm_stage)
            renew_norms(stage, (msense_matrix){shaped->start, matrix->goal.source.depth,
                                               matrix->goal.source.columns});
    }
    return r->builder->pool.failed ? msense_out_of_memory(error) : MSENSE_OK;
}

/* Copies a stage into the draft, and constrains its matrices. Only a normalised input has signs
 * that say anything, so a new XNOR layer gets a batch normalisation first. */
static msense_status draft_stage(msense_rewrite *r, size_t index, msense_builder *draft,
                                 msense_constraint **constraints, msense_error *error) {
    const job *j = r->job;
    const msense_stage *stage = &r->model->stages[index];
    const msense_matrix_plan *plans = &j->plans[index * MSENSE_MAX_MATRICES];
    draft->current = r->places[stage->input[0]];
    if (plans->changes && plans->goal.coding == MSENSE_XNOR) {
        MSENSE_TRY(msense_add_batch_norm(draft, msense_linear_shape(stage).geometry.channels,
                                         MSENSE_IDENTITY, error));
    }
    constraints += draft->stage_count * MSENSE_MAX_MATRICES;
    for (size_t i = 0; i < MSENSE_MAX_MATRICES; i++)
        if (plans[i].changes ||
            (plans[i].now.source.stage && msense_is_packed(plans[i].now.source)))
            MSENSE_TRY(msense_new_shaping(r, &plans[i], &j->config,
                                          j->retraining->fit->seed + index, &constraints[i],
                                          error));
    MSENSE_TRY(
        msense_append_copy(draft, *stage, draft->current, r->places[stage->input[1]], error));
    r->places[index + 1] = draft->current;
    return MSENSE_OK;
}

static msense_status fit_draft(msense_rewrite *r, msense_builder *draft, msense_training *training,
                               msense_error *error) {
    const msense_retraining *retraining = ((const job *)r->job)->retraining;
    msense_constraint **constraints = MSENSE_TAKE(
        &r->pool, msense_constraint *, (uint64_t)2 * MSENSE_MAX_MATRICES * r->model->stage_count);
    if (!constraints)
        return msense_out_of_memory(error);
    for (size_t i = 0; i < r->model->stage_count; i++)
        MSENSE_TRY(draft_stage(r, i, draft, constraints, error));
    MSENSE_TRY(msense_begin_training(r->builder, retraining->examples, MSENSE_ROWS_OR_TARGETS,
                                     MSENSE_UNSCALED, r->context, training, error));
    return msense_fit_draft(
        r->builder, training,
        &(msense_draft){draft->stages, draft->stage_count, NULL, 0, constraints}, retraining->fit,
        NULL, error);
}

static msense_status train(msense_rewrite *r, msense_error *error) {
    MSENSE_TRY(plan(r, error));
    msense_builder *draft;
    MSENSE_TRY(msense_builder_new(r->context->allocator, r->model->input.width, 0, &draft, error));
    msense_training training = {0};
    const msense_status status = fit_draft(r, draft, &training, error);
    msense_pool_release(&training.pool);
    msense_builder_release(draft);
    return status;
}

static msense_status compress(const void *user, const msense_retraining *retraining,
                              msense_model **result, msense_error *error) {
    job j = *(const job *)user;
    j.retraining = retraining;
    const msense_rewriter rewriter = retraining->examples ? (msense_rewriter){train, NULL}
                                                          : (msense_rewriter){plan, compress_stage};
    return msense_rewrite_model(j.model, rewriter, &j, retraining->context, result, error);
}

msense_status msense_compress_weights(const msense_model *model,
                                      const msense_weights_config *config, const int32_t *stages,
                                      size_t stage_count, const msense_examples *examples,
                                      const msense_fit_config *fit, const msense_context *context,
                                      msense_model **result, msense_error *error) {
    MSENSE_REQUIRE(examples || (config->coding != MSENSE_HASHED && config->coding != MSENSE_XNOR),
                   "hashed and XNOR layers need examples to retrain on");
    return msense_run_method(compress, &(job){model, *config, stages, stage_count, NULL, NULL},
                             (msense_retraining){model, examples, fit, context}, result, error);
}

msense_status msense_train_as_it_is(const void *model, const msense_retraining *retraining,
                                    msense_model **result, msense_error *error) {
    return compress(&(job){.model = model, .config = msense_weights_defaults()}, retraining, result,
                    error);
}
