#include "train/network.h"

#define ADAM_SQUARE_MOMENTUM 0.999

msense_status msense_network_new(msense_training *training, const msense_dnn_config *config,
                                 msense_random *random, msense_network *network,
                                 msense_error *error) {
    msense_pool *pool = &training->pool;
    const size_t batch = msense_min(config->batch_size, training->rows.rows);
    msense_layer *layers = MSENSE_TAKE(pool, msense_layer, 2 * config->depth + 1);
    if (!layers)
        return msense_out_of_memory(error);
    size_t count = 0;
    size_t width = training->rows.width;
    for (size_t i = 0; i < config->depth; i++) {
        const size_t units = (size_t)config->hidden[i];
        layers[count++] = msense_dense_layer(pool, width, units, config->activation, random);
        if (config->dropout > 0)
            layers[count++] = msense_dropout_layer(units, config->dropout);
        width = units;
    }
    layers[count++] = msense_dense_layer(pool, width, training->classes, MSENSE_IDENTITY, random);

    *network = (msense_network){
        .training = training, .layers = layers, .layer_count = count, .batch_size = batch};
    size_t widest = 0;
    for (size_t i = 0; i < count; i++) {
        layers[i].out = MSENSE_TAKE(pool, float, (uint64_t)batch *layers[i].outputs);
        widest = msense_max(widest, layers[i].outputs);
    }
    network->inputs = MSENSE_TAKE(pool, float, (uint64_t)batch * training->rows.width);
    for (size_t i = 0; i < 2; i++)
        network->gradients[i] = MSENSE_TAKE(pool, float, msense_padded(batch, widest));
    return pool->failed ? msense_out_of_memory(error) : MSENSE_OK;
}

static const float *input_of(const msense_network *network, size_t layer) {
    return layer > 0 ? network->layers[layer - 1].out : network->inputs;
}

/* The mean weight of a row. Dividing by it keeps the size of a step the same under any weights. */
static float mean_weight(const msense_training *training) {
    double sum = 0;
    for (size_t c = 0; c < training->classes; c++)
        sum += (double)training->weights[c] * (double)training->examples[c];
    return (float)(sum / (double)training->rows.rows);
}

/* Returns the loss, and writes its gradients at the last layer's outputs. */
static double cross_entropy(const msense_network *network, const uint32_t *rows, size_t count) {
    const msense_training *training = network->training;
    const size_t classes = training->classes;
    const float unit = mean_weight(training);
    float *gradients = network->gradients[0];
    training->kernels->softmax(
        (msense_matrix){input_of(network, network->layer_count), count, classes}, gradients);
    double loss = 0;
    for (size_t i = 0; i < count; i++, gradients += classes) {
        const uint32_t label = training->labels[rows[i]];
        const float weight = training->weights[label] / unit;
        loss -= weight * log(gradients[label]);
        gradients[label] -= 1;
        /* A share too small to matter would go on to make denormals, which are slow. */
        for (size_t c = 0; c < classes; c++)
            gradients[c] = fabs(gradients[c]) < 1e-12 ? 0 : gradients[c] * weight / (float)count;
    }
    return loss;
}

double msense_network_loss(msense_network *network, const uint32_t *rows, size_t count,
                           msense_random *noise) {
    const msense_matrix all = network->training->rows;
    const msense_pass pass = {network->training->kernels, count, noise};
    for (size_t i = 0; i < count; i++)
        msense_copy(network->inputs + i * all.width, all.data + rows[i] * all.width, all.width);
    for (size_t i = 0; i < network->layer_count; i++)
        network->layers[i].kind->forward(&network->layers[i], &pass, input_of(network, i));

    const double loss = cross_entropy(network, rows, count);
    for (size_t i = network->layer_count, turn = 0; noise && i-- > 0; turn ^= 1)
        network->layers[i].kind->backward(&network->layers[i], &pass, input_of(network, i),
                                          network->gradients[turn],
                                          i > 0 ? network->gradients[turn ^ 1] : NULL);
    return loss;
}

void msense_network_descend(msense_network *network, const msense_dnn_config *config) {
    msense_descent descent = {.rate = config->learning_rate, .momentum = config->momentum};
    const double steps = (double)++network->steps;
    if (config->optimizer == MSENSE_ADAM) {
        /* The kernel keeps decayed sums. Dividing each by the sum of its decays gives Adam's means.
         */
        const double decays = (1 - pow(config->momentum, steps)) / (1 - config->momentum);
        const double square_decays =
            (1 - pow(ADAM_SQUARE_MOMENTUM, steps)) / (1 - ADAM_SQUARE_MOMENTUM);
        descent.rate = (float)(descent.rate * sqrt(square_decays) / decays);
        descent.square_momentum = (float)ADAM_SQUARE_MOMENTUM;
    }
    for (size_t i = 0; i < network->layer_count; i++) {
        descent.shrink = 1 - config->weight_decay;
        network->training->kernels->training->descend(&descent, &network->layers[i].weights);
        descent.shrink = 1;
        network->training->kernels->training->descend(&descent, &network->layers[i].bias);
    }
}
