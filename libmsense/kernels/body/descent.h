/* The parts of training a network that are not matrix products. */
#pragma once
#include "kernels/body/vector.h"

INLINE vf chained(msense_activation activation, vf output, vf gradient) {
    switch (activation) {
    case MSENSE_RELU:
        return vselect(output > 0, gradient, vsplat(0));
    case MSENSE_RELU6:
        return vselect((output > 0) & (output < 6), gradient, vsplat(0));
    case MSENSE_ELU:
        return vselect(output > 0, gradient, gradient * (output + 1));
    case MSENSE_SIGMOID:
        return gradient * output * (1 - output);
    case MSENSE_TANH:
        return gradient * (1 - output * output);
    default:
        return gradient;
    }
}

static void chain_activation(msense_activation activation, const float *outputs, float *gradients,
                             size_t count) {
    for (size_t i = 0; activation != MSENSE_IDENTITY && i < count; i += LANES) {
        const size_t left = count - i;
        const vf gradient = vload_up_to(gradients + i, left);
        vstore_up_to(gradients + i, chained(activation, vload_up_to(outputs + i, left), gradient),
                     left);
    }
}

/* A hash of the position decides, so that the backward pass can drop the same values again. */
static void drop(const float *values, size_t count, float share, uint32_t key, float *out) {
    const float gain = 1 / (1 - share);
    vu position = VCONVERT(vindices(), vu) + key;
    for (size_t i = 0; i < count; i += LANES, position += LANES) {
        vu hash = position * 0x9e3779b9U;
        hash = (hash ^ (hash >> 16)) * 0x85ebca6bU;
        hash = (hash ^ (hash >> 13)) * 0xc2b2ae35U;
        const vf chance = VCONVERT((vi)(hash >> 8), vf) * 0x1p-24F;
        const vf kept = vload_up_to(values + i, count - i) * gain;
        vstore_up_to(out + i, vselect(chance < share, vsplat(0), kept), count - i);
    }
}

static void binarize(msense_matrix rows, float *out) {
    for (size_t start = 0, end = rows.width; start < rows.rows * rows.width;
         start = end, end += rows.width) {
        vf sizes = vsplat(0);
        for (size_t i = start; i < end; i += LANES)
            sizes += vabs(vload_up_to(rows.data + i, end - i));
        const vf size = vsplat(vsum(sizes) / (float)rows.width);
        for (size_t i = start; i < end; i += LANES)
            vstore_up_to(out + i, vselect(vload_up_to(rows.data + i, end - i) > 0, size, -size),
                         end - i);
    }
}

static void descend(const msense_descent *descent, const msense_parameters *parameters) {
    const msense_descent d = *descent;
    const msense_parameters p = *parameters;
    for (size_t i = 0; i < p.count; i += LANES) {
        const size_t left = p.count - i;
        const vf gradient = flushed(vload_up_to(p.gradients + i, left));
        vf direction =
            flushed(vfma(vload_up_to(p.velocities + i, left), vsplat(d.momentum), gradient));
        vstore_up_to(p.velocities + i, direction, left);
        if (d.square_momentum > 0) {
            /* The least square is Adam's epsilon, squared. */
            const vf square = vfma(vload_up_to(p.squares + i, left), vsplat(d.square_momentum),
                                   vfma(gradient, gradient, vsplat(1e-16F)));
            vstore_up_to(p.squares + i, square, left);
            direction /= vsqrt(square);
        }
        const vf value = vload_up_to(p.values + i, left) * d.shrink - direction * d.rate;
        vstore_up_to(p.values + i, flushed(value), left);
    }
}
