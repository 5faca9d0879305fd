/* From floats to int8 values, for the float kernels and the int8 ones. */
#pragma once
#include "kernels/body/vector.h"

INLINE vi rounded(vf x, const msense_rounding *r) {
    /* Adding 1.5 x 2^23 rounds to the nearest whole number, halves to the even one, and leaves it
     * in the low bits. */
    x = vmin(vmax(x, vsplat(r->low)), vsplat(r->high));
    return (vi)((vu)vbits(x + 0x1.8p23F) + (uint32_t)(r->zero - 0x4b400000));
}

INLINE void store_bytes_up_to(uint8_t *to, vi values, size_t count) {
#if defined(vstore_first_bytes)
    if (count < LANES)
        vstore_first_bytes(to, values, count);
    else
        vstore_bytes(to, values);
#else
    uint8_t bytes[LANES];
    vstore_bytes(count >= LANES ? to : bytes, values);
    if (count < LANES)
        memcpy(to, bytes, count);
#endif
}

/* Of up to four neighbouring vectors. If there are several they are whole, and otherwise `left`
 * values remain. */
INLINE void store_rounded(const vf *x, size_t count, size_t left, const msense_rounding *r,
                          uint8_t *to) {
#if defined(vround_four)
    if (count == 4) {
        vround_four(x, r, to);
        return;
    }
#endif
    UNROLL
    for (size_t v = 0; v < count; v++)
        store_bytes_up_to(to + v * LANES, rounded(x[v], r), left);
}
