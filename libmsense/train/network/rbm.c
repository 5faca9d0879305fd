/* Greedy pre-training of a deep belief network, by one step of contrastive divergence (Hinton,
 * Osindero and Teh, 2006). A layer's inputs are binary units if they come from a sigmoid, and
 * otherwise Gaussian ones of variance 1. */
#include "train/network/network.h"

typedef struct machine {
    msense_layer *layer;
    bool binary;
    size_t visible;
    size_t hidden;
    msense_parameters visible_bias;
    float *transposed;
    float *dreamt;   /* the inputs, as rebuilt from a sample of the hidden units */
    float *recalled; /* that sample, and then the hidden units' response to `dreamt` */
} machine;

static void respond(const msense_kernels *kernels, msense_matrix in, const float *weights,
                    const float *bias, size_t width, bool binary, float *out) {
    kernels->multiply(&(msense_product){.rows = in.rows,
                                        .depth = in.width,
                                        .columns = width,
                                        .left = msense_by_rows(in.data, in.width),
                                        .right = msense_row_major(weights, width),
                                        .bias = bias,
                                        .out = out,
                                        .out_stride = width});
    kernels->activate(binary ? MSENSE_SIGMOID : MSENSE_IDENTITY, out, in.rows * width);
}

/* The layer has just run on `rows` rows. Gradients are sums, of the dream's statistics less the
 * data's. */
static void contrast(const machine *m, const msense_kernels *kernels, size_t rows,
                     msense_random *random) {
    const msense_layer *layer = m->layer;
    const msense_parameters *weights = &layer->parts[MSENSE_WEIGHT_PART];
    const msense_parameters *bias = &layer->parts[MSENSE_BIAS_PART];
    const msense_matrix dreamt = {m->dreamt, rows, m->visible};
    for (size_t i = 0; i < rows * m->hidden; i++) {
        m->recalled[i] = msense_random_unit(random) < layer->out[i] ? 1 : 0;
        layer->out[i] = -layer->out[i];
    }
    kernels->transpose((msense_matrix){weights->values, m->visible, m->hidden}, m->transposed);
    respond(kernels, (msense_matrix){m->recalled, rows, m->hidden}, m->transposed,
            m->visible_bias.values, m->visible, m->binary, m->dreamt);
    respond(kernels, dreamt, weights->values, bias->values, m->hidden, true, m->recalled);

    msense_to_weights(kernels, (msense_product_back){dreamt, m->recalled, m->hidden, m->hidden},
                      false, weights->gradients);
    msense_to_weights(
        kernels,
        (msense_product_back){{layer->in[0], rows, m->visible}, layer->out, m->hidden, m->hidden},
        true, weights->gradients);
    kernels->combine(MSENSE_ADD, m->recalled, layer->out, rows * m->hidden, m->recalled);
    msense_sum_columns(kernels, (msense_matrix){m->recalled, rows, m->hidden}, bias->gradients);
    for (size_t i = 0; i < rows * m->visible; i++)
        m->dreamt[i] -= layer->in[0][i];
    msense_sum_columns(kernels, dreamt, m->visible_bias.gradients);
}

static msense_status train_machine(msense_network *network, machine *m, uint32_t *rows,
                                   size_t count, msense_random *random, msense_error *error) {
    const msense_training *training = network->training;
    const msense_parameters *parts[] = {&m->layer->parts[MSENSE_WEIGHT_PART],
                                        &m->layer->parts[MSENSE_BIAS_PART], &m->visible_bias};
    for (size_t i = 0; i < parts[0]->count; i++) /* large weights start the units out saturated */
        parts[0]->values[i] /= 16;
    /* Gaussian units have no bound, so they need much smaller steps. */
    const msense_descent descent = {.rate =
                                        (m->binary ? 0.05F : 0.002F) / (float)network->batch_size,
                                    .shrink = 1,
                                    .momentum = 0.8F};
    for (size_t epoch = 0; epoch < network->config->pretrain_epochs; epoch++) {
        msense_shuffle(random, rows, count);
        for (size_t first = 0; first < count; first += network->batch_size) {
            MSENSE_TRY(msense_report(training->context, 0, 1, error));
            const size_t batch = msense_min(network->batch_size, count - first);
            msense_network_forward(network, rows + first, batch,
                                   (size_t)(m->layer - network->layers) + 1, NULL);
            contrast(m, training->kernels, batch, random);
            for (size_t i = 0; i < 3; i++)
                training->kernels->training->descend(&descent, parts[i]);
        }
    }
    for (size_t i = 0; i < 2; i++)
        memset(parts[i]->velocities, 0, parts[i]->count * sizeof(float));
    return MSENSE_OK;
}

msense_status msense_pretrain(msense_network *network, uint32_t *rows, size_t count,
                              msense_random *random, msense_error *error) {
    msense_pool *pool = &network->training->pool;
    size_t machines = 0;
    for (msense_layer *layer = network->layers; layer < network->layers + network->loss_layer;
         layer++) {
        if (!layer->learns)
            continue;
        if (layer->stage->kind != &msense_dense_stage || layer->activation != MSENSE_SIGMOID)
            break;
        machine m = {.layer = layer,
                     .binary = machines++ > 0,
                     .visible = layer->stage->in[0].width,
                     .hidden = layer->stage->out.width};
        m.visible_bias = msense_new_parameters(pool, m.visible);
        m.transposed = MSENSE_TAKE(pool, float, msense_padded(m.hidden, m.visible));
        m.dreamt = MSENSE_TAKE(pool, float, msense_padded(network->batch_size, m.visible));
        m.recalled = MSENSE_TAKE(pool, float, msense_padded(network->batch_size, m.hidden));
        MSENSE_TRY(pool->failed ? msense_out_of_memory(error)
                                : train_machine(network, &m, rows, count, random, error));
    }
    MSENSE_REQUIRE(machines > 0,
                   "pretrain_epochs needs a network that starts with dense sigmoid layers");
    return MSENSE_OK;
}
