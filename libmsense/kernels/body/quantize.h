/* Between floats and int8 values. Both directions are exact. */
#pragma once
#include "kernels/body/rounding.h"

/* Up to `count` vectors of columns, in all rows, so that their multipliers stay in registers. */
INLINE void quantize_columns(const msense_rounding *r, msense_matrix rows, size_t first,
                             size_t count, size_t left, uint8_t *out, size_t out_stride) {
    vf multipliers[4];
    UNROLL
    for (size_t v = 0; v < count; v++) {
        multipliers[v] = vsplat(r->multiplier);
        if (r->multipliers)
            multipliers[v] = vload_up_to(r->multipliers + first + v * LANES, left);
    }
    for (size_t row = 0; row < rows.rows; row++) {
        vf x[4];
        UNROLL
        for (size_t v = 0; v < count; v++)
            x[v] = vload_up_to(rows.data + row * rows.width + first + v * LANES, left) *
                   multipliers[v];
        store_rounded(x, count, left, r, out + row * out_stride + first);
    }
}

static void quantize(const msense_rounding *limits, msense_matrix rows, uint8_t *out,
                     size_t out_stride) {
#if defined(MSENSE_HVX)
    if (limits->multipliers || limits->multiplier < 0x1p100F) { /* so denormals round to 0 */
        msense_quantize_hvx(limits, rows, out, out_stride);
        return;
    }
#endif
    const msense_rounding r = *limits;
    if (!r.multipliers && out_stride == rows.width) /* so they may as well be one row */
        rows = (msense_matrix){rows.data, 1, rows.rows * rows.width};
    size_t i = 0;
    for (; LANES > 2 && i + 4 * (size_t)LANES <= rows.width; i += 4 * (size_t)LANES)
        quantize_columns(&r, rows, i, 4, LANES, out, out_stride);
    for (; rows.rows == 1 && i + LANES <= rows.width; i += LANES) /* without the inner loop */
        quantize_columns(&r, (msense_matrix){rows.data, 1, rows.width}, i, 1, LANES, out, 0);
    for (; i + LANES <= rows.width; i += LANES)
        quantize_columns(&r, rows, i, 1, LANES, out, out_stride);
    if (i < rows.width)
        quantize_columns(&r, rows, i, 1, rows.width - i, out, out_stride);
}

INLINE vf real(const uint8_t *values, int32_t zero, float scale) {
    return VCONVERT((vi)vload_bytes(values) - zero, vf) * scale;
}

static void dequantize(const uint8_t *values, size_t count, int32_t zero, float scale, float *out) {
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vstore(out + i, real(values + i, zero, scale));
    for (; i < count; i++)
        out[i] = (float)(values[i] - zero) * scale;
}

INLINE vi rounded_sum(const msense_shape shapes[2], const uint8_t *a, const uint8_t *b,
                      const msense_rounding *r) {
    const vf sum =
        real(a, shapes[0].zero, shapes[0].scale) + real(b, shapes[1].zero, shapes[1].scale);
    return rounded(sum * r->multiplier, r);
}

static void sum_int8(const msense_shape shapes[2], const uint8_t *a, const uint8_t *b,
                     const msense_rounding *limits, uint8_t *out) {
    const msense_rounding r = *limits; /* copies, which stores of bytes cannot change */
    const msense_shape own[] = {shapes[0], shapes[1]};
    const size_t rest = own[0].int8_count % LANES;
    const size_t whole = own[0].int8_count - rest;
    for (size_t i = 0; i < whole; i += LANES)
        vstore_bytes(out + i, rounded_sum(own, a + i, b + i, &r));
    uint8_t ends[2][LANES] = {{0}};
    memcpy(ends[0], a + whole, rest);
    memcpy(ends[1], b + whole, rest);
    store_bytes_up_to(out + whole, rounded_sum(own, ends[0], ends[1], &r), rest);
}
