/* Pruning whole units and channels, which leaves smaller plain layers. */
#include "classifiers/network/recurrent.h"
#include "compress/retrain.h"
#include "train/sort.h"

/* Which of a value's numbers stay: number i does if kept[i % channels]. NULL for all. */
typedef struct survivors {
    const uint8_t *kept;
    size_t channels;
    size_t count;
} survivors;

typedef struct job {
    const msense_model *first; /* before any round */
    msense_choice choice;
    double share; /* of its units that are to stay */
    survivors *values;
} job;

static const msense_geometry *geometry_of(const msense_stage *pool) {
    return pool->table[MSENSE_POOL_GEOMETRY].data;
}

/* Whether a stage keeps that many channels apart. */
static bool passes_on(const msense_stage *stage, size_t channels) {
    if (stage->kind == &msense_conv_stage) {
        const msense_conv conv = msense_conv_of(stage);
        return msense_is_depthwise(&conv) && conv.filters == channels;
    }
    return stage->kind == &msense_activate_stage ||
           (stage->kind == &msense_pool_stage && geometry_of(stage)->channels == channels) ||
           (stage->kind == &msense_affine_stage && msense_affine_terms(stage).width == channels);
}

/* Whether it has plain weights, whose rows take those channels in turn. */
static bool takes_up(const msense_stage *stage, size_t channels) {
    if (msense_is_plain_linear(stage))
        return msense_linear_shape(stage).geometry.channels % channels == 0;
    return stage->kind == &msense_recurrent_stage && !stage->setting[MSENSE_PACKED_TABLES].count &&
           msense_rnn_of(stage).inputs % channels == 0;
}

/* The stage that alone reads what another writes, or NULL. */
static const msense_stage *after(const msense_model *model, const msense_stage *stage) {
    const size_t value = (size_t)(stage - model->stages) + 1;
    for (size_t i = value; msense_reader_count(model, value) == 1 && i < model->stage_count; i++)
        if (model->stages[i].input[0] == value)
            return &model->stages[i];
    return NULL;
}

/* The one layer that a layer's channels end in, or NULL. */
static const msense_stage *consumer_of(const msense_model *model, const msense_stage *layer) {
    const size_t channels = layer->setting[MSENSE_FILTERS].count;
    const msense_stage *stage = after(model, layer);
    while (stage && passes_on(stage, channels))
        stage = after(model, stage);
    return stage && takes_up(stage, channels) ? stage : NULL;
}

/* Multiplies each channel's strength by the energy of its rows or columns of a stage's weights. */
static msense_status weigh(msense_rewrite *r, const msense_stage *stage, bool by_rows,
                           size_t channels, double *strengths, msense_error *error) {
    const msense_weights shape = stage->kind->weights(stage, 0);
    float *weights = MSENSE_TAKE(&r->scratch, float, (uint64_t)shape.depth * shape.columns);
    double *energies = MSENSE_TAKE(&r->scratch, double, channels);
    if (!energies)
        return msense_out_of_memory(error);
    msense_read_filters(stage, weights);
    for (size_t row = 0, channel = 0; row < shape.depth; row++) {
        for (size_t column = 0; column < shape.columns; column++, weights++)
            energies[by_rows ? channel : column] += (double)*weights * *weights;
        channel = channel + 1 < channels ? channel + 1 : 0;
    }
    for (size_t c = 0; c < channels; c++)
        strengths[c] *= sqrt(energies[c]);
    return MSENSE_OK;
}

static msense_status choose_survivors(msense_rewrite *r, size_t index, msense_error *error) {
    const job *j = r->job;
    const msense_stage *layer = &r->model->stages[index];
    const msense_stage *consumer = consumer_of(r->model, layer);
    const size_t channels = layer->setting[MSENSE_FILTERS].count;
    const double wanted = j->share * j->first->stages[index].setting[MSENSE_FILTERS].count + 0.5;
    uint8_t *kept = MSENSE_TAKE(&r->pool, uint8_t, channels);
    double *strengths = MSENSE_TAKE(&r->scratch, double, channels);
    msense_keyed *keys = MSENSE_TAKE(&r->scratch, msense_keyed, 2 * (uint64_t)channels);
    if (!kept || !keys)
        return msense_out_of_memory(error);
    const survivors chosen = {kept, channels, msense_min(msense_max((size_t)wanted, 1), channels)};
    for (size_t c = 0; c < channels; c++)
        strengths[c] = 1;
    for (const msense_stage *stage = layer; stage != consumer; stage = after(r->model, stage)) {
        j->values[stage - r->model->stages + 1] = chosen;
        if (msense_is_linear(stage))
            MSENSE_TRY(weigh(r, stage, false, channels, strengths, error));
        for (size_t c = 0; stage->kind == &msense_affine_stage && c < channels; c++)
            strengths[c] *= fabs(msense_affine_terms(stage).data[c]);
    }
    MSENSE_TRY(weigh(r, consumer, true, channels, strengths, error));
    for (size_t c = 0; c < channels; c++)
        keys[c] = (msense_keyed){msense_key_of((float)-strengths[c]), (uint32_t)c};
    const msense_keyed *falling = msense_sort_keyed(keys, keys + channels, channels, 0, UINT32_MAX);
    for (size_t rank = 0; rank < chosen.count; rank++)
        kept[falling[rank].row] = true;
    return MSENSE_OK;
}

static size_t left_of(size_t count, survivors s) {
    return s.kept ? count / s.channels * s.count : count;
}

/* Closes up `count` items of `size` floats, and returns how many are left. */
static size_t close_up(float *items, size_t count, size_t size, survivors s) {
    for (size_t i = 0, left = 0; s.kept && i < count; i++)
        if (s.kept[i % s.channels])
            memmove(items + left++ * size, items + i * size, size * sizeof *items);
    return left_of(count, s);
}

static msense_status narrow_linear(msense_rewrite *r, const msense_stage *stage, survivors in,
                                   survivors out, msense_error *error) {
    msense_linear layer;
    MSENSE_TRY(msense_read_linear(stage, &r->scratch, &layer, error));
    close_up(layer.weights, layer.depth * layer.filters, 1, out);
    layer.filters = close_up(layer.bias, layer.filters, 1, out);
    layer.geometry.channels = (uint32_t)left_of(layer.geometry.channels, in);
    if (layer.groups > 1)
        layer.groups = layer.filters;
    else
        layer.depth = close_up(layer.weights, layer.depth, layer.filters, in);
    return msense_add_linear(r->builder, &layer, error);
}

static msense_status narrow_stage(msense_rewrite *r, size_t index, msense_error *error) {
    const job *j = r->job;
    msense_stage stage = r->model->stages[index];
    if (msense_is_chosen(r->model, j->choice, index) &&
        consumer_of(r->model, &r->model->stages[index]))
        MSENSE_TRY(choose_survivors(r, index, error));
    const survivors in = j->values[stage.input[0]];
    const survivors out = j->values[index + 1];
    if ((!in.kept && !out.kept) || stage.kind == &msense_activate_stage)
        return msense_keep_stage(r, index, error);
    if (msense_is_linear(&stage))
        return narrow_linear(r, &stage, in, out, error);
    if (stage.kind == &msense_pool_stage) {
        msense_geometry geometry = *geometry_of(&stage);
        geometry.channels = (uint32_t)in.count;
        return msense_add_pool(r->builder, &geometry,
                               (msense_pooling)stage.setting[MSENSE_POOLING].count, error);
    }
    /* What is left has its channels in its first table: an affine stage, or a recurrent layer. */
    const size_t size = stage.table[0].size / 4;
    float *table = MSENSE_TAKE(&r->scratch, float, 2 * (uint64_t)size);
    if (!table)
        return msense_out_of_memory(error);
    if (stage.kind == &msense_affine_stage) {
        msense_copy(table, stage.table[MSENSE_TERMS].data, size);
        stage.table[MSENSE_TERMS] =
            (msense_table){table, 4 * (uint32_t)close_up(table, size, 1, in)};
        stage.setting[MSENSE_CHANNELS] = msense_count(in.count);
    } else {
        const msense_weights weights = stage.kind->weights(&stage, 0);
        msense_read_weights(weights, table + size);
        const size_t depth = close_up(table + size, weights.depth, weights.columns, in);
        msense_pack_panels(msense_by_rows(table + size, weights.columns), depth, weights.columns,
                           table);
        stage.table[MSENSE_WEIGHTS] =
            (msense_table){table, 4 * (uint32_t)msense_padded(depth, weights.columns)};
    }
    return msense_append_copy(r->builder, stage, r->builder->current, 0, error);
}

static msense_status begin(msense_rewrite *r, msense_error *error) {
    job *j = r->job;
    MSENSE_REQUIRE(r->model->stage_count == j->first->stage_count,
                   "the network has stages that are only for training");
    bool any = false;
    for (size_t i = 0; i < r->model->stage_count; i++) {
        const bool chosen = msense_is_chosen(r->model, j->choice, i);
        const bool can = chosen && consumer_of(r->model, &r->model->stages[i]);
        MSENSE_REQUIRE(can || !chosen || j->choice.count == 0,
                       "stage %zu does not feed just one plain layer", i);
        any |= can;
    }
    MSENSE_REQUIRE(any, "the model has no plain layer that feeds just one other");
    j->values = MSENSE_TAKE(&r->pool, survivors, r->model->stage_count + 1);
    return j->values ? MSENSE_OK : msense_out_of_memory(error);
}

static msense_status prune_in_rounds(const void *user, const msense_retraining *retraining,
                                     msense_model **result, msense_error *error) {
    enum { MOST_ROUNDS = 5 }; /* of which the last has half of the epochs */
    job j = *(const job *)user;
    const double sparsity = 1 - j.share;
    msense_fit_config fit = retraining->examples ? *retraining->fit : (msense_fit_config){0};
    const size_t epochs = fit.epochs;
    const size_t rounds = msense_min(epochs / 2 + 1, MOST_ROUNDS);
    const size_t early_epochs = epochs / 2 / msense_max(rounds - 1, 1);
    const msense_retraining each = {j.first, retraining->examples, &fit, retraining->context};

    msense_model *latest = NULL;
    for (size_t round = 1; round <= rounds; round++, fit.seed++) {
        msense_model *before = latest;
        j.share = 1 - sparsity * (1 - msense_left_to_prune((double)round / (double)rounds));
        const msense_status status =
            msense_rewrite_model(before ? before : j.first, (msense_rewriter){begin, narrow_stage},
                                 &j, each.context, &latest, error);
        msense_release(each.context->allocator, before);
        MSENSE_TRY(status);
        fit.epochs = round < rounds ? early_epochs : epochs - (rounds - 1) * early_epochs;
        MSENSE_TRY(msense_retrain(&latest, each, error));
    }
    *result = latest;
    return MSENSE_OK;
}

msense_status msense_prune_units(const msense_model *model, float sparsity, const int32_t *stages,
                                 size_t stage_count, const msense_examples *examples,
                                 const msense_fit_config *fit, const msense_context *context,
                                 msense_model **result, msense_error *error) {
    MSENSE_REQUIRE(sparsity >= 0 && sparsity < 1, "sparsity must be in [0, 1)");
    const job j = {model,
                   {stages, stage_count, msense_is_plain_linear, MSENSE_PLAIN_LINEAR},
                   1.0 - sparsity,
                   NULL};
    MSENSE_TRY(msense_check_choice(model, j.choice, error));
    return msense_run_method(prune_in_rounds, &j,
                             (msense_retraining){model, examples, fit, context}, result, error);
}
