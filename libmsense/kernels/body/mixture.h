/* Diagonal Gaussian mixtures, one row per lane. A block is `vectors` vectors of rows; element i of
 * a per-column or per-component array is the `vectors` vectors from i x vectors on. */
#pragma once
#include "kernels/body/lanes.h"
#include "kernels/body/math.h"

enum {
    BLOCK_VECTORS = LANES <= 2 ? 1 : TILE_VECTORS,
    TILE_COMPONENTS = 4,
};
_Static_assert(TILE_VECTORS <= MSENSE_MIXTURE_VECTORS || LANES <= 2,
               "scratch is sized by the latter");

typedef struct mixture_block {
    size_t width;
    vf *columns;
    vf *densities;
    vf *sums;
} mixture_block;

INLINE mixture_block gather_block(msense_matrix rows, size_t first, size_t components,
                                  void *scratch, size_t vectors) {
    vf *columns = scratch;
    for (size_t v = 0; v < vectors; v++)
        gather_columns(rows, first + v * LANES, columns + v, vectors);
    vf *densities = columns + rows.width * vectors;
    return (mixture_block){rows.width, columns, densities, densities + components * vectors};
}

INLINE void log_densities(const msense_mixture *mixture, size_t first, size_t count,
                          mixture_block block, size_t vectors) {
    const float *terms = mixture->terms + 2 * first * block.width;
    vf distances[TILE_COMPONENTS][BLOCK_VECTORS] = {0};
    for (size_t column = 0; column < block.width; column++, terms += 2) {
        UNROLL
        for (size_t c = 0; c < count; c++) {
            const vf slope = vsplat(terms[2 * c * block.width]);
            const vf offset = vsplat(terms[2 * c * block.width + 1]);
            UNROLL
            for (size_t v = 0; v < vectors; v++) {
                const vf z = vfma(block.columns[column * vectors + v], slope, offset);
                distances[c][v] = vfma(z, z, distances[c][v]);
            }
        }
    }
    UNROLL
    for (size_t c = 0; c < count; c++) {
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            block.densities[(first + c) * vectors + v] =
                mixture->constants[first + c] - distances[c][v];
    }
}

/* Writes the rows' log-likelihoods. Leaves the components' densities relative to the likeliest's
 * in block.densities, and their sum in block.sums. */
INLINE void score_block(const msense_mixture *mixture, mixture_block block, size_t vectors,
                        vf *likelihoods) {
    size_t c = 0;
    for (; c + TILE_COMPONENTS <= mixture->components; c += TILE_COMPONENTS)
        log_densities(mixture, c, TILE_COMPONENTS, block, vectors);
    for (; c < mixture->components; c++)
        log_densities(mixture, c, 1, block, vectors);

    for (size_t v = 0; v < vectors; v++) {
        vf *densities = block.densities + v;
        vf peak = densities[0];
        for (c = 1; c < mixture->components; c++)
            peak = vmax(peak, densities[c * vectors]);
        vf sum = vsplat(0);
        for (c = 0; c < mixture->components; c++) {
            densities[c * vectors] = vexp(densities[c * vectors] - peak, MAY_FUSE);
            sum += densities[c * vectors];
        }
        block.sums[v] = sum;
        likelihoods[v] = peak + vlog(sum);
    }
}

/* A full block while the rows last, and then single vectors. */
INLINE size_t vectors_for(size_t rows_left) {
    return rows_left > (BLOCK_VECTORS - 1) * (size_t)LANES ? BLOCK_VECTORS : 1;
}

static void score_any_block(const msense_mixture *mixture, mixture_block block, size_t vectors,
                            vf *likelihoods) {
    if (vectors == BLOCK_VECTORS)
        score_block(mixture, block, BLOCK_VECTORS, likelihoods);
    else
        score_block(mixture, block, 1, likelihoods);
}

static void score_mixtures(const msense_mixture *first_mixture, size_t count, msense_matrix rows,
                           float *out, void *scratch) {
    for (size_t first = 0; first < rows.rows;) {
        const size_t vectors = vectors_for(rows.rows - first);
        const size_t taken = msense_min(vectors * LANES, rows.rows - first);
        msense_mixture mixture = *first_mixture;
        const mixture_block block = gather_block(rows, first, mixture.components, scratch, vectors);
        for (size_t m = 0; m < count; m++) {
            vf likelihoods[BLOCK_VECTORS];
            score_any_block(&mixture, block, vectors, likelihoods);
            for (size_t i = 0; i < taken; i++)
                out[(first + i) * count + m] = ((const float *)likelihoods)[i];
            mixture.constants += mixture.components;
            mixture.terms += 2 * mixture.components * rows.width;
        }
        first += taken;
    }
}
