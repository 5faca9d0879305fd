/* One step of training: forwards, the loss, backwards, and descent. */
#include "train/network/network.h"

#define ADAM_SQUARE_MOMENTUM 0.999

void msense_network_forward(msense_network *network, const uint32_t *rows, size_t count, size_t end,
                            msense_random *noise) {
    const msense_pass pass = {network->training->kernels, count, noise, network->scratch};
    msense_take_rows(network, rows, count, noise);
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

/* The gradient is that of the loss times the temperature, so its size does not depend on that. */
static double cross_entropy(const msense_network *network, const uint32_t *rows, size_t count) {
    const msense_training *training = network->training;
    const msense_layer *last = &network->layers[network->loss_layer];
    const size_t classes = last->stage->out.width;
    const float unit = training->labels ? mean_weight(training) : 1;
    const float coolness = 1 / network->config->temperature;
    const float *wanted = network->wanted;
    float *gradients = last->gradients;
    for (size_t i = 0; i < count * classes; i++)
        gradients[i] = last->out[i] * coolness;
    training->kernels->softmax((msense_matrix){gradients, count, classes}, gradients, NULL);
    double loss = 0;
    for (size_t i = 0; i < count; i++, gradients += classes, wanted += classes) {
        const float weight =
            training->labels ? training->weights[training->labels[rows[i]]] / unit : 1;
        for (size_t c = 0; c < classes; c++) {
            if (wanted[c] > 1e-6F)
                loss -= weight * wanted[c] * log(gradients[c]);
            /* A share too small to matter would go on to make denormals, which are slow. */
            const float miss = gradients[c] - wanted[c];
            gradients[c] = fabs(miss) < 1e-12 ? 0 : miss * weight / (float)count;
        }
    }
    return loss;
}

/* Half the mean over the outputs. */
static double squared_error(const msense_network *network, size_t count) {
    const msense_layer *last = &network->layers[network->loss_layer];
    const size_t width = last->stage->out.width;
    double loss = 0;
    for (size_t i = 0; i < count * width; i++) {
        const float miss = last->out[i] - network->wanted[i];
        loss += (double)miss * miss;
        last->gradients[i] = miss / (float)(count * width);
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

msense_status msense_network_loss(msense_network *network, const uint32_t *rows, size_t count,
                                  msense_random *noise, double *loss, msense_error *error) {
    const msense_training *training = network->training;
    const msense_pass pass = {training->kernels, count, noise, network->scratch};
    msense_layer *last = &network->layers[network->loss_layer];
    msense_network_forward(network, rows, count, network->loss_layer + 1, noise);
    MSENSE_TRY(msense_find_wanted(network, rows, count, error));
    *loss =
        network->classifies ? cross_entropy(network, rows, count) : squared_error(network, count);
    last->has_gradient = true;
    for (size_t i = network->loss_layer + 1; noise && i-- > 0;)
        if (network->layers[i].has_gradient)
            layer_backward(network, &network->layers[i], &pass);
    return MSENSE_OK;
}

/* When annealing: up from 0 over the first twentieth of training, then down along half a cosine. */
static float pace_at(const msense_fit_config *config, double done) {
    const double warmth = 20 * done < 1 ? 20 * done : 1;
    return config->anneal ? (float)(warmth * (1 + cos(MSENSE_PI * done)) / 2) : 1;
}

void msense_network_descend(msense_network *network, double done) {
    const msense_fit_config *config = network->config;
    const float pace = pace_at(config, done);
    msense_descent descent = {.rate = config->learning_rate * pace, .momentum = config->momentum};
    const double steps = (double)++network->steps;
    if (config->optimizer == MSENSE_ADAM) {
        /* The kernel keeps decayed sums. Each over the sum of its decays is one of Adam's means. */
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
            msense_constraint *constraint =
                part < MSENSE_MAX_MATRICES ? layer->constraints[part] : NULL;
            if (constraint)
                constraint->descend(constraint, &descent, &layer->parts[part], done);
            else
                network->training->kernels->training->descend(&descent, &layer->parts[part]);
        }
}
