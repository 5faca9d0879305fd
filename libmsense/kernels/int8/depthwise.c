/* Depthwise int8 convolution in integers, for the cores without vectors of floats. */
#include "kernels/isa/common.h"

bool msense_sums_are_exact(const msense_geometry *geometry, const int32_t *bias) {
    const uint64_t reach = (uint64_t)geometry->height.kernel * geometry->width.kernel * 255 * 128;
    if (reach >= 1 << 23)
        return false;
    uint32_t shifted = 0;
    for (size_t c = 0; c < geometry->channels; c++)
        shifted |= (uint32_t)bias[c] + (1 << 23);
    return shifted < 1 << 24;
}

#if defined(MSENSE_INTEGER_DEPTHWISE)

typedef struct kernel_taps {
    size_t lines;
    size_t columns;
    size_t line_step; /* in the tile's input */
    size_t column_step;
    size_t channels;
    int32_t zero;
} kernel_taps;

#if defined(MSENSE_HVX)
#include "kernels/int8/hvx.h"

enum { CHANNELS_AT_ONCE = 64 };

INLINE words centred_halves(const uint8_t *from, size_t count, int32_t zero) {
    return HVX(vsubh)(HVX(lo)(HVX(vunpackub)(load_bytes(from, count))), HVX(lvsplath)(zero));
}

/* The sums are those of the even channels and of the odd ones, until they are shuffled. */
INLINE void convolve_channels(const kernel_taps *taps, const uint8_t *corner,
                              const uint8_t *weights, const int32_t *bias, size_t count,
                              float *out) {
    word_pairs sums = {0};
    for (size_t y = 0; y < taps->lines; y++, corner += taps->line_step) {
        NO_UNROLL
        for (size_t x = 0; x < taps->columns; x++, weights += taps->channels)
            sums = HVX(vmpyhv_acc)(
                sums, centred_halves(corner + x * taps->column_step, count, taps->zero),
                centred_halves(weights, count, 128));
    }
    sums = HVX(vshuffvdd)(HVX(hi)(sums), HVX(lo)(sums), -4);
    const size_t size = 4 * msense_min(count, 32);
    store_bytes(out, to_floats(HVX(lo)(sums) + load_bytes(bias, size)), size);
    if (count > 32)
        store_bytes(out + 32, to_floats(HVX(hi)(sums) + load_bytes(bias + 32, 4 * count - size)),
                    4 * count - size);
}

#else

enum { CHANNELS_AT_ONCE = 4 };

INLINE void convolve_some(const kernel_taps *taps, const uint8_t *corner, const uint8_t *weights,
                          const int32_t *bias, size_t count, float *out) {
    int32_t sums[CHANNELS_AT_ONCE];
    UNROLL
    for (size_t c = 0; c < count; c++)
        sums[c] = bias[c];
    for (size_t y = taps->lines; y > 0; y--, corner += taps->line_step) {
        const uint8_t *in = corner;
        NO_UNROLL
        for (size_t x = taps->columns; x > 0;
             x--, in += taps->column_step, weights += taps->channels) {
            UNROLL
            for (size_t c = 0; c < count; c++)
                sums[c] += (in[c] - taps->zero) * (weights[c] - 128);
        }
    }
    UNROLL
    for (size_t c = 0; c < count; c++)
        out[c] = (float)sums[c];
}

INLINE void convolve_channels(const kernel_taps *taps, const uint8_t *corner,
                              const uint8_t *weights, const int32_t *bias, size_t count,
                              float *out) {
    if (count == CHANNELS_AT_ONCE)
        convolve_some(taps, corner, weights, bias, CHANNELS_AT_ONCE, out);
    for (size_t c = 0; count < CHANNELS_AT_ONCE && c < count; c++)
        convolve_some(taps, corner + c, weights + c, bias + c, 1, out + c);
}

#endif

bool msense_int8_depthwise(const msense_int8_filtering *filtering, float *out) {
    const msense_tile *tile = filtering->tile;
    const msense_geometry g = *tile->geometry;
    const uint8_t *weights = filtering->weights;
    const int32_t *bias = filtering->bias;
    const size_t line_size = tile->input_columns * g.channels;
    const kernel_taps taps = {g.height.kernel,
                              g.width.kernel,
                              g.height.dilation * line_size,
                              (size_t)g.width.dilation * g.channels,
                              g.channels,
                              filtering->zero};
    for (size_t line = 0; line < tile->lines; line++)
        for (size_t column = 0; column < tile->columns; column++, out += g.channels) {
            const uint8_t *corner = (const uint8_t *)tile->input +
                                    line * g.height.stride * line_size +
                                    column * g.width.stride * g.channels;
            for (size_t c = 0; c < g.channels; c += CHANNELS_AT_ONCE)
                convolve_channels(&taps, corner + c, weights + c, bias + c,
                                  msense_min(CHANNELS_AT_ONCE, g.channels - c), out + c);
        }
    return true;
}
#endif
