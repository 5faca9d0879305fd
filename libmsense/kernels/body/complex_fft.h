/* The complex FFT of one signal per lane: recursive decimation in frequency. The recursion keeps
 * each part in cache, and its leaves write straight to their places, so nothing is reordered. */
#pragma once
#include "kernels/body/vector.h"

typedef struct vc {
    vf re;
    vf im;
} vc;

/* Where vc is passed in memory, clang forgets the alignment of an array's element that is given as
 * an argument, and on Hexagon then loads it byte by byte. */
INLINE vc point_at(const vc *x, size_t index) {
    return (vc){x[index].re, x[index].im};
}

INLINE vc plus(vc a, vc b) {
    return (vc){a.re + b.re, a.im + b.im};
}

INLINE vc minus(vc a, vc b) {
    return (vc){a.re - b.re, a.im - b.im};
}

INLINE vc scaled(vc a, float factor) {
    return (vc){a.re * factor, a.im * factor};
}

INLINE vc in_all_lanes(msense_complex a) {
    return (vc){vsplat(a.re), vsplat(a.im)};
}

INLINE vc complex_product(vc a, vc b) {
    return (vc){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

INLINE vc times(vc a, msense_complex b) {
    return complex_product(a, in_all_lanes(b));
}

INLINE vc conjugate(vc a) {
    return (vc){a.re, -a.im};
}

/* Times -i. */
INLINE vc turned(vc a) {
    return (vc){a.im, -a.re};
}

INLINE void dft2(vc *x) {
    const vc sum = plus(x[0], x[1]);
    x[1] = minus(x[0], x[1]);
    x[0] = sum;
}

INLINE void dft3(vc *x) {
    const vc sum = plus(x[1], x[2]);
    const vc cosines = minus(x[0], scaled(sum, 0.5F));
    const vc sines = turned(scaled(minus(x[1], x[2]), 0.866025404F));
    x[0] = plus(x[0], sum);
    x[1] = plus(cosines, sines);
    x[2] = minus(cosines, sines);
}

INLINE void dft4(vc *x) {
    const vc even_sum = plus(x[0], x[2]);
    const vc even_difference = minus(x[0], x[2]);
    const vc odd_sum = plus(x[1], x[3]);
    const vc odd_difference = turned(minus(x[1], x[3]));
    x[0] = plus(even_sum, odd_sum);
    x[1] = plus(even_difference, odd_difference);
    x[2] = minus(even_sum, odd_sum);
    x[3] = minus(even_difference, odd_difference);
}

INLINE void dft5(vc *x) {
    /* Of one and of two fifths of a turn. */
    const float cos1 = 0.309016994F;
    const float sin1 = 0.951056516F;
    const float cos2 = -0.809016994F;
    const float sin2 = 0.587785252F;
    const vc sum1 = plus(x[1], x[4]);
    const vc sum2 = plus(x[2], x[3]);
    const vc difference1 = minus(x[1], x[4]);
    const vc difference2 = minus(x[2], x[3]);
    const vc cosines1 = plus(x[0], plus(scaled(sum1, cos1), scaled(sum2, cos2)));
    const vc cosines2 = plus(x[0], plus(scaled(sum1, cos2), scaled(sum2, cos1)));
    const vc sines1 = turned(plus(scaled(difference1, sin1), scaled(difference2, sin2)));
    const vc sines2 = turned(minus(scaled(difference1, sin2), scaled(difference2, sin1)));
    x[0] = plus(x[0], plus(sum1, sum2));
    x[1] = plus(cosines1, sines1);
    x[2] = plus(cosines2, sines2);
    x[3] = minus(cosines2, sines2);
    x[4] = minus(cosines1, sines1);
}

INLINE void dft8(vc *x) {
    vc even[4] = {x[0], x[2], x[4], x[6]};
    vc odd[4] = {x[1], x[3], x[5], x[7]};
    dft4(even);
    dft4(odd);
    odd[1] = scaled(plus(odd[1], turned(odd[1])), 0.707106781F);
    odd[2] = turned(odd[2]);
    odd[3] = scaled(minus(turned(odd[3]), odd[3]), 0.707106781F);
    UNROLL
    for (size_t k = 0; k < 4; k++) {
        x[k] = plus(even[k], odd[k]);
        x[k + 4] = minus(even[k], odd[k]);
    }
}

/* Transforms `radix` points. Output k is multiplied by roots[k x root_step], if `twiddled`. */
INLINE void butterfly(size_t radix, const vc *in, size_t in_stride, vc *out, size_t out_stride,
                      bool twiddled, const msense_complex *roots, size_t root_step) {
    vc x[8];
    UNROLL
    for (size_t k = 0; k < radix; k++)
        x[k] = in[k * in_stride];
    if (radix == 2)
        dft2(x);
    else if (radix == 3)
        dft3(x);
    else if (radix == 4)
        dft4(x);
    else if (radix == 5)
        dft5(x);
    else if (radix == 8)
        dft8(x);
    UNROLL
    for (size_t k = 1; k < radix; k++)
        if (twiddled)
            x[k] = times(x[k], roots[k * root_step]);
    UNROLL
    for (size_t k = 0; k < radix; k++)
        out[k * out_stride] = x[k];
}

/* Turns one transform of radix x part points into `radix` transforms of `part` points. */
INLINE void divide(size_t radix, vc *x, size_t part, const msense_complex *roots, size_t stride) {
    butterfly(radix, x, part, x, part, false, NULL, 0);
    for (size_t j = 1; j < part; j++)
        butterfly(radix, x + j, part, x + j, part, true, roots, j * stride);
}

/* Finishes `count` neighbouring transforms of `size` points, whose outputs interleave. */
INLINE void finish(size_t size, size_t count, const vc *x, vc *out, size_t stride) {
    for (size_t i = 0; i < count; i++)
        butterfly(size, x + i * size, 1, out + i * stride, count * stride, false, NULL, 0);
}

/* Transforms `count` neighbouring runs of `size` points, which it overwrites. Bin k of run i goes
 * to out[(i + k count) stride]. The whole transform has count x size x stride points. */
static void transform(vc *x, size_t count, size_t size, vc *out, size_t stride,
                      const msense_complex *roots) {
    switch (size) {
    case 1:
        finish(1, count, x, out, stride);
        return;
    case 2:
        finish(2, count, x, out, stride);
        return;
    case 4:
        finish(4, count, x, out, stride);
        return;
    case 8:
        finish(8, count, x, out, stride);
        return;
    default:
        break;
    }
    const size_t step = count * stride;
    const size_t radix = msense_fft_radix(size);
    const size_t part = radix == 5 ? size / 5 : radix == 3 ? size / 3 : size / 4;
    for (size_t i = 0; i < count; i++, x += size, out += stride) {
        if (radix == 4)
            divide(4, x, part, roots, step);
        else if (radix == 3)
            divide(3, x, part, roots, step);
        else
            divide(5, x, part, roots, step);
        transform(x, radix, part, out, step, roots);
    }
}

/* Transforms the plan's points from `signal`, which it overwrites. Both arrays hold `size`. */
static void complex_fft(const msense_fft_plan *plan, void *signal, void *spectrum) {
    vc *x = signal;
    vc *out = spectrum;
    if (!plan->chirp) {
        transform(x, 1, plan->size, out, 1, plan->roots);
        return;
    }
    for (size_t k = 0; k < plan->size; k++)
        x[k] = k < plan->points ? times(point_at(x, k), plan->chirp[k]) : (vc){0};
    transform(x, 1, plan->size, out, 1, plan->roots);
    /* Conjugating before and after makes the second transform an inverse one. */
    for (size_t k = 0; k < plan->size; k++)
        x[k] = conjugate(times(point_at(out, k), plan->chirp_spectrum[k]));
    transform(x, 1, plan->size, out, 1, plan->roots);
    for (size_t k = 0; k < plan->points; k++)
        out[k] = times(conjugate(point_at(out, k)), plan->chirp[k]);
}
