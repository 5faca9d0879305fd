/* Between floats and int8 values. Both directions are exact. */
#pragma once
#include "kernels/body/vector.h"

INLINE vi rounded(vf x, const msense_rounding *r) {
    /* Adding 1.5 x 2^23 rounds to the nearest whole number, halves to the even one, and leaves it
     * in the low bits. The low limit is the second operand, so that is what a NaN becomes. */
    x = vselect(x > r->low, x, vsplat(r->low));
    return (vbits(vmin(x, vsplat(r->high)) + 0x1.8p23F) - 0x4b400000) + r->zero;
}

static void quantize(const msense_rounding *limits, msense_matrix rows, uint8_t *out,
                     size_t out_stride) {
    const msense_rounding r = *limits;
    for (size_t row = 0; row < rows.rows; row++, out += out_stride, rows.data += rows.width) {
        size_t i = 0;
        for (; i + LANES <= rows.width; i += LANES) {
            vf multiplier = vsplat(r.multiplier);
            if (r.multipliers)
                multiplier = vload(r.multipliers + i);
            vstore_bytes(out + i, rounded(vload(rows.data + i) * multiplier, &r));
        }
        if (i == rows.width)
            continue;
        vf multiplier = vsplat(r.multiplier);
        if (r.multipliers)
            multiplier = vload_first(r.multipliers + i, rows.width - i);
        uint8_t bytes[LANES];
        vstore_bytes(bytes, rounded(vload_first(rows.data + i, rows.width - i) * multiplier, &r));
        memcpy(out + i, bytes, rows.width - i);
    }
}

static void dequantize(const uint8_t *values, size_t count, int32_t zero, float scale, float *out) {
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vstore(out + i, VCONVERT((vi)vload_bytes(values + i) - zero, vf) * scale);
    for (; i < count; i++)
        out[i] = (float)(values[i] - zero) * scale;
}
