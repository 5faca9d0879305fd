/* The matrix product, in tiles whose sums stay in registers for the whole depth. */
#pragma once
#include "kernels/body/vector.h"

/* A single row reuses no weights, so it needs more columns to keep the multipliers busy. */
enum { ROW_VECTORS = 8 };

/* Likewise, a single vector of columns needs more rows. */
enum { TALL_ROWS = TILE_ROWS == 1 ? 1 : 8 };

/* Then a tile's last vector can have a stride of its own, and a narrow panel needs no tile. */
enum { VECTOR_IS_PANEL = LANES == MSENSE_PANEL };

/* Columns from `column` on, whose rows in the right-hand matrix are `stride` floats apart. A tile
 * starts at a multiple of its own width, so it lies within a panel or covers whole panels. */
typedef struct strip {
    size_t column;
    size_t stride;
} strip;

INLINE void multiply_tile(const msense_product *p, size_t row, strip at, size_t rows,
                          size_t vectors) {
    const msense_spans spans = p->spans ? *p->spans : (msense_spans){NULL, 1, p->depth, 0};
    const float *left[TALL_ROWS];
    UNROLL
    for (size_t r = 0; r < rows; r++)
        left[r] = p->left.data + msense_row_start(p->spans, row + r, p->left.row_stride);
    const float *right = msense_column_at(p->right, at.column);
    const float *last = msense_column_at(p->right, at.column + (vectors - 1) * LANES);
    const size_t last_stride = msense_row_stride_at(p, at.column + (vectors - 1) * LANES);
    const size_t columns_left = p->columns - at.column;

    float *out = p->out + row * p->out_stride + at.column;
    const size_t out_stride = p->out_stride;
    vf sums[TALL_ROWS][ROW_VECTORS];
    UNROLL
    for (size_t v = 0; v < vectors; v++) {
        const size_t left_here = v + 1 < vectors ? LANES : columns_left - v * LANES;
        const vf bias =
            p->bias ? vload_up_to(p->bias + at.column + v * LANES, left_here) : vsplat(0);
        UNROLL
        for (size_t r = 0; r < rows; r++)
            sums[r][v] = bias;
    }
    if (p->accumulate) {
        UNROLL
        for (size_t i = 0; i < rows * vectors; i++)
            sums[i / vectors][i % vectors] =
                vload_up_to(out + i / vectors * out_stride + i % vectors * LANES,
                            columns_left - i % vectors * LANES);
    }
    for (size_t span = 0; span < spans.count; span++) {
#if defined(__hexagon__) /* so that one step's loads share packets with the other's products */
        PRAGMA(GCC unroll 2)
#endif
        for (size_t n = spans.length, k = span * spans.stride; n > 0;
             n--, k += p->left.column_stride, right += at.stride, last += last_stride) {
            vf weights[ROW_VECTORS];
            UNROLL
            for (size_t v = 0; v < vectors; v++) {
                const float *from = right + v * LANES / MSENSE_PANEL * p->right.panel_stride +
                                    v * LANES % MSENSE_PANEL;
                from = VECTOR_IS_PANEL && v + 1 == vectors ? last : from;
                weights[v] = LANES == 2 && vectors == ROW_VECTORS ? *(const vf *)from : vload(from);
            }
            UNROLL
            for (size_t r = 0; r < rows; r++) {
                const vf x = vsplat(left[r][k]);
                UNROLL
                for (size_t v = 0; v < vectors; v++)
                    sums[r][v] = vfma(x, weights[v], sums[r][v]);
            }
        }
    }
    if (p->rectify) {
        UNROLL
        for (size_t i = 0; i < rows * vectors; i++)
            sums[i / vectors][i % vectors] = vmax(vsplat(0), sums[i / vectors][i % vectors]);
    }
    UNROLL
    for (size_t r = 0; r < rows; r++) {
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            if (v + 1 < vectors)
                vstore(out + r * out_stride + v * LANES, sums[r][v]);
            else
                vstore_up_to(out + r * out_stride + v * LANES, sums[r][v],
                             columns_left - v * LANES);
    }
}

/* All rows, for as many strips of `vectors` as fit before `end`. Returns the strip after them. */
INLINE strip multiply_strips(const msense_product *p, strip at, size_t end, size_t vectors) {
    for (; at.column + (vectors - 1) * LANES < end; at.column += vectors * LANES) {
        size_t row = 0;
        for (; TALL_ROWS > 1 && vectors == 1 && row + TALL_ROWS <= p->rows; row += TALL_ROWS)
            multiply_tile(p, row, at, TALL_ROWS, 1);
        if (vectors <= TILE_VECTORS) {
            for (; row + TILE_ROWS <= p->rows; row += TILE_ROWS)
                multiply_tile(p, row, at, TILE_ROWS, vectors);
            for (; TILE_ROWS > 4 && row + 4 <= p->rows; row += 4)
                multiply_tile(p, row, at, msense_min(4, TILE_ROWS), vectors);
            for (; TILE_ROWS > 2 && row + 2 <= p->rows; row += 2)
                multiply_tile(p, row, at, msense_min(2, TILE_ROWS), vectors);
        }
        for (; (TILE_ROWS > 1 || vectors > TILE_VECTORS) && row < p->rows; row++)
            multiply_tile(p, row, at, 1, vectors);
    }
    return at;
}

static void multiply_columns(const msense_product *p, strip at, size_t end) {
    /* Pairs load in one instruction only where they are aligned, as the widest tile takes them. */
    const uintptr_t offsets = (uintptr_t)p->right.data | 4 * (at.stride | p->right.panel_stride);
    const bool aligned_pairs = offsets % sizeof(vf) == 0 && LANES == 2;
    if (aligned_pairs || (LANES != 2 && (p->rows == 1 || TILE_VECTORS >= ROW_VECTORS)))
        at = multiply_strips(p, at, end, ROW_VECTORS);
    if (p->rows == 1 || TILE_VECTORS >= 4)
        at = multiply_strips(p, at, end, 4);
    if (VECTOR_IS_PANEL)
        at = multiply_strips(p, at, end, 3);
    at = multiply_strips(p, at, end, 2);
    multiply_strips(p, at, end, 1);
}

static void multiply(const msense_product *product) {
    const size_t end = product->columns - (VECTOR_IS_PANEL ? 0 : product->columns % MSENSE_PANEL);
    multiply_columns(product, (strip){0, product->right.row_stride}, end);
    if (end < product->columns)
        multiply_columns(product, (strip){end, product->right.last_row_stride}, product->columns);
}
