/* Our own exp, log and cube root, since no two C libraries round them alike. All are within 2 units
 * in the last place. */
#pragma once
#include "kernels/body/vector.h"

/* ln 2 in two parts. The first has 12 bits, so multiplying it by an exponent is exact. */
#define LN2_HIGH 0x1.62ep-1F
#define LN2_LOW 3.19461849e-5F

typedef enum rounding { EXACT, MAY_FUSE } rounding;

INLINE vf multiply_add(vf a, vf b, vf c, rounding mode) {
    if (mode == MAY_FUSE)
        return vfma(a, b, c);
    return a * b + c;
}

/* Saturates near e^-80 and e^88. The low limit leaves room to scale a result without meeting
 * denormals, which are slow. */
INLINE vf vexp(vf x, rounding mode) {
    x = vmin(vsplat(88), vmax(vsplat(-80), x));

    /* x = n ln 2 + r. Adding 1.5 x 2^23 rounds to a whole number and leaves it in the low bits;
     * the 127 is the bias of a float's exponent. */
    const float shifter = 0x1.8p23F + 127;
    const vf shifted = multiply_add(x, vsplat(1.44269504F), vsplat(shifter), mode);
    const vf n = shifted - shifter;
    const vf r =
        multiply_add(n, vsplat(-LN2_LOW), multiply_add(n, vsplat(-LN2_HIGH), x, mode), mode);

    /* Fitted to e^r at the Chebyshev nodes of |r| <= ln 2 / 2. */
    const float terms[] = {0.00139262508F, 0.00836323288F, 0.0416665542F, 0.166665767F, 0.5F, 1, 1};
    vf series = vsplat(terms[0]);
    UNROLL
    for (size_t i = 1; i < sizeof terms / sizeof *terms; i++)
        series = multiply_add(series, r, vsplat(terms[i]), mode);
    return series * vfrom_bits((vi)((vu)vbits(shifted) << 23));
}

/* For positive, normal x. An infinity or a NaN gives a NaN. Exact. */
INLINE vf vlog(vf x) {
    /* x = 2^n m, with m between sqrt(1/2) and sqrt(2). */
    const vi n = (vi)((vu)vbits(x) - 0x3f3504f3U) >> 23;
    const vf m = vfrom_bits((vi)((vu)vbits(x) - ((vu)n << 23)));

    /* ln m = 2 atanh s = 2 (s + s^3 / 3 + s^5 / 5 + ...) */
    const vf s = (m - 1) / (m + 1);
    const vf square = s * s;
    const vf tail = ((square * (2.F / 9) + 2.F / 7) * square + 2.F / 5) * square + 2.F / 3;
    const vf exponent = VCONVERT(n, vf) + x * 0;
    return exponent * LN2_HIGH + (s + s + (s * square * tail + exponent * LN2_LOW));
}

/* x^(1/3 + excess), for positive, normal x and an excess of at most 4e-6 either way. An infinity or
 * a NaN gives no finite number. Exact. */
INLINE vf vcbrt(vf x, float excess) {
    /* A float's bits are nearly its logarithm, which gives x^(-1/3) within 4%. */
    const vf bits = VCONVERT(vbits(x), vf);
    vf inverse = vfrom_bits(VCONVERT(0x54a223b4p0F - bits * (1.F / 3), vi));

    /* Both steps are the start of a binomial series in how far x inverse^3 is from 1. */
    vf miss = 1 - (x * inverse) * (inverse * inverse);
    inverse *= 1 + miss * (1.F / 3 + miss * (2.F / 9));
    const vf root = x * inverse * inverse;
    miss = 1 - root * inverse;
    const vf rough_log = bits - 0x3f78aa3bp0F; /* in units of ln 2 / 2^23 */
    return root + root * (miss * (2.F / 3 + miss * (5.F / 9)) +
                          rough_log * (excess * 0.693147181F * 0x1p-23F));
}
