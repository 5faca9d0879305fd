/* The kernels of extreme vectors and of clustering. All may fuse.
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

typedef struct msense_open_set_kernels {
    /* Copies a row, scaled to length 1 if `unit`. Returns the squared length that it had. */
    float (*prepare)(const float *row, size_t width, bool unit, float *out);
    /* Turns a row's dot products with points into squares, in place. Norms are squared lengths. */
    void (*square)(float own_norm, const float *norms, float *dots, size_t count);
    /* The least value x weight, up to MSENSE_MOST_SQUARE. A NaN is passed over. */
    float (*least)(const float *values, const float *weights, size_t count);
    /* Sets bit i of the zeroed words where values[i] is at most the limit. */
    void (*mark)(const float *values, size_t count, float limit, uint32_t *words);
    /* Offers `point` and each of `count` points from `first` on to each other as neighbours, given
     * their dot products. Of equally near ones, the earlier offer stands. */
    void (*meet)(const msense_neighbours *neighbours, size_t point, size_t first, const float *dots,
                 size_t count);

    /* A limit that the `wanted` least values keep to, and no others unless they tie with one. */
    float (*bound)(const float *values, size_t count, size_t wanted);
    /* As msense_fit_weibull. Overwrites the values. */
    msense_weibull (*fit_weibull)(float *values, size_t count);
    /* base ^ exponent, in place, for bases of 0 or more. It saturates near 1e-35 and 1e38. */
    void (*power)(float *bases, const float *exponents, size_t count);
} msense_open_set_kernels;

#endif
