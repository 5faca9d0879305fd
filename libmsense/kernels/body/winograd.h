/* Kernels that are 3 wide, by Winograd's F(4, 3): 6 products give 4 neighbouring pixels, where the
 * plain way takes 12. The taps are a polynomial, which is evaluated at 0, 1, -1, 2, -2 and
 * infinity. That is done in registers, so the weights are read where they lie. */
#pragma once
#include "kernels/body/vector.h"

enum { QUAD = MSENSE_QUAD, POINTS = MSENSE_POINTS, CHANNELS = MSENSE_BLOCK_CHANNELS };
enum { QUADS = REGISTERS >= 32 ? MSENSE_MOST_QUADS : 2, QUAD_FLOATS = POINTS * CHANNELS };

/* What each point's product takes from the inputs `d` under a quad. */
INLINE void spread_quad(const vf *d, float *out) {
    const vf even[] = {(d[2] * 4 - d[4]) * (1.F / 6), (d[4] - d[2]) * (1.F / 24)};
    const vf odd[] = {(d[1] * 4 - d[3]) * (1.F / 6), (d[3] - d[1]) * (1.F / 12)};
    const vf points[POINTS] = {(d[0] - d[2]) + (d[4] - d[2]) * 0.25F,
                               even[0] + odd[0],
                               even[0] - odd[0],
                               even[1] + odd[1],
                               even[1] - odd[1],
                               (d[5] - d[3]) + (d[1] - d[3]) * 4};
    UNROLL
    for (size_t i = 0; i < POINTS; i++)
        vstore(out + i * CHANNELS, points[i]);
}

/* All quads under the tile, for a vector of channels from `c` on. Places in the padding come out
 * beyond the image's size, since those before it wrap around. */
INLINE void spread_channels(const msense_tile *tile, const float *image, size_t c, float *out) {
    const msense_geometry g = *tile->geometry;
    for (size_t line = 0, lines = msense_tile_lines(tile); line < lines; line++) {
        const size_t y = tile->line + line - g.height.before;
        const size_t size = y < g.height.size ? g.width.size : 0;
        for (size_t column = 0; column < tile->columns; column += QUAD, out += QUAD_FLOATS) {
            vf d[POINTS];
            UNROLL
            for (size_t i = 0; i < POINTS; i++) {
                const size_t x = tile->column + column + i - g.width.before;
                d[i] = x < size
                           ? vload_up_to(image + (y * size + x) * g.channels + c, g.channels - c)
                           : vsplat(0);
            }
            spread_quad(d, out);
        }
    }
}

INLINE void gather_pixels(const vf *sums, vf *pixels) {
    const vf even[] = {sums[1] + sums[2], sums[3] + sums[4]};
    const vf odd[] = {sums[1] - sums[2], sums[3] - sums[4]};
    pixels[0] = sums[0] + even[0] + even[1];
    pixels[1] = vfma(odd[1], vsplat(2), odd[0]);
    pixels[2] = vfma(even[1], vsplat(4), even[0]);
    pixels[3] = vfma(odd[1], vsplat(8), odd[0]) + sums[5];
}

INLINE void add_point(const float *inputs, size_t point, vf value, vf sums[QUADS][POINTS]) {
    UNROLL
    for (size_t q = 0; q < QUADS; q++)
        sums[q][point] =
            vfma(vsplat(inputs[q * QUAD_FLOATS + point * CHANNELS]), value, sums[q][point]);
}

/* Where registers are few, this keeps compilers from holding the vector in one between its uses. */
INLINE vf reload(const float **base, size_t offset) {
    if (REGISTERS < 32)
        __asm__ volatile("" : "+r"(*base));
    return vload(*base + offset);
}

/* Adds `count` channels of one row of the kernel, whose taps are `tap` floats apart. In this order
 * it needs only four registers beside the sums. */
INLINE void add_channels(const float *inputs, const float *weights, size_t stride, size_t tap,
                         size_t count, vf sums[QUADS][POINTS]) {
    for (const float *end = inputs + count; inputs < end; inputs++, weights += stride) {
        const vf first = vload(weights);
        const vf last = vload(weights + 2 * tap);
        add_point(inputs, 0, first, sums);
        add_point(inputs, 5, last, sums);
        const vf near = first + last;
        const vf far = vfma(last, vsplat(4), first);
        add_point(inputs, 1, near + reload(&weights, tap), sums);
        add_point(inputs, 2, near - reload(&weights, tap), sums);
        const vf twice = reload(&weights, tap) * 2;
        add_point(inputs, 3, far + twice, sums);
        add_point(inputs, 4, far - twice, sums);
    }
}

/* A vector of filters from `column` on, for the quads from `first` on. */
INLINE void convolve_quads(const msense_tile *tile, const msense_product *p, size_t first,
                           size_t column) {
    const msense_geometry *g = tile->geometry;
    const size_t per_line = msense_quads_in_line(tile);
    const size_t left = p->columns - column;
    const size_t stride = msense_row_stride_at(p, column);
    const float *weights = msense_column_at(p->right, column);
    vf sums[QUADS][POINTS];
    UNROLL
    for (size_t i = 0; i < (size_t)QUADS * POINTS; i++) /* every pixel has point 1 in it once */
        sums[i / POINTS][i % POINTS] =
            i % POINTS == 1 ? vload_up_to(p->bias + column, left) : vsplat(0);
    const size_t line_floats = per_line * QUAD_FLOATS;
    const float *spread = (const float *)tile->input + first * QUAD_FLOATS;
    for (size_t c = 0; c < g->channels;
         c += CHANNELS, spread += msense_tile_lines(tile) * line_floats)
        for (size_t y = 0; y < g->height.kernel; y++)
            add_channels(spread + y * line_floats, weights + (3 * y * g->channels + c) * stride,
                         stride, g->channels * stride, msense_min(CHANNELS, g->channels - c), sums);

    const vf least = vsplat(p->rectify ? 0 : -INFINITY);
    size_t line = first / per_line;
    size_t x = first % per_line * QUAD;
    UNROLL
    for (size_t q = 0; q < QUADS; q++) {
        vf pixels[QUAD];
        gather_pixels(sums[q], pixels);
        float *out = p->out + column;
        UNROLL
        for (size_t i = 0; i < QUAD; i++)
            if (line < tile->lines && x + i < tile->columns)
                vstore_up_to(out + (line * tile->columns + x + i) * p->out_stride,
                             vmax(least, pixels[i]), left);
        x = x + QUAD < tile->columns ? x + QUAD : 0;
        line += x == 0;
    }
}

static void winograd(const msense_tile *tile, const msense_product *product) {
    const msense_tile t = *tile;
    const msense_product p = *product;
    const size_t block_floats = msense_tile_lines(&t) * msense_quads_in_line(&t) * QUAD_FLOATS;
    float *spread = t.input;
    const size_t spare = (size_t)(MSENSE_MOST_QUADS - 1) * QUAD_FLOATS;
    memset(spread + msense_winograd_floats(&t) - spare, 0, spare * sizeof *spread);
    for (size_t c = 0; c < t.geometry->channels; c += LANES)
        spread_channels(&t, p.left.data, c, spread + c / CHANNELS * block_floats + c % CHANNELS);
    for (size_t column = 0; column < p.columns; column += LANES)
        for (size_t first = 0; first < t.lines * msense_quads_in_line(&t); first += QUADS)
            convolve_quads(&t, &p, first, column);
}
