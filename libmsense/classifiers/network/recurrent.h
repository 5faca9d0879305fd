/* The sizes of a recurrent layer, for running and for training it. */
#ifndef MSENSE_CLASSIFIERS_NETWORK_RECURRENT_H
#define MSENSE_CLASSIFIERS_NETWORK_RECURRENT_H

#include "classifiers/network/layers.h"

typedef struct msense_rnn {
    msense_recurrence recurrence;
    size_t inputs; /* of a step */
    size_t units;
    size_t gates;
} msense_rnn;

msense_rnn msense_rnn_of(const msense_stage *stage);

#endif
