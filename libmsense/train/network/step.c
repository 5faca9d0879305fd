/* One step of training: forwards, the loss, backwards, and descent. */
#include "train/network/network.h"

#define ADAM_SQUARE_MOMENTUM 0.999

static void take_rows(const msense_network *network, const uint32_t *rows, size_t count,
                      msense_random *noise) {
    const msense_matrix all = network->training->rows;
    const size_t channels = network->config->channels;
    for (size_t i = 0; i < count; i++) {
        const float *row = all.data + rows[i] * all.width;
        float *to = network->inputs + i * all.width;
        if (noise && channels > 0)
            msense_augment(&network->config->augment,
                           (msense_matrix){row, all.width / channels, channels},
                           msense_random_next(noise), to, all.width, NULL);
        else
            msense_copy(to, row, all.width);
    }
}

void msense_network_forward(msense_network *network, const uint32_t *rows, size_t count, size_t end,
                            msense_random *noise) {
    const msense_pass pass = {network->training->kernels, count, noise, network->scratch};
    take_rows(network, rows, count, noise);
    for (msense_layer *layer = network->layers; layer < network->layers + end; layer++) {
        layer->has_gradient = false;
        if (layer->kind->forward) {
            layer->kind->forward(layer, &pass);
            pass.kernels->activate(layer->activation, layer->out, count * layer->stage->out.width);
        } else {
            layer->stage->kind->run(&(msense_call){.stage = layer->stage,
                                                   .kernels = pass.kernels,
                                                   .in = {layer->in[0], layer->in[1]},
                                                   .rows = count,
                                                   .out = layer->out,
                                                   .scratch = pass.scratch});
        }
    }
}

/* The mean weight of a row. Dividing by it keeps the size of a step the same under any weights. */
static float mean_weight(const msense_training *training) {
    double sum = 0;
    for (size_t c = 0; c < training->classes; c++)
        sum += (double)training->weights[c] * (double)training->examples[c];
    return (float)(sum / (double)training->rows.rows);
}

static double cross_entropy(const msense_training *training, const msense_layer *last,
                            const uint32_t *rows, size_t count) {
    const size_t classes = training->classes;
    const float unit = mean_weight(training);
    float *gradients = last->gradients;
    training->kernels->softmax((msense_matrix){last->out, count, classes}, gradients, NULL);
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

/* Half the mean over the outputs. */
static double squared_error(const msense_training *training, const msense_layer *last,
                            const uint32_t *rows, size_t count) {
    const size_t width = training->targets.width;
    double loss = 0;
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < width; c++) {
            const float miss =
                last->out[i * width + c] - training->targets.data[rows[i] * width + c];
            loss += (double)miss * miss;
            last->gradients[i * width + c] = miss / (float)(count * width);
        }
    return loss / (2 * (double)width);
}

/* A value with several readers sums their gradients; only the first writes them in place. */
static void layer_backward(msense_network *network, msense_layer *layer, const msense_pass *pass) {
    const msense_stage *stage = layer->stage;
    msense_layer *sources[2] = {NULL, NULL};
    float *targets[2] = {NULL, NULL};
    for (size_t side = 0; side < 1U + stage->kind->reads_two; side++) {
        if (stage->input[side] == 0 || !network->layers[stage->input[side] - 1].needs_gradient)
            continue;
        sources[side] = &network->layers[stage->input[side] - 1];
        targets[side] =
            sources[side]->has_gradient ? network->spare[side] : sources[side]->gradients;
        sources[side]->has_gradient = true;
    }
    pass->kernels->training->chain_activation(layer->activation, layer->out, layer->gradients,
                                              pass->rows * stage->out.width);
    layer->kind->backward(layer, pass, targets);
    for (size_t side = 0; side < 2; side++)
        if (sources[side] && targets[side] == network->spare[side])
            pass->kernels->combine(MSENSE_ADD, sources[side]->gradients, targets[side],
                                   pass->rows * stage->in[side].width, sources[side]->gradients);
}

double msense_network_loss(msense_network *network, const uint32_t *rows, size_t count,
                           msense_random *noise) {
    const msense_training *training = network->training;
    const msense_pass pass = {training->kernels, count, noise, network->scratch};
    msense_layer *last = &network->layers[network->loss_layer];
    msense_network_forward(network, rows, count, network->loss_layer + 1, noise);
    const double loss =
        (training->targets.data ? squared_error : cross_entropy)(training, last, rows, count);
    last->has_gradient = true;
    for (size_t i = network->loss_layer + 1; noise && i-- > 0;)
        if (network->layers[i].has_gradient)
            layer_backward(network, &network->layers[i], &pass);
    return loss;
}

void msense_network_descend(msense_network *network, float pace) {
    const msense_fit_config *config = network->config;
    msense_descent descent = {.rate = config->learning_rate * pace, .momentum = config->momentum};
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
    for (const msense_layer *layer = network->layers;
         layer < network->layers + network->layer_count; layer++)
        for (size_t part = 0; layer->learns && layer->has_gradient && part <= MSENSE_BIAS_PART;
             part++) {
            descent.shrink = part == MSENSE_BIAS_PART ? 1 : 1 - config->weight_decay * pace;
            network->training->kernels->training->descend(&descent, &layer->parts[part]);
        }
}
