/* Dense layers and float convolutions, which most methods treat alike, taken out of their stages
 * and put back. */
#ifndef MSENSE_COMPRESS_LINEAR_H
#define MSENSE_COMPRESS_LINEAR_H

#include "classifiers/network/tiles.h"

typedef struct msense_linear {
    bool dense;
    msense_geometry geometry;
    size_t groups;
    size_t depth;
    size_t filters;
    float *weights; /* depth x filters */
    float *bias;
    msense_activation activation;
} msense_linear;

bool msense_is_linear(const msense_stage *stage);

/* With one group, and weights that are not compressed. */
#define MSENSE_PLAIN_LINEAR "dense or conv layer that is still plain"
bool msense_is_plain_linear(const msense_stage *stage);

/* Without weights or bias. */
msense_linear msense_linear_shape(const msense_stage *stage);

/* With them, from the pool. */
msense_status msense_read_linear(const msense_stage *stage, msense_pool *pool, msense_linear *layer,
                                 msense_error *error);
msense_status msense_add_linear(msense_builder *builder, const msense_linear *layer,
                                msense_error *error);

#endif
