/* A split: made by parts.c, and run by split.c. */
#ifndef MSENSE_OFFLOAD_SPLIT_H
#define MSENSE_OFFLOAD_SPLIT_H

#include "model/cut.h"
#include "msense/offload.h"

typedef struct msense_wired_part {
    msense_part part;
    msense_cutting cutting;
} msense_wired_part;

struct msense_split {
    const msense_model *model;
    msense_stream_config config;
    msense_pool pool;         /* holds this struct too */
    msense_wired_part *parts; /* each after those that it reads from */
    size_t count;
};

#endif
