/* The product with a compressed matrix. Weights are decoded as they are needed. */
#pragma once
#include "kernels/body/decode.h"
#include "kernels/body/lanes.h"
#include "kernels/body/multiply.h"
#include "kernels/body/xnor.h"

/* Many rows share each decoded step of one panel. A single row has nothing to share, and takes
 * several panels at once so that its sums do not wait for each other. */
enum {
    PANEL_VECTORS = LANES == 1 ? 1 : MSENSE_PANEL / LANES,
    PACKED_ROWS = LANES == MSENSE_PANEL ? 8
    : LANES <= 2                        ? 1
                                        : 4,
    SINGLE_VECTORS = 8
};

INLINE void packed_tile(msense_decoder decoder, msense_structure structure,
                        const msense_packed *weights, const msense_packed_product *p, size_t row,
                        slice at, size_t rows, size_t vectors) {
    const msense_packed w = *weights;
    const float *left =
        structure == MSENSE_SCATTERED && LANES > 1 ? p->scratch : p->rows.data + row * w.depth;
    size_t inputs[SINGLE_VECTORS]; /* the row that each panel has reached */
    vu held[SINGLE_VECTORS] = {0};
    vf sums[PACKED_ROWS][SINGLE_VECTORS];
    UNROLL
    for (size_t i = 0; i < rows * vectors; i++) {
        inputs[i % vectors] = SIZE_MAX;
        sums[i / vectors][i % vectors] = vsplat(0);
    }
    for (size_t step = 0; step < w.steps; step++) {
        vf decodes[SINGLE_VECTORS];
        UNROLL
        for (size_t i = 0; i < rows * vectors; i++) {
            const size_t r = i / vectors;
            const size_t v = i % vectors;
            const slice own = slice_after(at, v);
            const size_t place = own.panel * w.steps + step;
            size_t *input = &inputs[v * LANES / MSENSE_PANEL];
            if (r == 0 && v * LANES % MSENSE_PANEL == 0)
                *input = structure == MSENSE_FULL ? step : *input + w.gaps[place];
            if (r == 0)
                decodes[v] = decoded(decoder, &w, own, step, &held[v]);
            const float *x = left + r * w.depth + *input;
            const size_t offset = place * MSENSE_PANEL + own.lane;
            sums[r][v] =
                vfma(structure == MSENSE_SCATTERED ? vpick_near(x, w.offsets + offset) : vsplat(*x),
                     decodes[v], sums[r][v]);
        }
    }
    const size_t column = at.panel * MSENSE_PANEL + at.lane;
    UNROLL
    for (size_t i = 0; i < rows * vectors; i++)
        if (column + i % vectors * LANES < w.columns)
            finish_sums(&w, p, sums[i / vectors][i % vectors], row + i / vectors,
                        column + i % vectors * LANES);
}

/* As many tiles of one row as fit in the full panels. Returns the column after them. */
INLINE size_t wide_tiles(msense_decoder decoder, msense_structure structure, const msense_packed *w,
                         const msense_packed_product *p, size_t row, size_t column,
                         size_t vectors) {
    for (; column + vectors * LANES <= w->columns - w->columns % MSENSE_PANEL;
         column += vectors * LANES)
        packed_tile(decoder, structure, w, p, row, full_slice_at(column), 1, vectors);
    return column;
}

/* The rows from `first` on, one at a time. */
INLINE void single_rows(msense_decoder decoder, msense_structure structure, const msense_packed *w,
                        const msense_packed_product *p, size_t first) {
    for (size_t row = first; row < p->rows.rows; row++) {
        size_t column = 0;
        if (structure == MSENSE_SCATTERED && LANES > 1) /* aligned, and with room to read past it */
            msense_copy(p->scratch, p->rows.data + row * w->depth, w->depth);
        /* Held codes need registers too, and AVX2 has only 16. */
        if (LANES == 1 || (structure == MSENSE_FULL && LANES > 2 &&
                           (LANES != 8 || decoder != MSENSE_FROM_SHORT_TABLE)))
            column = wide_tiles(decoder, structure, w, p, row, column, SINGLE_VECTORS);
        if (structure != MSENSE_SCATTERED && LANES >= 8)
            column = wide_tiles(decoder, structure, w, p, row, column, 4);
        for (; column < w->columns; column += (size_t)PANEL_VECTORS * LANES)
            packed_tile(decoder, structure, w, p, row, slice_at(w, column), 1, PANEL_VECTORS);
    }
}

/* Several rows that are left over go in a tile with some that were done before. */
INLINE size_t tiled_rows(size_t rows) {
    if (PACKED_ROWS == 1 || rows < PACKED_ROWS)
        return 0;
    return rows % PACKED_ROWS > 2 ? rows : rows - rows % PACKED_ROWS;
}

INLINE void multiply_steps(msense_decoder decoder, msense_structure structure,
                           const msense_packed *w, const msense_packed_product *p) {
    const size_t tiled = tiled_rows(p->rows.rows);
    for (size_t row = 0; row < tiled; row += PACKED_ROWS)
        for (size_t column = 0; column < w->columns; column += MSENSE_PANEL)
            packed_tile(decoder, structure, w, p, msense_min(row, tiled - PACKED_ROWS),
                        slice_at(w, column), PACKED_ROWS, PANEL_VECTORS);
    single_rows(decoder, structure, w, p, tiled);
}

/* Writes some steps of some columns as panels, which are all as wide as a full one. */
INLINE void decode_part(msense_decoder decoder, const msense_packed *weights, size_t column,
                        size_t columns, size_t first, size_t steps, float *panels) {
    const msense_packed w = *weights;
    for (size_t c = 0; c < columns; c += LANES) {
        const slice at = slice_at(&w, column + c);
        float *to = panels + (c - at.lane) * steps + at.lane;
        vu held = {0};
        for (size_t step = 0; step < steps; step++)
            vstore(to + step * MSENSE_PANEL, decoded(decoder, &w, at, first + step, &held));
    }
}

static void finish_rows(const msense_packed *w, const msense_packed_product *p, size_t first,
                        size_t end) {
    for (size_t row = first; row < end; row++)
        for (size_t c = 0; c < w->columns; c += LANES)
            finish_sums(w, p, vload_up_to(p->out + row * w->columns + c, w->columns - c), row, c);
}

/* Many rows are worth decoding a part of a full matrix for, and taking the plain product. */
INLINE void multiply_decoded(msense_decoder decoder, const msense_packed *w,
                             const msense_packed_product *p) {
    enum { COLUMNS = LANES >= 8 ? TILE_VECTORS * LANES : MSENSE_PANEL };
    enum { STEPS = MSENSE_DECODED_VECTORS * LANES / COLUMNS };
    for (size_t first = 0; first < w->depth; first += STEPS)
        for (size_t column = 0; column < w->columns; column += COLUMNS) {
            const size_t steps = msense_min(STEPS, w->depth - first);
            const size_t columns = msense_min(COLUMNS, w->columns - column);
            decode_part(decoder, w, column, columns, first, steps, p->scratch);
            multiply(&(msense_product){
                .rows = p->rows.rows,
                .depth = steps,
                .columns = columns,
                .left = msense_by_rows(p->rows.data + first, w->depth),
                .right = {p->scratch, MSENSE_PANEL * steps, MSENSE_PANEL, MSENSE_PANEL},
                .accumulate = first > 0,
                .out = p->out + column,
                .out_stride = w->columns});
        }
    finish_rows(w, p, 0, p->rows.rows);
}

/* Scattered weights share no input, so many rows go one to a lane. Writes a panel's sums. */
static void scattered_panel(const msense_packed *weights, size_t column, const vf *inputs,
                            vf *out) {
    const msense_packed w = *weights;
    const slice at = slice_at(&w, column);
    const uint8_t *gaps = w.gaps + at.panel * w.steps;
    const uint8_t *offsets = w.offsets + at.panel * w.steps * MSENSE_PANEL;
    vu held[MSENSE_PANEL / LANES] = {0};
    vf sums[MSENSE_PANEL] = {0};
    for (size_t step = 0, input = SIZE_MAX; step < w.steps; step++, offsets += MSENSE_PANEL) {
        float values[MSENSE_PANEL];
        UNROLL
        for (size_t v = 0; v < MSENSE_PANEL / LANES; v++)
            vstore(values + v * LANES, decoded(w.decoder, &w, slice_after(at, v), step, &held[v]));
        __asm__("" : "+m"(values)); /* loading each is quicker than moving it out of its lane */
        input += gaps[step];
        UNROLL
        for (size_t i = 0; i < MSENSE_PANEL; i++)
            sums[i] = vfma((inputs + input)[offsets[i]], vsplat(values[i]), sums[i]);
    }
    UNROLL
    for (size_t i = 0; i < MSENSE_PANEL; i++)
        if (i < at.width)
            out[i] = sums[i];
}

/* Returns the first row that it leaves to be taken alone. */
static size_t scattered_rows(const msense_packed *w, const msense_packed_product *p) {
    enum { LEAST_ROWS = 3 }; /* that are worth a vector */
    size_t row = 0;
    for (; LANES > 1 && row + LEAST_ROWS <= p->rows.rows; row += LANES) {
        vf *inputs = p->scratch;
        vf *sums = inputs + w->depth;
        gather_columns(p->rows, row, inputs, 1);
        for (size_t column = 0; column < w->columns; column += MSENSE_PANEL)
            scattered_panel(w, column, inputs, sums + column);
        scatter_columns(sums, w->columns, p->out + row * w->columns, p->rows.rows - row);
        finish_rows(w, p, row, msense_min(row + LANES, p->rows.rows));
    }
    return row;
}

INLINE void multiply_from(msense_decoder decoder, const msense_packed *w,
                          const msense_packed_product *p) {
    enum { MANY_ROWS = 3 * PACKED_ROWS };
    if (msense_decodes_ahead(w, LANES) && p->rows.rows >= MANY_ROWS)
        multiply_decoded(decoder, w, p);
    else if (decoder == MSENSE_FROM_HASH || !w->gaps)
        multiply_steps(decoder, MSENSE_FULL, w, p);
    else if (!w->offsets)
        multiply_steps(decoder, MSENSE_BLOCKS, w, p);
    else
        single_rows(decoder, MSENSE_SCATTERED, w, p, scattered_rows(w, p));
}

/* Out of line, so that each has the registers to itself. */
#define MULTIPLY_FROM(name, decoder)                                                               \
    static __attribute__((noinline)) void name(const msense_packed *w,                             \
                                               const msense_packed_product *p) {                   \
        multiply_from(decoder, w, p);                                                              \
    }

MULTIPLY_FROM(multiply_floats, MSENSE_FROM_FLOATS)
MULTIPLY_FROM(multiply_halves, MSENSE_FROM_HALVES)
MULTIPLY_FROM(multiply_bytes, MSENSE_FROM_BYTES)
MULTIPLY_FROM(multiply_short_table, MSENSE_FROM_SHORT_TABLE)
MULTIPLY_FROM(multiply_long_table, MSENSE_FROM_LONG_TABLE)
MULTIPLY_FROM(multiply_hashed, MSENSE_FROM_HASH)

static void multiply_packed(const msense_packed *w, const msense_packed_product *p) {
    static void (*const by_decoder[])(const msense_packed *, const msense_packed_product *) = {
        [MSENSE_FROM_FLOATS] = multiply_floats,
        [MSENSE_FROM_HALVES] = multiply_halves,
        [MSENSE_FROM_BYTES] = multiply_bytes,
        [MSENSE_FROM_SHORT_TABLE] = multiply_short_table,
        [MSENSE_FROM_LONG_TABLE] = multiply_long_table,
        [MSENSE_FROM_HASH] = multiply_hashed,
        [MSENSE_FROM_SIGNS] = multiply_signs};
    by_decoder[w->decoder](w, p);
}
