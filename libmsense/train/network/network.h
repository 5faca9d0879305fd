/* The stages of a draft as layers, and one step of gradient descent on them. */
#ifndef MSENSE_TRAIN_NETWORK_NETWORK_H
#define MSENSE_TRAIN_NETWORK_NETWORK_H

#include "train/network/layer.h"

typedef struct msense_network {
    msense_training *training;
    const msense_fit_config *config;
    msense_layer *layers;
    size_t layer_count;
    size_t loss_layer; /* whose output is the log-odds, or the prediction */
    size_t batch_size;
    bool normalizes; /* its batches */
    float *inputs;   /* a batch */
    float *spare[2]; /* for the gradients of a value that has some already */
    void *scratch;
    size_t steps;
} msense_network;

/* The stages must outlive the network. */
typedef struct msense_draft {
    const msense_stage *stages;
    size_t count;
    const int32_t *frozen;
    size_t frozen_count;
} msense_draft;

msense_status msense_network_new(msense_training *training, const msense_draft *draft,
                                 const msense_fit_config *config, msense_random *random,
                                 msense_network *network, msense_error *error);

/* Runs the layers before `end` on up to a batch of the training's rows. Given `noise`, it augments
 * the rows and runs the layers as in training. */
void msense_network_forward(msense_network *network, const uint32_t *rows, size_t count, size_t end,
                            msense_random *noise);

/* Returns the loss, summed over those rows. Given `noise`, it also leaves the gradients of their
 * mean loss in the layers. */
double msense_network_loss(msense_network *network, const uint32_t *rows, size_t count,
                           msense_random *noise);

/* Moves the parameters against those gradients, at that share of the learning rate. */
void msense_network_descend(msense_network *network, float pace);

msense_status msense_network_emit(msense_network *network, msense_builder *builder,
                                  msense_error *error);

/* Trains each leading dense sigmoid layer in turn as a restricted Boltzmann machine. */
msense_status msense_pretrain(msense_network *network, uint32_t *rows, size_t count,
                              msense_random *random, msense_error *error);

/* All of training: makes the network, fits it and appends it. */
msense_status msense_fit_draft(msense_builder *builder, msense_training *training,
                               const msense_draft *draft, const msense_fit_config *config,
                               size_t *epochs, msense_error *error);

#endif
