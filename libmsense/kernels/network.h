/* What the kernels of network layers are given. */
#ifndef MSENSE_KERNELS_NETWORK_H
#define MSENSE_KERNELS_NETWORK_H

#include "base/portable.h"
#include "msense/layers.h"

static inline size_t msense_axis_reach(const msense_axis *axis) {
    return (axis->kernel - 1) * (size_t)axis->dilation + 1;
}

static inline size_t msense_axis_outputs(const msense_axis *axis) {
    const size_t travel = (size_t)axis->before + axis->size + axis->after - msense_axis_reach(axis);
    return (axis->stride > 1 ? travel / axis->stride : travel) + 1; /* dividing is slow */
}

/* A rectangle of output pixels, and a padded copy of the input that they read. Kernels may read and
 * write up to MSENSE_TILE_SLACK bytes past a tile or past its patches. */
enum { MSENSE_TILE_SLACK = 64 };
typedef struct msense_tile {
    const msense_geometry *geometry;
    size_t line; /* of its first pixel */
    size_t column;
    size_t lines;
    size_t columns;
    size_t input_columns;
    void *input;
} msense_tile;

/* Of its input. */
static inline size_t msense_tile_lines(const msense_tile *tile) {
    return (tile->lines - 1) * tile->geometry->height.stride +
           msense_axis_reach(&tile->geometry->height);
}

/* Winograd's method takes pixels in quads, several at once. It spreads the inputs under each quad
 * over 6 points, and keeps those in blocks of channels: blocks x quads x points x channels. */
enum { MSENSE_QUAD = 4, MSENSE_POINTS = 6, MSENSE_MOST_QUADS = 4, MSENSE_BLOCK_CHANNELS = 16 };

static inline size_t msense_quads_in_line(const msense_tile *tile) {
    return (tile->columns + MSENSE_QUAD - 1) / MSENSE_QUAD;
}

static inline uint64_t msense_winograd_floats(const msense_tile *tile) {
    const uint64_t blocks = (tile->geometry->channels - 1) / MSENSE_BLOCK_CHANNELS + 1;
    return (blocks * msense_tile_lines(tile) * msense_quads_in_line(tile) + MSENSE_MOST_QUADS - 1) *
           MSENSE_POINTS * MSENSE_BLOCK_CHANNELS;
}

/* How to copy each pixel's inputs, for one group of channels, into a row of a matrix. In bytes. */
typedef struct msense_patching {
    size_t pixel;  /* all channels */
    size_t offset; /* of the group among them */
    size_t group;
    size_t line; /* from one row of the kernel to the next, in a patch */
} msense_patching;

/* One step of one sequence. The gates hold what the input and the state give, and are left as the
 * backward step needs them. Outputs may lie where their predecessors do. */
typedef struct msense_cell_step {
    msense_cell cell;
    size_t units;
    float *input_gates;
    float *state_gates;
    const float *previous_output;
    const float *previous_memory; /* of an LSTM */
    float *output;
    float *memory;
} msense_cell_step;

static inline size_t msense_gate_count(msense_cell cell) {
    return cell == MSENSE_LSTM ? 4 : 3;
}

/* Int8 values are kept with 128 added, as the x86 and Hexagon instructions want them.
 * stored = clamp(round(x multiplier), low, high) + zero */
typedef struct msense_rounding {
    const float *multipliers; /* per column, or NULL for `multiplier` */
    float multiplier;
    float low;
    float high;
    int32_t zero;
} msense_rounding;

#endif
