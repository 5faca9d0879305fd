/* The parts of convolution and pooling that are not matrix products. Lanes hold channels. */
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

/* `count` neighbouring pixels, for the channels from `channel` on. */
INLINE void depthwise_pixels(const msense_tile *tile, const float *corner, const float *weights,
                             vf bias, vf least, size_t left, float *out, size_t count) {
    const msense_geometry *g = tile->geometry;
    const size_t channels = g->channels;
    const size_t pixel_step = g->width.stride * channels;
    vf sums[8];
    UNROLL
    for (size_t i = 0; i < count; i++)
        sums[i] = bias;
    for (size_t y = 0; y < g->height.kernel;
         y++, corner += g->height.dilation * tile->input_columns * channels)
        for (size_t x = 0; x < g->width.kernel; x++, weights += channels) {
            const vf weight = vload(weights);
            UNROLL
            for (size_t i = 0; i < count; i++)
                sums[i] = vfma(vload(corner + x * g->width.dilation * channels + i * pixel_step),
                               weight, sums[i]);
        }
    UNROLL
    for (size_t i = 0; i < count; i++)
        vstore_up_to(out + i * channels, vmax(least, sums[i]), left);
}

/* The usual kernel of 3 x 3, moving a tap at a time, for the channels from `c` on. Its weights stay
 * in registers, and so do the six inputs that a pixel shares with the one before. */
INLINE void slide_kernel(const msense_tile *tile, size_t c, const float *weights, vf bias, vf least,
                         float *out) {
    const msense_tile t = *tile;
    const msense_geometry g = *t.geometry;
    const size_t step = (size_t)g.width.stride * g.channels;
    const size_t line_size = t.input_columns * g.channels;
    const size_t down = g.height.dilation * line_size;
    vf own[9];
    UNROLL
    for (size_t i = 0; i < 9; i++)
        own[i] = vload(weights + i * g.channels + c);
    for (size_t line = 0; line < t.lines; line++) {
        const float *in = (const float *)t.input + line * g.height.stride * line_size + c;
        vf x[3][3];
        UNROLL
        for (size_t i = 0; i < 6; i++)
            x[i / 2][1 + i % 2] = vload(in + i / 2 * down + i % 2 * step);
        NO_UNROLL
        for (size_t n = t.columns; n > 0; n--, in += step, out += g.channels) {
            vf sum = bias;
            UNROLL
            for (size_t y = 0; y < 3; y++) {
                x[y][0] = x[y][1];
                x[y][1] = x[y][2];
                x[y][2] = vload(in + y * down + 2 * step);
                UNROLL
                for (size_t i = 0; i < 3; i++)
                    sum = vfma(x[y][i], own[3 * y + i], sum);
            }
            vstore_up_to(out + c, vmax(least, sum), g.channels - c);
        }
    }
}

static void depthwise(const msense_tile *tile, const float *weights, const float *bias,
                      bool rectify, float *out) {
    enum { MANY = 8, SOME = 5 };
    const vf least = vsplat(rectify ? 0 : -INFINITY);
    const msense_geometry *g = tile->geometry;
    const size_t channels = g->channels;
    if (LANES > 2 && REGISTERS >= 16 && g->height.kernel == 3 && g->width.kernel == 3 &&
        g->width.stride == g->width.dilation) {
        for (size_t c = 0; c < channels; c += LANES)
            slide_kernel(tile, c, weights, vload_up_to(bias + c, channels - c), least, out);
        return;
    }
    for (size_t line = 0; line < tile->lines; line++)
        for (size_t column = 0; column < tile->columns;) {
            const size_t rest = tile->columns - column;
            const size_t count = rest >= MANY ? MANY : rest >= SOME ? SOME : msense_min(rest, 2);
            const float *corner =
                (const float *)tile->input +
                (line * g->height.stride * tile->input_columns + column * g->width.stride) *
                    channels;
            for (size_t c = 0; c < channels; c += LANES) {
                const vf start = vload_up_to(bias + c, channels - c);
                if (count == MANY)
                    depthwise_pixels(tile, corner + c, weights + c, start, least, channels - c,
                                     out + c, MANY);
                else if (count == SOME)
                    depthwise_pixels(tile, corner + c, weights + c, start, least, channels - c,
                                     out + c, SOME);
                else if (count == 2)
                    depthwise_pixels(tile, corner + c, weights + c, start, least, channels - c,
                                     out + c, 2);
                else
                    depthwise_pixels(tile, corner + c, weights + c, start, least, channels - c,
                                     out + c, 1);
            }
            column += count;
            out += count * channels;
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

INLINE void pool_pixel(const msense_geometry *g, msense_pooling pooling, const float *in,
                       covered down, covered across, float *out) {
    for (size_t c = 0; c < g->channels; c += LANES) {
        vf sum = vsplat(0);
        vf peak = vsplat(-INFINITY);
        for (size_t y = down.first; y < down.end; y++)
            for (size_t x = across.first; x < across.end; x++) {
                const vf value =
                    vload_up_to(in + (y * g->width.size + x) * g->channels + c, g->channels - c);
                sum += value;
                peak = vmax(peak, value);
            }
        /* An overflow must reach the output. */
        vstore_up_to(out + c,
                     pooling == MSENSE_MAX_POOL ? peak + sum * 0
                                                : sum * pool_share(g, pooling, down, across),
                     g->channels - c);
    }
}

/* A line of peaks, with the loops over the kernel unrolled. */
INLINE void pool_pairs(const msense_geometry *g, const float *in, size_t lines, size_t columns,
                       float *out) {
    for (size_t column = 0; column < columns; column++)
        pool_pixel(g, MSENSE_MAX_POOL, in + column * g->width.stride * g->channels,
                   (covered){0, lines}, (covered){0, 2}, out + column * g->channels);
}

static void pool(const msense_geometry *geometry, msense_pooling pooling, const float *in,
                 float *out) {
    const msense_geometry g = *geometry;
    const size_t columns = msense_axis_outputs(&g.width);
    const bool peaks_of_pairs = LANES > 2 && pooling == MSENSE_MAX_POOL && g.width.kernel == 2 &&
                                g.width.before + g.width.after == 0; /* the usual kind */
    for (size_t line = 0, lines = msense_axis_outputs(&g.height); line < lines; line++) {
        const covered down = covered_at(&g.height, line);
        if (peaks_of_pairs && down.end - down.first == 1)
            pool_pairs(&g, in + down.first * g.width.size * g.channels, 1, columns, out);
        else if (peaks_of_pairs && down.end - down.first == 2)
            pool_pairs(&g, in + down.first * g.width.size * g.channels, 2, columns, out);
        else
            for (size_t column = 0; column < columns; column++)
                pool_pixel(&g, pooling, in, down, covered_at(&g.width, column),
                           out + column * g.channels);
        out += columns * g.channels;
    }
}
