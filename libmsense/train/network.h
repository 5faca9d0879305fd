/* A chain of layers, and one step of gradient descent on it. */
#ifndef MSENSE_TRAIN_NETWORK_H
#define MSENSE_TRAIN_NETWORK_H

#include "train/layer.h"

typedef struct msense_network {
    const msense_training *training;
    msense_layer *layers;
    size_t layer_count;
    size_t batch_size;
    float *inputs;       /* a batch */
    float *gradients[2]; /* of one layer's outputs and inputs, in turn */
    size_t steps;
} msense_network;

msense_status msense_network_new(msense_training *training, const msense_dnn_config *config,
                                 msense_random *random, msense_network *network,
                                 msense_error *error);

/* Returns the class-weighted cross-entropy, summed over up to a batch of the training's rows. Given
 * `noise`, it applies dropout and leaves the gradients of the mean in the layers. */
double msense_network_loss(msense_network *network, const uint32_t *rows, size_t count,
                           msense_random *noise);

/* Moves the parameters against those gradients. */
void msense_network_descend(msense_network *network, const msense_dnn_config *config);

#endif
