/* The E step of a Gaussian mixture. Most components explain nothing of most rows, so only the
 * pairs that matter are added to the moments. */
#pragma once
#include "kernels/body/mixture.h"

#define LEAST_RESPONSIBILITY 1e-5F

typedef struct membership {
    size_t count;
    const float *rows[BLOCK_VECTORS * LANES];
    float responsibilities[BLOCK_VECTORS * LANES];
} membership;

static void add_to_doubles(double *totals, vf v, size_t left) {
    if (left >= LANES) {
        UNROLL
        for (size_t lane = 0; lane < LANES; lane++)
            totals[lane] += vlane(v, lane);
    } else {
        for (size_t lane = 0; lane < left; lane++)
            totals[lane] += vlane(v, lane);
    }
}

INLINE void add_members(const membership *members, const float *mean, size_t width, double *sums,
                        double *squares) {
    for (size_t column = 0; column < width; column += LANES) {
        const size_t left = width - column;
        const vf centre = vload_up_to(mean + column, left);
        vf sum = vsplat(0);
        vf square = vsplat(0);
        for (size_t i = 0; i < members->count; i++) {
            const vf difference = vload_up_to(members->rows[i] + column, left) - centre;
            const vf weighted = difference * members->responsibilities[i];
            sum += weighted;
            square = vfma(weighted, difference, square);
        }
        add_to_doubles(sums + column, sum, left);
        add_to_doubles(squares + column, square, left);
    }
}

static double expect(const msense_mixture *mixture, const float *means, msense_matrix rows,
                     const msense_moments *moments, void *scratch) {
    const size_t width = rows.width;
    double total = 0;
    for (size_t first = 0; first < rows.rows;) {
        const size_t vectors = vectors_for(rows.rows - first);
        const size_t taken = msense_min(vectors * LANES, rows.rows - first);
        const mixture_block block =
            gather_block(rows, first, mixture->components, scratch, vectors);
        vf likelihoods[BLOCK_VECTORS];
        score_any_block(mixture, block, vectors, likelihoods);
        for (size_t i = 0; i < taken; i++)
            total += ((const float *)likelihoods)[i];
        for (size_t v = 0; v < vectors; v++)
            block.sums[v] = 1 / block.sums[v];

        for (size_t c = 0; c < mixture->components; c++) {
            vf *shares = block.densities + c * vectors;
            uint64_t chosen = 0;
            for (size_t v = 0; v < vectors; v++) {
                shares[v] *= block.sums[v];
                chosen |= (uint64_t)vgreater_bits(shares[v], vsplat(LEAST_RESPONSIBILITY))
                          << v * LANES;
            }
            chosen &= UINT64_MAX >> (64 - taken);
            if (chosen == 0)
                continue;
            membership members;
            float count = 0;
            for (members.count = 0; chosen != 0; chosen &= chosen - 1, members.count++) {
                const size_t i = (size_t)__builtin_ctzll(chosen);
                members.rows[members.count] = rows.data + (first + i) * width;
                count += members.responsibilities[members.count] = ((const float *)shares)[i];
            }
            moments->counts[c] += count;
            add_members(&members, means + c * width, width, moments->sums + c * width,
                        moments->squares + c * width);
        }
        first += taken;
    }
    return total;
}
