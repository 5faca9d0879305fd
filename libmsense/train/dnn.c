/* The plain network: dense layers and a softmax. */
#include "train/network/network.h"

msense_dnn_config msense_dnn_defaults(void) {
    static const int32_t hidden[] = {128, 128, 128};
    return (msense_dnn_config){.hidden = hidden,
                               .depth = 3,
                               .activation = MSENSE_RELU,
                               .dropout = 0.3F,
                               .standardize = true,
                               .fit = msense_fit_defaults()};
}

static msense_status add_untrained(msense_builder *draft, size_t units,
                                   msense_activation activation, msense_error *error) {
    const size_t inputs = msense_builder_width(draft);
    MSENSE_REQUIRE((uint64_t)inputs * units <= INT32_MAX / 4, "a model must be smaller than 2 GiB");
    const float *zeros = MSENSE_TAKE(&draft->pool, float, (uint64_t)inputs * units);
    if (!zeros)
        return msense_out_of_memory(error);
    return msense_add_dense(draft, (msense_matrix){zeros, inputs, units},
                            (msense_matrix){zeros, 1, units}, activation, error);
}

static msense_status train(msense_builder *builder, msense_builder *draft,
                           msense_training *training, const msense_dnn_config *config,
                           size_t *epochs, msense_error *error) {
    /* In the draft, so that a teacher and augmentation see the rows as they are. */
    if (config->standardize)
        MSENSE_TRY(msense_train_scale(draft, training->rows, training->context, error));
    for (size_t i = 0; i < config->depth; i++) {
        MSENSE_REQUIRE(config->hidden[i] > 0 && config->hidden[i] <= 65536,
                       "hidden: layer %zu must have from 1 to 65536 units", i);
        MSENSE_TRY(add_untrained(draft, (size_t)config->hidden[i], config->activation, error));
        MSENSE_TRY(config->dropout != 0 ? msense_add_dropout(draft, config->dropout, error)
                                        : MSENSE_OK);
    }
    MSENSE_TRY(add_untrained(draft, training->classes, MSENSE_IDENTITY, error));
    MSENSE_TRY(msense_add_softmax(draft, error));
    return msense_fit_draft(builder, training,
                            &(msense_draft){.stages = draft->stages, .count = draft->stage_count},
                            &config->fit, epochs, error);
}

msense_status msense_train_dnn(msense_builder *builder, const msense_examples *examples,
                               const msense_dnn_config *config, const msense_context *context,
                               size_t *epochs, msense_error *error) {
    msense_builder *draft;
    MSENSE_TRY(
        msense_builder_new(context->allocator, msense_builder_width(builder), 0, &draft, error));
    msense_training training;
    msense_status status = msense_begin_training(builder, examples, MSENSE_LABELLED_ROWS,
                                                 MSENSE_UNSCALED, context, &training, error);
    if (status == MSENSE_OK)
        status = train(builder, draft, &training, config, epochs, error);
    msense_pool_release(&training.pool);
    msense_builder_release(draft);
    return status;
}
