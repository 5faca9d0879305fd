/* The parts of convolution and pooling that are not matrix products. Channels lie along the lanes.
 */
#pragma once
#include "kernels/body/vector.h"

/* Copies in whole vectors. What spills over is written again by the next copy, or lies in slack. */
INLINE void copy_spilling(uint8_t *to, const uint8_t *from, size_t size) {
#if LANES <= 2
    memcpy(to, from, size);
#else
    if (size <= 16)
        __builtin_memcpy(to, from, 16);
    else
        for (size_t i = 0; i < size; i += sizeof(vf)) {
            vf bytes;
            __builtin_memcpy(&bytes, from + i, sizeof bytes);
            __asm__(""
                    : "+" VECTOR_REGISTER(bytes)); /* or compilers make the loop a call to memcpy */
            __builtin_memcpy(to + i, &bytes, sizeof bytes);
        }
#endif
}

static void patches(const msense_tile *tile, const msense_patching *patching, void *out) {
    const msense_axis down = tile->geometry->height;
    const msense_axis across = tile->geometry->width;
    const msense_patching p = *patching;
    const size_t line_size = tile->input_columns * p.pixel;
    const bool joined = across.dilation == 1 && p.group == p.pixel; /* a kernel row is one run */
    const size_t runs = joined ? 1 : across.kernel;
    const size_t run_size = joined ? across.kernel * p.pixel : p.group;
    uint8_t *patch = out;
    for (size_t line = 0, lines = tile->lines, columns = tile->columns; line < lines; line++) {
        const uint8_t *corner =
            (const uint8_t *)tile->input + line * down.stride * line_size + p.offset;
        for (size_t column = 0; column < columns; column++, corner += across.stride * p.pixel) {
            for (size_t y = 0; y < down.kernel; y++, patch += p.line)
                for (size_t x = 0; x < runs; x++)
                    copy_spilling(patch + x * run_size,
                                  corner + y * down.dilation * line_size +
                                      x * across.dilation * p.pixel,
                                  run_size);
        }
    }
}

/* A few taps of a depthwise kernel, whose weights stay in registers while all pixels pass. */
enum { MOST_TAPS = 9 };
typedef struct tap_group {
    size_t first;
    size_t count;              /* 9, 5, 3 or 1; 0 after the last group */
    size_t offsets[MOST_TAPS]; /* in the tile's input */
} tap_group;

static tap_group taps_from(const msense_tile *tile, size_t first) {
    const msense_geometry *g = tile->geometry;
    const size_t left = (size_t)g->height.kernel * g->width.kernel - first;
    tap_group taps = {first, left >= 9 ? 9 : left >= 5 ? 5 : left >= 3 ? 3 : left > 0, {0}};
    for (size_t i = 0; i < taps.count; i++) {
        const uint32_t tap = (uint32_t)(first + i);
        taps.offsets[i] = (tap / g->width.kernel * g->height.dilation * tile->input_columns +
                           tap % g->width.kernel * g->width.dilation) *
                          g->channels;
    }
    return taps;
}

/* Calls a function that takes the number of taps as its first argument, and needs it constant. */
#define WITH_TAP_COUNT(function, count, ...)                                                       \
    ((count) == 9   ? function(9, __VA_ARGS__)                                                     \
     : (count) == 5 ? function(5, __VA_ARGS__)                                                     \
     : (count) == 3 ? function(3, __VA_ARGS__)                                                     \
                    : function(1, __VA_ARGS__))

/* In threes, so that few products wait for each other. */
INLINE vf weighted(vf sum, const vf *x, const vf *weights, size_t count) {
    UNROLL
    for (size_t i = 0; i < count; i += 3) {
        vf part = x[i] * weights[i];
        UNROLL
        for (size_t j = i + 1; j < i + 3; j++)
            if (j < count)
                part = vfma(x[j], weights[j], part);
        sum += part;
    }
    return sum;
}

/* For the channels from `c` on. Sums start from the bias, or without one from `out`. Where a kernel
 * `slides`, two of each three inputs are in registers from the pixel before. */
INLINE void add_taps(size_t count, bool slides, const msense_tile *tile, const tap_group *taps,
                     size_t c, const float *weights, const float *bias, vf least, float *out) {
    const msense_geometry g = *tile->geometry;
    const size_t left = g.channels - c;
    const size_t step = (size_t)g.width.stride * g.channels;
    const size_t line_step = g.height.stride * tile->input_columns * g.channels;
    vf own[MOST_TAPS];
    size_t offsets[MOST_TAPS];
    UNROLL
    for (size_t i = 0; i < count; i++) {
        own[i] = vload(weights + (taps->first + i) * g.channels + c);
        offsets[i] = taps->offsets[i];
    }
    const float *corner = (const float *)tile->input + c;
    const float *start = bias ? bias + c : out + c;
    const size_t start_step = bias ? 0 : g.channels;
    out += c;
    for (size_t lines = tile->lines, columns = tile->columns; lines > 0;
         lines--, corner += line_step) {
        const float *in = corner;
        vf x[MOST_TAPS + 1];
        UNROLL
        for (size_t i = 0; i < count; i++)
            if (slides && i % 3 < 2)
                x[i + 1] = vload(in + offsets[i]);
        NO_UNROLL
        for (size_t n = columns; n > 0; n--, in += step, start += start_step, out += g.channels) {
            UNROLL
            for (size_t i = 0; i < count; i++)
                if (slides && i % 3 < 2)
                    x[i] = x[i + 1];
                else
                    x[i] = vload(in + offsets[i]);
            vstore_up_to(out, vmax(least, weighted(vload_up_to(start, left), x, own, count)), left);
        }
    }
}

static void depthwise(const msense_tile *tile, const float *weights, const float *bias,
                      bool rectify, float *out) {
    const msense_geometry *g = tile->geometry;
    const bool slides =
        REGISTERS >= 32 && g->width.kernel == 3 && g->width.stride == g->width.dilation;
    for (tap_group taps = taps_from(tile, 0); taps.count > 0;
         taps = taps_from(tile, taps.first + taps.count), bias = NULL) {
        const bool last = taps.first + taps.count == (size_t)g->height.kernel * g->width.kernel;
        const vf least = vsplat(rectify && last ? 0 : -INFINITY);
        for (size_t c = 0; c < g->channels; c += LANES)
            if (LANES > 2 && slides && taps.count == MOST_TAPS)
                add_taps(MOST_TAPS, true, tile, &taps, c, weights, bias, least, out);
            else
                WITH_TAP_COUNT(add_taps, taps.count, false, tile, &taps, c, weights, bias, least,
                               out);
    }
}

/* The inputs under a pooling kernel along one axis, which has no dilation. */
typedef struct covered {
    size_t first;
    size_t end;
} covered;

INLINE covered covered_at(const msense_axis *axis, size_t output) {
    const size_t start = output * axis->stride;
    return (covered){msense_max(start, axis->before) - axis->before,
                     msense_min(start + axis->kernel - axis->before, axis->size)};
}

INLINE float pool_share(const msense_geometry *g, msense_pooling pooling, covered down,
                        covered across) {
    const size_t padded = (size_t)g->height.kernel * g->width.kernel;
    return 1 / (float)(pooling == MSENSE_MEAN_POOL
                           ? (down.end - down.first) * (across.end - across.first)
                           : padded);
}

INLINE vf pooled(const msense_geometry *g, msense_pooling pooling, const float *in, size_t left,
                 covered down, covered across) {
    vf sum = vsplat(0);
    vf peak = vsplat(-INFINITY);
    for (size_t y = down.first; y < down.end; y++)
        for (size_t x = across.first; x < across.end; x++) {
            const vf value = vload_up_to(in + (y * g->width.size + x) * g->channels, left);
            sum += value;
            peak = vmax(peak, value);
        }
    if (pooling == MSENSE_MAX_POOL)
        return peak + sum * 0; /* an overflow must reach the output */
    return sum * pool_share(g, pooling, down, across);
}

static void pool(const msense_geometry *geometry, msense_pooling pooling, const float *in,
                 float *out) {
    const msense_geometry g = *geometry;
    for (size_t line = 0, lines = msense_axis_outputs(&g.height); line < lines; line++)
        for (size_t column = 0, columns = msense_axis_outputs(&g.width); column < columns;
             column++, out += g.channels)
            for (size_t c = 0; c < g.channels; c += LANES)
                vstore_up_to(out + c,
                             pooled(&g, pooling, in + c, g.channels - c,
                                    covered_at(&g.height, line), covered_at(&g.width, column)),
                             g.channels - c);
}
