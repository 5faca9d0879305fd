/* The int8 product, for the file that includes this. That file defines:
 *
 *     MULTIPLY_INT8          the function's name
 *     LANES, sums            the columns in a vector, and its type of wrapping 32-bit lanes
 *     TILE_ROWS, TILE_VECTORS  the block that fits in its registers
 *     weights, load_weights  four rows of LANES columns, ready for `dot`
 *     inputs, spread         four inputs, likewise
 *     dot                    adds the four products of each column to its sum
 *     INPUT_SHIFT            what `spread` takes off each input
 *
 * It may also define:
 *
 *     OWN_SUMS               if it has its own first_sums and store_sums
 *     ROUNDS                 if it has included body/rounding.h, with floats as wide as its sums
 *     UNROLL_DEPTH           a pragma for the innermost loop
 *     WEIGHT_ALIGNMENT, load_aligned_weights  a quicker load, for strips of several vectors
 */
#ifndef UNROLL_DEPTH
#define UNROLL_DEPTH
#endif
#ifndef WEIGHT_ALIGNMENT
#define WEIGHT_ALIGNMENT 1
#define load_aligned_weights load_weights
#endif

/* A narrow strip of columns needs more rows to keep the multipliers busy. */
enum { TALL_ROWS = TILE_ROWS == 1 ? 1 : 8 };

#ifndef OWN_SUMS
typedef union int_lanes {
    sums vector;
    uint32_t lane[LANES];
} int_lanes;

INLINE sums first_sums(const msense_int8_product *p, size_t column, size_t count) {
    int_lanes start = {0};
    for (size_t i = 0; i < count; i++)
        start.lane[i] = (uint32_t)p->bias[column + i] +
                        (uint32_t)(INPUT_SHIFT - p->zero) * (uint32_t)p->weight_sums[column + i];
    return start.vector;
}

INLINE void store_sums(sums total, float *out, size_t count) {
    const int_lanes parts = {total};
    for (size_t i = 0; i < count; i++)
        out[i] = (float)(int32_t)parts.lane[i];
}

#endif

#if defined(ROUNDS)
/* As store_rounded, for the columns from `column` on. */
INLINE void round_sums(const sums *totals, size_t count, size_t left, const msense_rounding *r,
                       size_t column, uint8_t *to) {
    vf x[4];
    UNROLL
    for (size_t v = 0; v < count; v++)
        x[v] = VCONVERT((vi)totals[v], vf) * vload_up_to(r->multipliers + column + v * LANES, left);
    store_rounded(x, count, left, r, to);
}
#endif

/* Of one row: several whole vectors, or one with `left` columns. */
INLINE void finish_sums(const msense_int8_product *p, const sums *totals, size_t count, size_t left,
                        size_t row, size_t column) {
#if defined(ROUNDS)
    round_sums(totals, count, left, &p->rounding, column,
               p->bytes + row * p->bytes_stride + column);
#else
    UNROLL
    for (size_t v = 0; v < count; v++)
        store_sums(totals[v], p->out + row * p->columns + column + v * LANES, left);
#endif
}

/* Out of line, like the strips below, so that the tiles have the registers to themselves. */
static __attribute__((noinline)) void store_narrow(const msense_int8_product *p, const sums *totals,
                                                   size_t row, size_t column, size_t rows,
                                                   size_t vectors) {
    for (size_t r = row; r < row + rows; r++)
        for (size_t c = column; c < column + vectors * LANES; c += LANES)
            finish_sums(p, totals++, 1, msense_min(LANES, p->columns - c), r, c);
}

/* `step` is the bytes of four rows of these columns' panel. */
INLINE void multiply_tile(const msense_int8_product *p, size_t row, size_t column, size_t step,
                          const sums *start, size_t rows, size_t vectors) {
    const msense_spans spans = p->spans ? *p->spans : (msense_spans){NULL, 1, p->quads, 0};
    const uint8_t *left[TALL_ROWS];
    UNROLL
    for (size_t r = 0; r < rows; r++)
        left[r] = p->left + msense_row_start(p->spans, row + r, p->left_stride);
    const int8_t *right =
        p->weights + 4 * (column / MSENSE_INT8_PANEL * MSENSE_INT8_PANEL * p->quads +
                          column % MSENSE_INT8_PANEL);
    const size_t panel_bytes = p->quads * 4 * MSENSE_INT8_PANEL;
    sums totals[TALL_ROWS][TILE_VECTORS];
    UNROLL
    for (size_t i = 0; i < rows * vectors; i++)
        totals[i / vectors][i % vectors] = start[i % vectors];
    for (size_t span = 0; span < spans.count; span++) {
        UNROLL_DEPTH
        for (size_t n = spans.length, k = span * spans.stride; n > 0; n--, k += 4, right += step) {
            weights w[TILE_VECTORS];
            UNROLL
            for (size_t v = 0; v < vectors; v++) {
                const int8_t *from = right + v * LANES / MSENSE_INT8_PANEL * panel_bytes +
                                     4 * (v * LANES % MSENSE_INT8_PANEL);
                /* NOLINTNEXTLINE(bugprone-branch-clone): they differ only on Hexagon */
                w[v] = vectors > 1 ? load_aligned_weights(from) : load_weights(from);
            }
            UNROLL
            for (size_t r = 0; r < rows; r++) {
                uint32_t four;
                __builtin_memcpy(&four,
                                 __builtin_assume_aligned(left[r] + k, MSENSE_INT8_ALIGNMENT), 4);
                const inputs x = spread(four);
                UNROLL
                for (size_t v = 0; v < vectors; v++)
                    totals[r][v] = dot(totals[r][v], x, w[v]);
            }
        }
    }
    if (p->columns - column < vectors * LANES) {
        sums copies[TALL_ROWS * TILE_VECTORS];
        UNROLL
        for (size_t i = 0; i < rows * vectors; i++)
            copies[i] = totals[i / vectors][i % vectors];
        store_narrow(p, copies, row, column, rows, vectors);
        return;
    }
    const msense_int8_product own = *p; /* which no store can change */
    UNROLL
    for (size_t r = 0; r < rows; r++)
        finish_sums(&own, totals[r], vectors, LANES, row + r, column);
}

/* All rows, for as many strips of `vectors` as fit before `end`. Returns the column after them. */
INLINE size_t multiply_strips(const msense_int8_product *p, size_t column, size_t end, size_t step,
                              size_t vectors) {
    for (; column + (vectors - 1) * LANES < end; column += vectors * LANES) {
        sums start[TILE_VECTORS];
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            if (end - column - v * LANES >= LANES)
                start[v] = first_sums(p, column + v * LANES, LANES);
            else
                start[v] = first_sums(p, column + v * LANES, end - column - v * LANES);
        size_t row = 0;
        for (; TALL_ROWS > 1 && vectors <= TILE_VECTORS / 2 && row + TALL_ROWS <= p->rows;
             row += TALL_ROWS)
            multiply_tile(p, row, column, step, start, TALL_ROWS, vectors);
        for (; row + TILE_ROWS <= p->rows; row += TILE_ROWS)
            multiply_tile(p, row, column, step, start, TILE_ROWS, vectors);
        for (; TILE_ROWS > 4 && row + 4 <= p->rows; row += 4)
            multiply_tile(p, row, column, step, start, msense_min(4, TILE_ROWS), vectors);
        for (; TILE_ROWS > 2 && row + 2 <= p->rows; row += 2)
            multiply_tile(p, row, column, step, start, msense_min(2, TILE_ROWS), vectors);
        for (; TILE_ROWS > 1 && row < p->rows; row++)
            multiply_tile(p, row, column, step, start, 1, vectors);
    }
    return column;
}

#define STRIPS(name, vectors)                                                                      \
    static __attribute__((noinline)) size_t name(const msense_int8_product *p, size_t column,      \
                                                 size_t end, size_t step) {                        \
        return multiply_strips(p, column, end, step, vectors);                                     \
    }

STRIPS(wide_strips, TILE_VECTORS)
STRIPS(double_strips, 2)
STRIPS(single_strips, 1)

INLINE void multiply_columns(const msense_int8_product *p, size_t column, size_t end, size_t step) {
    const bool aligned = ((uintptr_t)p->weights | step) % WEIGHT_ALIGNMENT == 0;
    if (aligned && column + (TILE_VECTORS - 1) * (size_t)LANES < end)
        column = wide_strips(p, column, end, step);
    if (aligned && TILE_VECTORS > 2 && LANES > 1 && column + LANES < end)
        column = double_strips(p, column, end, step);
    if (column < end)
        single_strips(p, column, end, step);
}

void MULTIPLY_INT8(const msense_int8_product *product) {
    const size_t narrow = product->columns % MSENSE_INT8_PANEL;
    multiply_columns(product, 0, product->columns - narrow, 4 * (size_t)MSENSE_INT8_PANEL);
    multiply_columns(product, product->columns - narrow, product->columns, 4 * narrow);
}
