/* From stages to layers, and back. */
#include "train/network/network.h"

static bool is_frozen(const msense_draft *draft, size_t index) {
    for (size_t i = 0; i < draft->frozen_count; i++)
        if ((size_t)draft->frozen[i] == index)
            return true;
    return false;
}

/* Returns the scratch that the layer needs. */
static uint64_t set_up(msense_network *network, const msense_draft *draft, size_t index,
                       const msense_setup *setup) {
    static const msense_layer_kind forward_only = {0};
    const msense_stage *stage = &draft->stages[index];
    const msense_layer_kind *kind = msense_layer_kind_of(stage);
    msense_layer *layer = &network->layers[index];
    *layer = (msense_layer){.kind = kind ? kind : &forward_only, .stage = stage};
    for (size_t i = 0; draft->constraints && i < MSENSE_MAX_MATRICES; i++)
        layer->constraints[i] = draft->constraints[index * MSENSE_MAX_MATRICES + i];
    layer->activation = layer->kind->activates ? msense_activation_of(stage) : MSENSE_IDENTITY;
    layer->learns = layer->kind->prepare && !is_frozen(draft, index);
    layer->needs_gradient = layer->learns;
    network->normalizes |= kind == &msense_batch_norm_layer;
    for (size_t side = 0; side < 2; side++) {
        const msense_layer *source =
            stage->input[side] > 0 ? &network->layers[stage->input[side] - 1] : NULL;
        layer->in[side] = source ? source->out : network->inputs;
        layer->needs_gradient |= source && source->needs_gradient;
    }
    layer->out = MSENSE_TAKE(setup->pool, float, msense_padded(setup->rows, stage->out.width));
    layer->gradients =
        MSENSE_TAKE(setup->pool, float,
                    layer->needs_gradient ? msense_padded(setup->rows, stage->out.width) : 0);
    if (layer->kind->prepare)
        return layer->kind->prepare(layer, setup);
    return stage->kind->needs ? stage->kind->needs(stage, setup->rows, setup->lanes).scratch : 0;
}

static msense_status check_layers(const msense_network *network, msense_error *error) {
    const msense_training *training = network->training;
    for (size_t i = 0; i <= network->loss_layer; i++) {
        const msense_layer *layer = &network->layers[i];
        const char *name = layer->stage->kind->name;
        MSENSE_REQUIRE(layer->stage->kind->pace == MSENSE_EACH_ROW,
                       "stage %zu (%s) does not take one row at a time", i, name);
        MSENSE_REQUIRE(!layer->needs_gradient ||
                           (layer->kind->backward && layer->activation != MSENSE_ERF),
                       "stage %zu (%s) cannot be trained through", i, name);
        MSENSE_REQUIRE(!layer->kind->prepare ||
                           !layer->stage->setting[MSENSE_PACKED_TABLES].count ||
                           layer->constraints[0] || layer->constraints[1],
                       "stage %zu (%s) is compressed: retrain it through compression, which keeps "
                       "its form",
                       i, name);
    }
    const msense_layer *last = &network->layers[network->loss_layer];
    const size_t wanted = training->labels         ? training->classes
                          : training->targets.data ? training->targets.width
                                                   : last->stage->out.width;
    MSENSE_REQUIRE(training->labels || training->targets.data || network->config->teacher,
                   "examples need labels, targets or a teacher");
    MSENSE_REQUIRE(last->needs_gradient,
                   "the network has no float layer to train that is not frozen");
    MSENSE_REQUIRE(last->stage->out.width == wanted,
                   "the network has %zu outputs, and the examples need %zu",
                   (size_t)last->stage->out.width, wanted);
    return MSENSE_OK;
}

msense_status msense_network_new(msense_training *training, const msense_draft *draft,
                                 const msense_fit_config *config, msense_random *random,
                                 msense_network *network, msense_error *error) {
    MSENSE_REQUIRE(draft->count > 0, "the network has no layer");
    for (size_t i = 0; i < draft->frozen_count; i++)
        MSENSE_REQUIRE((size_t)draft->frozen[i] < draft->count,
                       "frozen: the network has only %zu stages", draft->count);
    msense_pool *pool = &training->pool;
    const msense_setup setup = {pool, msense_min(config->batch_size, training->rows.rows),
                                training->kernels->lanes, random};
    /* The loss has a softmax of its own. */
    const msense_stage *last = &draft->stages[draft->count - 1];
    const bool ends_in_softmax = last->kind == &msense_softmax_stage &&
                                 last->out.meaning != MSENSE_FEATURES && last->input[0] > 0;
    *network =
        (msense_network){.training = training,
                         .config = config,
                         .layer_count = draft->count,
                         .loss_layer = ends_in_softmax ? last->input[0] - 1U : draft->count - 1,
                         .batch_size = setup.rows,
                         .classifies = ends_in_softmax || training->labels};
    network->layers = MSENSE_TAKE(pool, msense_layer, draft->count);
    network->inputs = MSENSE_TAKE(pool, float, msense_padded(setup.rows, training->rows.width));
    network->mixings = MSENSE_TAKE(pool, msense_mixing, setup.rows);
    network->wanted = MSENSE_TAKE(
        pool, float, (uint64_t)setup.rows * draft->stages[network->loss_layer].out.width);
    uint64_t scratch = 0;
    size_t widest = 0;
    for (size_t i = 0; !pool->failed && i < draft->count; i++) {
        const uint64_t needed = set_up(network, draft, i, &setup);
        scratch = needed > scratch ? needed : scratch;
        widest = msense_max(widest, draft->stages[i].out.width);
    }
    network->scratch = MSENSE_TAKE(pool, uint8_t, scratch);
    for (size_t side = 0; side < 2; side++)
        network->spare[side] =
            msense_pool_take_unzeroed(pool, (uint64_t)setup.rows * widest, sizeof(float));
    MSENSE_TRY(pool->failed ? msense_out_of_memory(error) : check_layers(network, error));
    return config->teacher ? msense_open_teacher(network, error) : MSENSE_OK;
}

static size_t reader_count(const msense_network *network, size_t value) {
    size_t count = 0;
    for (size_t i = 0; i < network->layer_count; i++)
        count += network->layers[i].stage->input[0] == value ||
                 network->layers[i].stage->input[1] == value;
    return count;
}

msense_status msense_network_emit(msense_network *network, msense_builder *builder,
                                  msense_error *error) {
    size_t *places = MSENSE_TAKE(&network->training->pool, size_t, network->layer_count + 1);
    if (!places)
        return msense_out_of_memory(error);
    for (size_t i = 0; i < network->layer_count; i++) {
        const size_t input = network->layers[i].stage->input[0];
        if (network->layers[i].kind == &msense_batch_norm_layer && input > 0 &&
            reader_count(network, input) == 1)
            msense_fold_batch_norm(&network->layers[i], &network->layers[input - 1]);
    }
    places[0] = msense_builder_value(builder);
    for (size_t i = 0; i < network->layer_count; i++) {
        const msense_layer *layer = &network->layers[i];
        const uint16_t *input = layer->stage->input;
        MSENSE_TRY(msense_builder_select(builder, places[input[0]], error));
        if (!layer->folded)
            MSENSE_TRY(layer->kind->emit
                           ? layer->kind->emit(layer, builder, error)
                           : msense_append_copy(builder, *layer->stage, places[input[0]],
                                                places[input[1]], error));
        for (size_t matrix = 0; matrix < MSENSE_MAX_MATRICES; matrix++)
            if (layer->constraints[matrix])
                layer->constraints[matrix]->store(layer->constraints[matrix], builder,
                                                  &builder->stages[builder->current - 1]);
        places[i + 1] = msense_builder_value(builder);
    }
    return builder->pool.failed ? msense_out_of_memory(error) : MSENSE_OK;
}
