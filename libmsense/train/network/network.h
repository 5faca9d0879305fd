/* The stages of a draft as layers, and one step of gradient descent on them. */
#ifndef MSENSE_TRAIN_NETWORK_NETWORK_H
#define MSENSE_TRAIN_NETWORK_NETWORK_H

#include "msense/stream.h"
#include "train/network/layer.h"

/* The other example in a row of the batch. */
typedef struct msense_mixing {
    uint32_t other;
    float share;
} msense_mixing;

typedef struct msense_network {
    msense_training *training;
    const msense_fit_config *config;
    msense_layer *layers;
    size_t layer_count;
    size_t loss_layer; /* whose output is the log-odds, or the prediction */
    size_t batch_size;
    bool classifies;
    bool normalizes; /* its batches */
    float *inputs;   /* a batch */
    msense_mixing *mixings;
    float *wanted;
    msense_stream *teacher;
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
    msense_constraint *const *constraints; /* optional: MSENSE_MAX_MATRICES a stage, or NULLs */
} msense_draft;

msense_status msense_network_new(msense_training *training, const msense_draft *draft,
                                 const msense_fit_config *config, msense_random *random,
                                 msense_network *network, msense_error *error);

msense_status msense_open_teacher(msense_network *network, msense_error *error);

/* These fill in the inputs of a batch, and then what is wanted of them. */
void msense_take_rows(const msense_network *network, const uint32_t *rows, size_t count,
                      msense_random *noise);
msense_status msense_find_wanted(const msense_network *network, const uint32_t *rows, size_t count,
                                 msense_error *error);

/* Runs the layers before `end` on up to a batch of the training's rows. Given `noise`, it augments
 * the rows and runs the layers as in training. */
void msense_network_forward(msense_network *network, const uint32_t *rows, size_t count, size_t end,
                            msense_random *noise);

/* Gives the loss, summed over those rows. Given `noise`, it also leaves the gradients of their
 * mean loss in the layers. */
msense_status msense_network_loss(msense_network *network, const uint32_t *rows, size_t count,
                                  msense_random *noise, double *loss, msense_error *error);

/* Moves the parameters against those gradients, with that share of training done. */
void msense_network_descend(msense_network *network, double done);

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
