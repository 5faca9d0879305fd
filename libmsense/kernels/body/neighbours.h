/* From dot products to distances and nearest neighbours. */
#pragma once
#include "kernels/body/vector.h"

/* A whole vector, or the floats that are `left` and then `filler`. */
INLINE vf vload_or(const float *from, size_t left, float filler) {
    if (LANES == 1 || left >= LANES)
        return vload(from);
    return vselect(vindices() < (float)left, vload_first(from, left), vsplat(filler));
}

INLINE float vleast(vf v) {
    float least = vlane(v, 0);
    UNROLL
    for (size_t lane = 1; lane < LANES; lane++)
        least = vlane(v, lane) < least ? vlane(v, lane) : least;
    return least;
}

static float prepare_row(const float *row, size_t width, bool unit, float *out) {
    vf sums = vsplat(0);
    for (size_t i = 0; i < width; i += LANES) {
        const vf x = vload_up_to(row + i, width - i);
        sums = vfma(x, x, sums);
    }
    const float norm = vsum(sums);
    const float gain = !unit ? 1 : norm > MSENSE_LEAST_SQUARE ? 1 / __builtin_sqrtf(norm) : 0;
    for (size_t i = 0; i < width; i += LANES)
        vstore_up_to(out + i, vload_up_to(row + i, width - i) * gain, width - i);
    return norm;
}

INLINE vf squares_of(float own_norm, vf norms, vf dots) {
    return vfma(dots, vsplat(-2), norms + own_norm);
}

static void square_dots(float own_norm, const float *norms, float *dots, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        const size_t left = count - i;
        const vf squares =
            squares_of(own_norm, vload_up_to(norms + i, left), vload_up_to(dots + i, left));
        vstore_up_to(dots + i, vmax(vsplat(0), squares), left);
    }
}

static float least_weighted(const float *values, const float *weights, size_t count) {
    vf least = vsplat(MSENSE_MOST_SQUARE);
    for (size_t i = 0; i < count; i += LANES) {
        const vf products =
            vload_or(values + i, count - i, INFINITY) * vload_or(weights + i, count - i, 1);
        least = vselect(products < least, products, least);
    }
    return vleast(least);
}

static void mark_within(const float *values, size_t count, float limit, uint32_t *words) {
    for (size_t i = 0; i < count; i += LANES) {
        const unsigned beyond =
            vgreater_bits(vload_or(values + i, count - i, INFINITY), vsplat(limit));
        words[i / 32] |= (beyond ^ ((1U << LANES) - 1)) << i % 32;
    }
}

/* A point meets a nearer one only about ln(n) times, so most vectors end at the comparison. */
static void meet(const msense_neighbours *neighbours, size_t point, size_t first, const float *dots,
                 size_t count) {
    const msense_neighbours all = *neighbours;
    const float own_norm = all.norms[point];
    float own = all.squares[point];
    for (size_t i = 0; i < count; i += LANES) {
        const size_t left = count - i;
        const vf squares = squares_of(own_norm, vload_or(all.norms + first + i, left, INFINITY),
                                      vload_up_to(dots + i, left));
        const vf theirs = vload_up_to(all.squares + first + i, left);
        for (unsigned nearer = vgreater_bits(vmax(theirs, vsplat(own)), squares); nearer != 0;
             nearer &= nearer - 1) {
            const size_t lane = (size_t)__builtin_ctz(nearer);
            const size_t other = first + i + lane;
            const float square = vlane(squares, lane);
            all.nearest[point] = square < own ? (uint32_t)other : all.nearest[point];
            own = square < own ? square : own;
            all.nearest[other] = square < all.squares[other] ? (uint32_t)point : all.nearest[other];
            all.squares[other] = square < all.squares[other] ? square : all.squares[other];
        }
    }
    all.squares[point] = own;
}
