/* What the kernels of extreme vectors and of clustering are given.
 *
 * Distances are squared throughout. For rows of length 1, a square is twice the cosine distance. */
#ifndef MSENSE_KERNELS_OPEN_SET_H
#define MSENSE_KERNELS_OPEN_SET_H

#include "base/portable.h"
#include "msense/open_set.h"

/* Squares lie between these, so that their sums and reciprocals are finite. */
#define MSENSE_LEAST_SQUARE 1e-30F
#define MSENSE_MOST_SQUARE 1e30F

/* For each point, the nearest other one so far. */
typedef struct msense_neighbours {
    const float *norms;
    float *squares;
    uint32_t *nearest;
} msense_neighbours;

#endif
