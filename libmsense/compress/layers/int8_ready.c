/* Rearranging a float network before it is quantised. */
#include "compress/layers/int8.h"
#include "msense/features.h"

/* How much more rounding noise, in power, is put up with before a stage is spent on it. */
#define TOLERATED_NOISE 64.0
#define DEVIATIONS_IN_RANGE 4.0

bool msense_suits_int8(const msense_stage *stage) {
    if (!msense_is_linear(stage))
        return false;
    msense_weights weights = stage->kind->weights(stage, 0);
    weights.stage = stage;
    const msense_packing packing = msense_packing_of(weights);
    return packing.structure == MSENSE_FULL &&
           (packing.coding <= MSENSE_FLOAT16 ||
            (packing.coding == MSENSE_UNIFORM && packing.levels == UINT8_MAX));
}

/* Of each channel that the first layer reads. Later ones read what training has evened out. */
typedef struct job {
    msense_matrix rows;
    size_t layer;
    size_t value;
    size_t channels;
    double count;
    double *means;
    double *squares; /* about the means */
} job;

static void add_moments(void *user, size_t value, size_t first, msense_matrix rows) {
    (void)first;
    job *j = user;
    const float *end = rows.data + rows.rows * rows.width;
    for (const float *x = rows.data; value == j->value && x < end; x += j->channels) {
        const double share = 1 / ++j->count;
        for (size_t c = 0; c < j->channels; c++) {
            const double miss = x[c] - j->means[c];
            j->means[c] += miss * share;
            j->squares[c] += miss * (x[c] - j->means[c]);
        }
    }
}

static msense_status begin(msense_rewrite *r, msense_error *error) {
    job *j = r->job;
    while (!msense_suits_int8(&r->model->stages[j->layer]))
        j->layer++;
    j->value = r->model->stages[j->layer].input[0];
    j->channels = msense_linear_shape(&r->model->stages[j->layer]).geometry.channels;
    j->means = MSENSE_TAKE(&r->pool, double, j->channels);
    j->squares = MSENSE_TAKE(&r->pool, double, j->channels);
    return j->squares ? msense_watch_values(r, j->rows, add_moments, j, error)
                      : msense_out_of_memory(error);
}

static size_t channel_of(const msense_linear *layer, size_t weight) {
    const size_t in_group = layer->geometry.channels / layer->groups;
    const size_t group = weight % layer->filters / (layer->filters / layer->groups);
    return group * in_group + weight / layer->filters % in_group;
}

/* Scales each channel to its own range and undoes that in the weights, if sharing one range would
 * drown the small ones. Padding is 0 after scaling, so a padded input is not shifted. */
static msense_status even_out(msense_rewrite *r, const msense_linear *layer, msense_error *error) {
    const job *j = r->job;
    const msense_geometry *g = &layer->geometry;
    const bool padded = g->height.before || g->height.after || g->width.before || g->width.after;
    float *offsets = MSENSE_TAKE(&r->scratch, float, j->channels);
    float *reaches = MSENSE_TAKE(&r->scratch, float, j->channels);
    if (!reaches)
        return msense_out_of_memory(error);
    double shared_reach = 0;
    for (size_t c = 0; c < j->channels; c++) {
        const double reach =
            DEVIATIONS_IN_RANGE * sqrt(j->squares[c] / j->count) + fabs(j->means[c]);
        offsets[c] = padded ? 0 : (float)j->means[c];
        reaches[c] = (float)(reach - (1 - 1e-6) * fabs(offsets[c]) + 1e-30);
        shared_reach = reach > shared_reach ? reach : shared_reach;
    }
    double excess = 0;
    for (size_t i = 0; i < layer->depth * layer->filters; i++) {
        const double own = reaches[channel_of(layer, i)];
        excess += (double)layer->weights[i] * layer->weights[i] *
                  (shared_reach * shared_reach - TOLERATED_NOISE * own * own);
    }
    if (!(excess > 0))
        return MSENSE_OK;
    for (size_t i = 0; i < layer->depth * layer->filters; i++) {
        layer->bias[i % layer->filters] += layer->weights[i] * offsets[channel_of(layer, i)];
        layer->weights[i] *= reaches[channel_of(layer, i)];
    }
    for (size_t c = 0; c < j->channels; c++)
        reaches[c] = 1 / reaches[c];
    return msense_add_scale(r->builder, (msense_matrix){offsets, 1, j->channels},
                            (msense_matrix){reaches, 1, j->channels}, error);
}

static msense_status ready_stage(msense_rewrite *r, size_t index, msense_error *error) {
    msense_stage stage = r->model->stages[index];
    if (!msense_suits_int8(&stage))
        return msense_keep_stage(r, index, error);
    const msense_activation activation = msense_activation_of(&stage);
    if (!msense_clamps_only(activation))
        stage.setting[MSENSE_ACTIVATION].count = MSENSE_IDENTITY;
    const size_t input = r->builder->current;
    msense_linear layer;
    if (index == ((const job *)r->job)->layer) {
        MSENSE_TRY(msense_read_linear(&stage, &r->scratch, &layer, error));
        MSENSE_TRY(even_out(r, &layer, error));
    }
    MSENSE_TRY(r->builder->current == input ? msense_append_copy(r->builder, stage, input, 0, error)
                                            : msense_add_linear(r->builder, &layer, error));
    return msense_clamps_only(activation) ? MSENSE_OK
                                          : msense_add_activation(r->builder, activation, error);
}

msense_status msense_ready_for_int8(const msense_model *model, msense_matrix rows,
                                    const msense_context *context, msense_model **result,
                                    msense_error *error) {
    return msense_rewrite_model(model, (msense_rewriter){begin, ready_stage}, &(job){.rows = rows},
                                context, result, error);
}
