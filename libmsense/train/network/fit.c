/* Fitting a network: epochs, validation and stopping. */
#include "model/model.h"
#include "train/network/network.h"

msense_fit_config msense_fit_defaults(void) {
    return (msense_fit_config){.optimizer = MSENSE_ADAM,
                               .learning_rate = 1e-3F,
                               .momentum = 0.9F,
                               .weight_decay = 3e-4F,
                               .batch_size = 64,
                               .epochs = 200,
                               .patience = 10,
                               .tolerance = 1e-3F,
                               .imitation = 1,
                               .temperature = 1};
}

static msense_status check_config(const msense_fit_config *config, size_t width,
                                  msense_error *error) {
    MSENSE_REQUIRE((unsigned)config->optimizer <= MSENSE_SGD, "optimizer is unknown");
    MSENSE_REQUIRE(config->learning_rate > 0, "learning_rate must be positive");
    MSENSE_REQUIRE(config->momentum >= 0 && config->momentum < 1, "momentum must be in [0, 1)");
    MSENSE_REQUIRE(config->weight_decay >= 0 && config->weight_decay < 1,
                   "weight_decay must be in [0, 1)");
    MSENSE_REQUIRE(config->validation >= 0 && config->validation < 1,
                   "validation must be in [0, 1)");
    MSENSE_REQUIRE(config->tolerance >= 0, "tolerance must be 0 or more");
    MSENSE_REQUIRE(config->batch_size > 0, "batch_size must be positive");
    MSENSE_REQUIRE(config->epochs > 0, "epochs must be positive");
    MSENSE_REQUIRE(config->mixup >= 0 && config->mixup <= 1, "mixup must be from 0 to 1");
    MSENSE_REQUIRE(config->jitter >= 0 && config->jitter <= 10, "jitter must be from 0 to 10");
    MSENSE_REQUIRE(config->imitation >= 0 && config->imitation <= 1,
                   "imitation must be from 0 to 1");
    MSENSE_REQUIRE(config->temperature >= 0.01F && config->temperature <= 100,
                   "temperature must be from 0.01 to 100");
    if (config->channels == 0)
        return MSENSE_OK;
    MSENSE_REQUIRE(width % config->channels == 0, "channels must divide the width of a row");
    return msense_augment(&config->augment, (msense_matrix){NULL, 0, config->channels}, 0, NULL, 0,
                          error);
}

/* Orders the rows so that those to learn from come first, and returns how many they are. Each
 * class gives its share to validation, but keeps at least one row. */
static size_t set_aside(const msense_training *training, float share, msense_random *random,
                        uint32_t *order) {
    size_t kept = 0;
    size_t aside = training->rows.rows;
    for (size_t c = 0; c < training->classes; c++) {
        const size_t count = training->examples[c];
        size_t owed = msense_min((size_t)((float)count * share + 0.5F), count - 1);
        for (size_t i = 0; i < count; i++) {
            const bool given = msense_random_below(random, count - i) < owed;
            order[given ? --aside : kept++] = (uint32_t)(training->starts[c] + i);
            owed -= given;
        }
    }
    return kept;
}

/* Goes through the rows in batches, learning if there is `noise`, and gives their mean loss. */
static msense_status run_epoch(msense_network *network, const uint32_t *rows, size_t count,
                               msense_random *noise, size_t epoch, double *loss,
                               msense_error *error) {
    const msense_fit_config *config = network->config;
    *loss = 0;
    for (size_t first = 0; first < count; first += network->batch_size) {
        /* A last batch is filled up from the one before, where a few rows would give poor
         * statistics. */
        const size_t left = count - first;
        const size_t batch =
            msense_min(network->batch_size, noise && network->normalizes ? count : left);
        const size_t start = msense_min(first, count - batch);
        double batch_loss;
        MSENSE_TRY(msense_network_loss(network, rows + start, batch, noise, &batch_loss, error));
        *loss += batch_loss * (double)msense_min(left, batch) / (double)batch;
        if (noise)
            msense_network_descend(network, ((double)epoch + ((double)first + 1) / (double)count) /
                                                (double)config->epochs);
        MSENSE_TRY(msense_report(network->training->context, epoch, config->epochs, error));
    }
    *loss /= (double)count;
    if (!isfinite(*loss))
        return MSENSE_FAIL(error, MSENSE_BAD_ARGUMENT,
                           "training diverged in epoch %zu; lower learning_rate", epoch + 1);
    return MSENSE_OK;
}

typedef enum copying { COUNT, SAVE, RESTORE } copying;

/* Returns how many parameters there are. */
static size_t copy_parameters(const msense_network *network, copying way, float *saved) {
    size_t count = 0;
    for (size_t i = 0; i < MSENSE_PARTS * network->layer_count; i++) {
        const msense_parameters *part = &network->layers[i / MSENSE_PARTS].parts[i % MSENSE_PARTS];
        if (way == SAVE)
            msense_copy(saved + count, part->values, part->count);
        if (way == RESTORE)
            msense_copy(part->values, saved + count, part->count);
        count += part->count;
    }
    return count;
}

static msense_status fit(msense_network *network, msense_random *random, size_t *epochs,
                         msense_error *error) {
    msense_training *training = network->training;
    const msense_fit_config *config = network->config;
    uint32_t *order = MSENSE_TAKE(&training->pool, uint32_t, training->rows.rows);
    float *best = MSENSE_TAKE(&training->pool, float,
                              config->validation > 0 ? copy_parameters(network, COUNT, NULL) : 0);
    if (!best)
        return msense_out_of_memory(error);
    const size_t kept = set_aside(training, config->validation, random, order);
    const size_t aside = training->rows.rows - kept;
    MSENSE_REQUIRE(aside > 0 || config->validation == 0,
                   "validation: that share is no example at all");
    MSENSE_TRY(config->pretrain_epochs > 0 ? msense_pretrain(network, order, kept, random, error)
                                           : MSENSE_OK);

    double best_loss = INFINITY;
    size_t stalled = 0;
    for (*epochs = 0;
         *epochs < config->epochs && (config->patience == 0 || stalled < config->patience);
         ++*epochs) {
        double loss;
        msense_shuffle(random, order, kept);
        MSENSE_TRY(run_epoch(network, order, kept, random, *epochs, &loss, error));
        if (aside > 0)
            MSENSE_TRY(run_epoch(network, order + kept, aside, NULL, *epochs, &loss, error));
        stalled = loss < best_loss - config->tolerance ? 0 : stalled + 1;
        if (loss < best_loss && aside > 0)
            copy_parameters(network, SAVE, best);
        best_loss = loss < best_loss ? loss : best_loss;
    }
    if (aside > 0)
        copy_parameters(network, RESTORE, best);
    return MSENSE_OK;
}

msense_status msense_fit_draft(msense_builder *builder, msense_training *training,
                               const msense_draft *draft, const msense_fit_config *config,
                               size_t *epochs, msense_error *error) {
    MSENSE_TRY(check_config(config, training->rows.width, error));
    msense_random random = msense_random_for(config->seed, 0);
    msense_network network;
    size_t unwanted;
    MSENSE_TRY(msense_network_new(training, draft, config, &random, &network, error));
    MSENSE_TRY(fit(&network, &random, epochs ? epochs : &unwanted, error));
    return msense_network_emit(&network, builder, error);
}

msense_status msense_train_network(msense_builder *builder, const msense_model *draft,
                                   const int32_t *frozen, size_t frozen_count,
                                   const msense_examples *examples, const msense_fit_config *config,
                                   const msense_context *context, size_t *epochs,
                                   msense_error *error) {
    MSENSE_REQUIRE(draft->input.width == msense_builder_width(builder),
                   "the network takes rows of %zu, and would be given rows of %zu",
                   (size_t)draft->input.width, msense_builder_width(builder));
    msense_training training;
    msense_status status = msense_begin_training(builder, examples, MSENSE_ROWS_OR_TARGETS,
                                                 MSENSE_UNSCALED, context, &training, error);
    if (status == MSENSE_OK)
        status = msense_fit_draft(
            builder, &training,
            &(msense_draft){draft->stages, draft->stage_count, frozen, frozen_count, NULL}, config,
            epochs, error);
    msense_pool_release(&training.pool);
    return status;
}
