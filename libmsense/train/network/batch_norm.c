/* Batch normalisation (Ioffe and Szegedy, 2015). */
#include "train/network/layer.h"

#define ADDED_VARIANCE 1e-5F
#define FORGETTING 0.1F

/* Rows of `own`, each with a float for every channel. The first two are the affine kernel's terms,
 * and the last three the blend kernel's. */
enum { GAIN, SHIFT, MEAN, VARIANCE, TO_GRADIENT, TO_ONE, TO_INPUT, OWN_ROWS };

static size_t channels_of(const msense_layer *layer) {
    return layer->stage->setting[MSENSE_CHANNELS].count;
}

static float *row(const msense_layer *layer, size_t which) {
    return (float *)layer->own + which * channels_of(layer);
}

static msense_matrix pixels_of(const msense_layer *layer, const msense_pass *pass) {
    return (msense_matrix){layer->in[0],
                           pass->rows * (layer->stage->out.width / channels_of(layer)),
                           channels_of(layer)};
}

/* The bias part has the learnt gains and then the shifts, since neither should decay. The
 * statistics are the running means and variances, and then the weight that they have gathered. */
static uint64_t prepare(msense_layer *layer, const msense_setup *setup) {
    const size_t channels = channels_of(layer);
    layer->parts[MSENSE_BIAS_PART] = msense_new_parameters(setup->pool, 2 * (uint64_t)channels);
    layer->parts[MSENSE_STATISTICS_PART] =
        msense_new_parameters(setup->pool, 2 * (uint64_t)channels + 1);
    layer->own = MSENSE_TAKE(setup->pool, float, (uint64_t)OWN_ROWS * channels);
    if (layer->own)
        msense_copy(layer->parts[MSENSE_BIAS_PART].values, layer->stage->table[MSENSE_TERMS].data,
                    2 * channels);
    return 0;
}

static float per_deviation(float variance) {
    return 1 / __builtin_sqrtf(variance + ADDED_VARIANCE);
}

static void set_terms(const msense_layer *layer, const float *means, const float *variances) {
    const float *learnt = layer->parts[MSENSE_BIAS_PART].values;
    for (size_t c = 0, channels = channels_of(layer); c < channels; c++) {
        row(layer, GAIN)[c] = learnt[c] * per_deviation(variances[c]);
        row(layer, SHIFT)[c] = learnt[channels + c] - means[c] * row(layer, GAIN)[c];
    }
}

static void use_running_statistics(const msense_layer *layer) {
    const float *running = layer->parts[MSENSE_STATISTICS_PART].values;
    set_terms(layer, running, running + channels_of(layer));
}

static void use_batch_statistics(const msense_layer *layer, const msense_pass *pass) {
    const size_t channels = channels_of(layer);
    float *means = row(layer, MEAN);
    float *variances = row(layer, VARIANCE);
    float *running = layer->parts[MSENSE_STATISTICS_PART].values;
    float *gathered = running + 2 * channels;
    *gathered += FORGETTING * (1 - *gathered);
    /* Moments about the first pixel, so that a large mean does not cancel the variance. */
    pass->kernels->training->channel_means(pixels_of(layer, pass), layer->in[0], NULL, means,
                                           variances);
    for (size_t c = 0; c < channels; c++) {
        variances[c] = __builtin_fabsf(variances[c] - means[c] * means[c]);
        means[c] += layer->in[0][c];
    }
    for (size_t i = 0; i < 2 * channels; i++)
        running[i] += (means[i] - running[i]) * FORGETTING / *gathered;
    set_terms(layer, means, variances);
}

static void forward(msense_layer *layer, const msense_pass *pass) {
    if (pass->noise)
        use_batch_statistics(layer, pass);
    else
        use_running_statistics(layer);
    pass->kernels->affine(pixels_of(layer, pass),
                          (msense_matrix){layer->own, 2, channels_of(layer)}, layer->out);
}

static void backward(msense_layer *layer, const msense_pass *pass, float *const *in_gradients) {
    const msense_matrix x = pixels_of(layer, pass);
    float *gradients = layer->parts[MSENSE_BIAS_PART].gradients;
    pass->kernels->training->channel_means(x, row(layer, MEAN), layer->gradients,
                                           gradients + x.width, gradients);
    for (size_t c = 0; c < x.width; c++) {
        const float gain = row(layer, GAIN)[c];
        const float scale = per_deviation(row(layer, VARIANCE)[c]);
        row(layer, TO_GRADIENT)[c] = gain;
        row(layer, TO_INPUT)[c] = -gain * scale * scale * gradients[c];
        row(layer, TO_ONE)[c] =
            -gain * gradients[x.width + c] - row(layer, MEAN)[c] * row(layer, TO_INPUT)[c];
        gradients[c] *= scale * (float)x.rows;
        gradients[x.width + c] *= (float)x.rows;
    }
    if (in_gradients[0])
        pass->kernels->training->blend(x, layer->gradients, row(layer, TO_GRADIENT),
                                       in_gradients[0]);
}

static msense_status emit(const msense_layer *layer, msense_builder *builder, msense_error *error) {
    use_running_statistics(layer);
    return msense_add_affine(builder, (msense_matrix){layer->own, 2, channels_of(layer)},
                             layer->activation, error);
}

const msense_layer_kind msense_batch_norm_layer = {prepare, forward, backward, emit, true};

void msense_fold_batch_norm(msense_layer *norm, msense_layer *before) {
    const size_t channels = channels_of(norm);
    const msense_parameters *weights = &before->parts[MSENSE_WEIGHT_PART];
    const msense_parameters *bias = &before->parts[MSENSE_BIAS_PART];
    if (before->kind != &msense_linear_layer || before->activation != MSENSE_IDENTITY ||
        bias->count != channels || before->constraints[MSENSE_WEIGHT_PART])
        return;
    use_running_statistics(norm);
    for (size_t i = 0; i < weights->count; i++)
        weights->values[i] *= row(norm, GAIN)[i % channels];
    for (size_t c = 0; c < channels; c++)
        bias->values[c] = bias->values[c] * row(norm, GAIN)[c] + row(norm, SHIFT)[c];
    before->activation = norm->activation;
    norm->folded = true;
}
