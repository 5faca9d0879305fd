/* Training a fully connected classifier: epochs, validation and stopping. */
#include "train/network.h"

msense_dnn_config msense_dnn_defaults(void) {
    static const int32_t hidden[] = {128, 128, 128};
    return (msense_dnn_config){.hidden = hidden,
                               .depth = 3,
                               .activation = MSENSE_RELU,
                               .optimizer = MSENSE_ADAM,
                               .learning_rate = 1e-3F,
                               .momentum = 0.9F,
                               .weight_decay = 3e-4F,
                               .dropout = 0.3F,
                               .batch_size = 64,
                               .epochs = 200,
                               .patience = 10,
                               .tolerance = 1e-3F,
                               .standardize = true};
}

static msense_status check_config(const msense_dnn_config *config, msense_error *error) {
    MSENSE_REQUIRE(config->depth < MSENSE_MAX_STAGES / 2, "hidden has too many layers");
    for (size_t i = 0; i < config->depth; i++)
        MSENSE_REQUIRE(config->hidden[i] > 0 && config->hidden[i] <= 65536,
                       "hidden: layer %zu must have from 1 to 65536 units", i);
    MSENSE_REQUIRE((unsigned)config->activation <= MSENSE_TANH, "activation is unknown");
    MSENSE_REQUIRE((unsigned)config->optimizer <= MSENSE_SGD, "optimizer is unknown");
    MSENSE_REQUIRE(config->learning_rate > 0, "learning_rate must be positive");
    MSENSE_REQUIRE(config->momentum >= 0 && config->momentum < 1, "momentum must be in [0, 1)");
    MSENSE_REQUIRE(config->weight_decay >= 0 && config->weight_decay < 1,
                   "weight_decay must be in [0, 1)");
    MSENSE_REQUIRE(config->dropout >= 0 && config->dropout < 1, "dropout must be in [0, 1)");
    MSENSE_REQUIRE(config->validation >= 0 && config->validation < 1,
                   "validation must be in [0, 1)");
    MSENSE_REQUIRE(config->tolerance >= 0, "tolerance must be 0 or more");
    MSENSE_REQUIRE(config->batch_size > 0, "batch_size must be positive");
    MSENSE_REQUIRE(config->epochs > 0, "epochs must be positive");
    return MSENSE_OK;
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

/* Goes through the rows in batches, learning if there is a `config`, and gives their mean loss. */
static msense_status run_epoch(msense_network *network, const msense_dnn_config *config,
                               const uint32_t *rows, size_t count, msense_random *random,
                               size_t epoch, double *loss, msense_error *error) {
    *loss = 0;
    for (size_t first = 0; first < count; first += network->batch_size) {
        const size_t batch = msense_min(network->batch_size, count - first);
        *loss += msense_network_loss(network, rows + first, batch, config ? random : NULL);
        if (config) {
            msense_network_descend(network, config);
            MSENSE_TRY(msense_report(network->training->context, epoch, config->epochs, error));
        }
    }
    *loss /= (double)count;
    if (!isfinite(*loss))
        return MSENSE_FAIL(error, MSENSE_BAD_ARGUMENT,
                           "training diverged in epoch %zu; lower learning_rate", epoch + 1);
    return MSENSE_OK;
}

static size_t parameter_count(const msense_network *network) {
    size_t count = 0;
    for (size_t i = 0; i < network->layer_count; i++)
        count += network->layers[i].weights.count + network->layers[i].bias.count;
    return count;
}

static void copy_parameters(msense_network *network, float *saved, bool restore) {
    for (size_t i = 0; i < 2 * network->layer_count; i++) {
        const msense_layer *layer = &network->layers[i / 2];
        const msense_parameters *part = i % 2 == 0 ? &layer->weights : &layer->bias;
        msense_copy(restore ? part->values : saved, restore ? saved : part->values, part->count);
        saved += part->count;
    }
}

static msense_status fit(msense_training *training, msense_network *network,
                         const msense_dnn_config *config, msense_random *random, size_t *epochs,
                         msense_error *error) {
    uint32_t *order = MSENSE_TAKE(&training->pool, uint32_t, training->rows.rows);
    float *best =
        MSENSE_TAKE(&training->pool, float, config->validation > 0 ? parameter_count(network) : 0);
    if (!best)
        return msense_out_of_memory(error);
    const size_t kept = set_aside(training, config->validation, random, order);
    const size_t aside = training->rows.rows - kept;
    MSENSE_REQUIRE(aside > 0 || config->validation == 0,
                   "validation: that share is no example at all");

    double best_loss = INFINITY;
    size_t stalled = 0;
    for (*epochs = 0;
         *epochs < config->epochs && (config->patience == 0 || stalled < config->patience);
         ++*epochs) {
        double loss;
        msense_shuffle(random, order, kept);
        MSENSE_TRY(run_epoch(network, config, order, kept, random, *epochs, &loss, error));
        if (aside > 0)
            MSENSE_TRY(
                run_epoch(network, NULL, order + kept, aside, random, *epochs, &loss, error));
        stalled = loss < best_loss - config->tolerance ? 0 : stalled + 1;
        if (loss < best_loss && aside > 0)
            copy_parameters(network, best, false);
        best_loss = loss < best_loss ? loss : best_loss;
    }
    if (aside > 0)
        copy_parameters(network, best, true);
    return MSENSE_OK;
}

static msense_status train(msense_builder *builder, msense_training *training,
                           const msense_dnn_config *config, size_t *epochs, msense_error *error) {
    msense_random random = msense_random_for(config->seed, 0);
    msense_network network;
    MSENSE_TRY(msense_network_new(training, config, &random, &network, error));
    MSENSE_TRY(fit(training, &network, config, &random, epochs, error));
    for (size_t i = 0; i < network.layer_count; i++)
        if (network.layers[i].kind->emit)
            MSENSE_TRY(network.layers[i].kind->emit(&network.layers[i], builder, error));
    return msense_add_softmax(builder, error);
}

msense_status msense_train_dnn(msense_builder *builder, const msense_examples *examples,
                               const msense_dnn_config *config, const msense_context *context,
                               size_t *epochs, msense_error *error) {
    MSENSE_TRY(check_config(config, error));
    msense_training training;
    size_t unwanted;
    msense_status status = msense_begin_training(
        builder, examples, false, config->standardize ? MSENSE_STANDARDIZED : MSENSE_UNSCALED,
        context, &training, error);
    if (status == MSENSE_OK)
        status = train(builder, &training, config, epochs ? epochs : &unwanted, error);
    msense_pool_release(&training.pool);
    return status;
}
