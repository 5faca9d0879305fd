/* The parts of training a network that are not matrix products. */
#pragma once
#include "kernels/body/vector.h"

static void transpose(msense_matrix matrix, float *out) {
    for (size_t row = 0; row < matrix.rows; row += LANES)
        for (size_t column = 0; column < matrix.width; column += LANES) {
            const size_t rows_left = matrix.rows - row;
            const size_t columns_left = matrix.width - column;
            const float *from = matrix.data + row * matrix.width + column;
            vf block[LANES];
            UNROLL
            for (size_t i = 0; i < LANES; i++)
                block[i] =
                    vload_up_to(from + msense_min(i, rows_left - 1) * matrix.width, columns_left);
            vtranspose(block);
            UNROLL
            for (size_t i = 0; i < LANES; i++)
                if (i < columns_left)
                    vstore_up_to(out + (column + i) * matrix.rows + row, block[i], rows_left);
        }
}

INLINE vf chained(msense_activation activation, vf output, vf gradient) {
    switch (activation) {
    case MSENSE_RELU:
        return vselect(output > 0, gradient, vsplat(0));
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
    for (size_t i = 0; i < count; i += LANES) {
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

/* What decays step by step would become denormal, and slow every product that reads it. */
INLINE vf flushed(vf x) {
    return vselect(vabs(x) < 1e-15F, vsplat(0), x);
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
