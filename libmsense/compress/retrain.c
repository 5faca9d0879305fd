#include "compress/retrain.h"

msense_fit_config msense_retraining_defaults(size_t row_count) {
    enum { STEPS = 2000, LEAST_EPOCHS = 3 };
    msense_fit_config fit = msense_fit_defaults();
    const size_t batches = msense_max((row_count + fit.batch_size - 1) / fit.batch_size, 1);
    fit.epochs = msense_max(STEPS / batches, LEAST_EPOCHS);
    fit.patience = 0;
    fit.learning_rate = 3e-3F;
    fit.anneal = true;
    fit.weight_decay = 0;
    fit.mixup = 0.5F;
    fit.temperature = 4;
    return fit;
}

msense_status msense_plan_retraining(const msense_model *model, const msense_examples *examples,
                                     const msense_fit_config *fit, const msense_context *context,
                                     msense_retraining *retraining, msense_error *error) {
    *retraining = (msense_retraining){.examples = examples, .context = context};
    if (!examples)
        return MSENSE_OK;
    MSENSE_TRY(msense_require_rows(model, &examples->rows, context, error));
    retraining->fit = fit ? *fit : msense_retraining_defaults(examples->rows.rows);
    MSENSE_REQUIRE(retraining->fit.patience == 0 && retraining->fit.validation == 0 &&
                       retraining->fit.pretrain_epochs == 0,
                   "retraining takes no patience, validation or pretraining");
    if (!retraining->fit.teacher)
        retraining->fit.teacher = model;
    return MSENSE_OK;
}
