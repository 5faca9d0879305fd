/* A classifier made of one Gaussian mixture for each class. */
#include "msense/features.h"
#include "msense/speech.h"
#include "train/em.h"

enum { DEFAULT_MOST_COMPONENTS = 128, MAX_COMPONENTS = 65536 };

msense_gmm_config msense_gmm_defaults(void) {
    return (msense_gmm_config){.relevance = 4,
                               .iterations = 50,
                               .tolerance = 0.01F,
                               .added_variance = 0.03F,
                               .standardize = true};
}

static msense_status check_config(const msense_gmm_config *config, msense_error *error) {
    MSENSE_REQUIRE(config->components <= MAX_COMPONENTS, "components must be at most %zu",
                   (size_t)MAX_COMPONENTS);
    MSENSE_REQUIRE((unsigned)config->method <= MSENSE_GMM_ADAPTED, "method is unknown");
    MSENSE_REQUIRE(config->relevance >= 0 && isfinite(config->relevance),
                   "relevance must be finite, and 0 or more");
    MSENSE_REQUIRE(config->evidence >= 0 && isfinite(config->evidence),
                   "evidence must be 0 or more");
    MSENSE_REQUIRE(config->iterations <= 1000000, "iterations must be at most a million");
    MSENSE_REQUIRE(config->tolerance >= 0, "tolerance must be 0 or more");
    MSENSE_REQUIRE(config->added_variance > 0 && isfinite(config->added_variance),
                   "added_variance must be positive");
    return MSENSE_OK;
}

/* Makes the choices that the config leaves open. */
static msense_gmm_config settle(msense_gmm_config config, const msense_training *training) {
    const size_t parameters = 2 * training->rows.width + 1; /* of a component */
    size_t fewest = training->rows.rows;
    for (size_t c = 0; c < training->classes; c++)
        fewest = msense_min(fewest, msense_class_rows(training, c).rows);
    const size_t wanted = config.components > 0 ? config.components : DEFAULT_MOST_COMPONENTS;
    if (config.method == MSENSE_GMM_AUTO)
        config.method = fewest / parameters >= wanted ? MSENSE_GMM_ALONE : MSENSE_GMM_ADAPTED;

    const size_t rows = config.method == MSENSE_GMM_ALONE ? fewest : training->rows.rows;
    if (config.components == 0) /* two rows for each parameter */
        config.components = msense_max(1, msense_min(rows / (2 * parameters), wanted));
    return config;
}

static msense_status fit_bank(msense_training *training, const msense_gmm_config *config,
                              msense_gaussians bank, msense_error *error) {
    const size_t components = config->components;
    const bool adapt = config->method == MSENSE_GMM_ADAPTED;
    const size_t width = training->rows.width;
    msense_em *em = msense_em_new(training, components);
    if (!em)
        return msense_out_of_memory(error);
    if (adapt)
        MSENSE_TRY(msense_em_fit(em, training->rows, config, 0, 1, bank, error));

    /* Backwards, so that the background model stays in the first place until it is last needed. */
    for (size_t c = training->classes; c-- > 0;) {
        const msense_matrix rows = msense_class_rows(training, c);
        if (adapt)
            msense_em_adapt(em, rows, config->relevance,
                            msense_copy_first(bank, c, components, width));
        else
            MSENSE_TRY(msense_em_fit(em, rows, config, training->classes - 1 - c, training->classes,
                                     msense_mixture_in(bank, c, components, width), error));
    }
    return MSENSE_OK;
}

/* Adds the log of each class's weighted count; the softmax makes that a prior. */
static msense_status add_posterior(msense_builder *builder, msense_training *training,
                                   msense_error *error) {
    const size_t classes = training->classes;
    float *offsets = MSENSE_TAKE(&training->pool, float, classes);
    float *gains = MSENSE_TAKE(&training->pool, float, classes);
    if (!gains)
        return msense_out_of_memory(error);
    for (size_t c = 0; c < classes; c++) {
        offsets[c] = (float)-log((double)training->examples[c] * training->weights[c]);
        gains[c] = 1;
    }
    MSENSE_TRY(msense_add_scale(builder, (msense_matrix){offsets, 1, classes},
                                (msense_matrix){gains, 1, classes}, error));
    return msense_add_softmax(builder, error);
}

/* From the log-likelihoods of a clip's rows to those of the clip. */
static msense_status add_evidence(msense_builder *builder, float evidence, msense_error *error) {
    if (evidence == 0)
        return msense_add_total(builder, error);
    const float zero = 0;
    MSENSE_TRY(msense_add_statistics(builder, MSENSE_MEAN, NULL, 0, error));
    return msense_add_scale(builder, (msense_matrix){&zero, 1, 1}, (msense_matrix){&evidence, 1, 1},
                            error);
}

static msense_status train(msense_builder *builder, msense_training *training,
                           const msense_gmm_config *config, bool clips, msense_error *error) {
    const msense_gaussians bank = msense_new_gaussians(
        &training->pool, training->classes * config->components, training->rows.width);
    MSENSE_TRY(fit_bank(training, config, bank, error));
    MSENSE_TRY(msense_add_bank(builder, bank, training->classes, config->components, error));
    if (clips)
        MSENSE_TRY(add_evidence(builder, config->evidence, error));
    return add_posterior(builder, training, error);
}

msense_status msense_train_gmm(msense_builder *builder, const msense_examples *examples,
                               const msense_gmm_config *config, const msense_context *context,
                               msense_error *error) {
    MSENSE_TRY(check_config(config, error));
    msense_training training;
    msense_status status = msense_begin_training(
        builder, examples, MSENSE_ROWS_OR_CLIPS,
        config->standardize ? MSENSE_STANDARDIZED : MSENSE_UNSCALED, context, &training, error);
    if (status == MSENSE_OK) {
        const msense_gmm_config settled = settle(*config, &training);
        status = train(builder, &training, &settled, examples->ends != NULL, error);
    }
    msense_pool_release(&training.pool);
    return status;
}

static msense_status train_background(msense_builder *builder, msense_training *training,
                                      const msense_gmm_config *config, msense_error *error) {
    const msense_gaussians mixture =
        msense_new_gaussians(&training->pool, config->components, training->rows.width);
    msense_em *em = msense_em_new(training, config->components);
    if (!em)
        return msense_out_of_memory(error);
    MSENSE_TRY(msense_em_fit(em, training->rows, config, 0, 1, mixture, error));
    MSENSE_TRY(msense_add_bank(builder, mixture, 1, config->components, error));
    MSENSE_TRY(add_evidence(builder, config->evidence, error));
    return msense_add_softmax(builder, error);
}

msense_status msense_train_background(msense_builder *builder, msense_matrix frames,
                                      const msense_gmm_config *config,
                                      const msense_context *context, msense_error *error) {
    MSENSE_TRY(check_config(config, error));
    MSENSE_REQUIRE(config->evidence > 0, "evidence must be positive");
    msense_training training;
    msense_status status = msense_begin_training(
        builder, &(msense_examples){.rows = frames}, MSENSE_ROWS_ALONE,
        config->standardize ? MSENSE_STANDARDIZED : MSENSE_UNSCALED, context, &training, error);
    if (status == MSENSE_OK) {
        const msense_gmm_config settled = settle(*config, &training);
        status = train_background(builder, &training, &settled, error);
    }
    msense_pool_release(&training.pool);
    return status;
}
