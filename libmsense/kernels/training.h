/* The kernels that only trainers use. All may fuse. */
#ifndef MSENSE_KERNELS_TRAINING_H
#define MSENSE_KERNELS_TRAINING_H

#include "kernels/network.h"

struct msense_mixture;

/* One step of an optimiser: weight = weight x shrink - rate x direction. */
typedef struct msense_descent {
    float rate;
    float shrink;
    float momentum;
    float square_momentum; /* Adam's second moment; 0 for SGD */
} msense_descent;

typedef struct msense_parameters {
    size_t count;
    float *values;
    float *gradients;
    float *velocities;
    float *squares;
} msense_parameters;

/* Sums of responsibility times 1, x - mean and (x - mean)^2, about each component's present mean
 * so that variances do not cancel. */
typedef struct msense_moments {
    double *counts;
    double *sums; /* components x width */
    double *squares;
} msense_moments;

/* The state of sequential minimal optimisation. A row's slope is its label minus its output
 * without the bias. `rise` and `fall` are 0 where label x alpha can move that way, and otherwise
 * minus and plus infinity: added to a slope, they rule the row out of a search. The arrays are
 * padded to `count`, a multiple of MSENSE_PANEL, with rows that cannot move. */
typedef struct msense_dual {
    size_t count;
    float *slopes;
    float *rise;
    float *fall;
    const float *diagonal;
} msense_dual;

/* The least curvature along a pair, for kernels that are not positive definite. */
#define MSENSE_LEAST_CURVATURE 1e-12F

/* Rows that start `stride` numbers apart. */
typedef struct msense_doubles {
    const double *data;
    size_t count;
    size_t width;
    size_t stride;
} msense_doubles;

typedef struct msense_training_kernels {
    /* Multiplies gradients by the activation's slope where it gave `outputs`. */
    void (*chain_activation)(msense_activation activation, const float *outputs, float *gradients,
                             size_t count);
    /* Zeroes a `share` of the values, which `key` picks, and scales up the rest. */
    void (*drop)(const float *values, size_t count, float share, uint32_t key, float *out);
    void (*descend)(const msense_descent *descent, const msense_parameters *parameters);

    /* Writes each row's signs, times its mean size. */
    void (*binarize)(msense_matrix rows, float *out);

    /* These three add to the gradients of the input, and of depthwise weights. */
    void (*unpatch)(const msense_tile *gradients, const msense_patching *patching,
                    const float *patches);
    void (*depthwise_back)(const msense_tile *tile, const float *weights, const float *gradients,
                           float *weight_gradients, float *input_gradients);
    void (*unpool)(const msense_geometry *geometry, msense_pooling pooling, const float *in,
                   const float *out, const float *gradients, float *in_gradients);
    /* Replaces the gates with their gradients, and the gradients of the step's output and memory
     * with those of the step before, as far as they do not go through the state's weights. */
    void (*step_cell_back)(const msense_cell_step *step, float *output_gradients,
                           float *memory_gradients);
    /* Each column's means of w and of w x (x - centre), where w is `weights` or else x - centre. */
    void (*channel_means)(msense_matrix rows, const float *centres, const float *weights,
                          float *firsts, float *seconds);
    /* gradient x terms[0] + terms[1] + x x terms[2], where each of the terms is a row. */
    void (*blend)(msense_matrix rows, const float *gradients, const float *terms, float *out);

    /* Adds each row times its factor. */
    void (*add_multiples)(double *to, const double *factors, msense_doubles rows);
    /* Turns each point (first, second) anticlockwise. */
    void (*rotate)(double cosine, double sine, double *first, double *second, size_t count);

    /* Adds the rows to the moments, and returns their total log-likelihood. */
    double (*expect)(const struct msense_mixture *mixture, const float *means, msense_matrix rows,
                     const msense_moments *moments, void *scratch);

    /* Takes step x (first - second) off the slopes; returns the steepest row that can rise. */
    size_t (*step_dual)(const msense_dual *dual, float step, const float *first,
                        const float *second);
    /* The row that can fall and, with `riser`, gains most (Fan, Chen and Lin, 2005). `gap` gets
     * the largest difference in slope to any such row. */
    size_t (*pick_partner)(const msense_dual *dual, size_t riser, const float *similarities,
                           float *gap);
} msense_training_kernels;

#endif
