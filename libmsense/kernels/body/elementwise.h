/* Kernels whose lanes are neighbours in memory. */
#pragma once
#include "kernels/body/math.h"

static bool all_finite(const float *values, size_t count) {
    /* Adding 1 to an exponent of all ones carries into the sign. */
    vu carries = {0};
    size_t i = 0;
    UNROLL_PAIRS
    for (; i + LANES <= count; i += LANES)
        carries |= ((vu)vbits(vload(values + i)) & 0x7f800000U) + 0x00800000U;
    carries |= ((vu)vbits(vload_first(values + i, count - i)) & 0x7f800000U) + 0x00800000U;
    return vgreater_bits(VCONVERT((vi)(carries >> 31), vf), vsplat(0)) == 0;
}

static void from_pcm(const int16_t *pcm, size_t count, float *out) {
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        vpcm samples;
        __builtin_memcpy(&samples, pcm + i, sizeof samples);
        vstore(out + i, VCONVERT(VCONVERT(samples, vi), vf) * 0x1p-15F);
    }
    for (; i < count; i++)
        out[i] = (float)pcm[i] * 0x1p-15F;
}

enum { SCALED_VECTORS = 8 };

/* Whole blocks of a row, at addresses aligned for vectors. Returns the columns done. */
INLINE size_t scale_blocks(const vf *x, const vf *offsets, const vf *gains, size_t width, vf *out) {
    const size_t blocks = width / SCALED_VECTORS / LANES;
    NO_UNROLL
    for (size_t n = blocks; n > 0; n--) {
        vf block[SCALED_VECTORS];
        UNROLL
        for (size_t v = 0; v < SCALED_VECTORS; v++)
            block[v] = (*x++ - *offsets++) * *gains++;
        UNROLL
        for (size_t v = 0; v < SCALED_VECTORS; v++)
            *out++ = block[v];
    }
    return blocks * SCALED_VECTORS * LANES;
}

static void scale(msense_matrix rows, const float *offsets, const float *gains, float *out) {
    for (size_t row = 0; row < rows.rows; row++, out += rows.width) {
        const float *in = rows.data + row * rows.width;
        size_t i = 0;
        /* Pairs move in one instruction only where they are aligned. */
        if (LANES == 2 &&
            ((uintptr_t)in | (uintptr_t)offsets | (uintptr_t)gains | (uintptr_t)out) % sizeof(vf) ==
                0)
            i = scale_blocks((const vf *)in, (const vf *)offsets, (const vf *)gains, rows.width,
                             (vf *)out);
        for (; i < rows.width; i += LANES) {
            const size_t left = rows.width - i;
            const vf x = vload_up_to(in + i, left) - vload_up_to(offsets + i, left);
            vstore_up_to(out + i, x * vload_up_to(gains + i, left), left);
        }
    }
}

enum { DELTA_VECTORS = 4 };

/* One derivative of `vectors` neighbouring vectors, the last of which has `left` columns. Taps sum
 * to 0, so taking the middle off changes only the rounding: a constant's slope is exactly 0. */
INLINE void derive(const float *run, size_t width, const float *taps, size_t span, size_t vectors,
                   size_t left, float *restrict middle_out, float *restrict out) {
    vf middle[DELTA_VECTORS];
    vf sums[DELTA_VECTORS] = {0};
    UNROLL
    for (size_t v = 0; v < vectors; v++)
        middle[v] = vload_up_to(run + span / 2 * width + v * LANES, left);
    NO_UNROLL
    for (size_t tap = 0; tap < span; tap++, run += width) {
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[v] += (vload_up_to(run + v * LANES, left) - middle[v]) * taps[tap];
    }
    UNROLL
    for (size_t v = 0; v < vectors; v++) {
        vstore_up_to(middle_out + v * LANES, middle[v], left);
        vstore_up_to(out + v * LANES, sums[v], left);
    }
}

static void deltas(msense_matrix rows, const float *taps, size_t order, size_t span, float *out) {
    const size_t width = rows.width;
    for (size_t row = 0; row + span <= rows.rows; row++, out += (order + 1) * width)
        for (size_t derivative = 0; derivative < order; derivative++) {
            const float *run = rows.data + row * width;
            const float *own_taps = taps + derivative * span;
            float *slopes = out + (derivative + 1) * width;
            const size_t block = (size_t)DELTA_VECTORS * LANES;
            size_t i = 0;
            for (; i + block <= width; i += block)
                derive(run + i, width, own_taps, span, DELTA_VECTORS, LANES, out + i, slopes + i);
            for (; i < width; i += LANES)
                derive(run + i, width, own_taps, span, 1, width - i, out + i, slopes + i);
        }
}

static void logarithm(const float *values, size_t count, float least, float gain, float *out) {
    for (size_t i = 0; i < count; i += LANES)
        vstore_up_to(out + i, vlog(vmax(vsplat(least), vload_up_to(values + i, count - i))) * gain,
                     count - i);
}

/* Zero counts as positive. */
static size_t count_crossings(const float *values, size_t count) {
    vf crossings = vsplat(0);
    for (size_t i = 1; i < count; i += LANES) {
        const vf before = vload_up_to(values + i - 1, count - i);
        const vf after = vload_up_to(values + i, count - i);
        crossings += vselect((before < 0) ^ (after < 0), vsplat(1), vsplat(0));
    }
    return (size_t)vsum(crossings); /* whole numbers, so the order does not matter */
}

static void sum_rows(msense_matrix rows, float gain, float *out) {
    for (size_t column = 0; column < rows.width; column += LANES) {
        vf sum = vsplat(0);
        for (size_t row = 0; row < rows.rows; row++)
            sum += vload_up_to(rows.data + row * rows.width + column, rows.width - column) * gain;
        vstore_up_to(out + column, sum, rows.width - column);
    }
}

/* In plain floats, since compilers know each instruction set's way of taking every third. */
static void measure(const float *restrict xyz, size_t count, float *restrict lengths) {
    for (size_t i = 0; i < count; i++, xyz += 3)
        lengths[i] = __builtin_sqrtf(xyz[0] * xyz[0] + xyz[1] * xyz[1] + xyz[2] * xyz[2]);
}

static void mix(msense_matrix rows, msense_matrix matrix, float *out) {
    for (size_t row = 0; row < rows.rows; row++)
        for (size_t column = 0; column < matrix.width; column += LANES) {
            const size_t left = matrix.width - column;
            vf sum = vsplat(0);
            for (size_t k = 0; k < rows.width; k++)
                sum += vload_up_to(matrix.data + k * matrix.width + column, left) *
                       rows.data[row * rows.width + k];
            vstore_up_to(out + row * matrix.width + column, sum, left);
        }
}

INLINE vf whole_power(vf base, unsigned degree) {
    vf power = vsplat(1);
    for (; degree > 0; degree /= 2, base *= base)
        if (degree % 2 == 1)
            power *= base;
    return power;
}

static void similarity(const msense_similarity *similarity, const float *row, size_t width,
                       const float *squared_norms, float *dots, size_t count) {
    const vf gamma = vsplat(similarity->gamma);
    if (similarity->kernel == MSENSE_SVM_POLYNOMIAL)
        for (size_t i = 0; i < count; i += LANES) {
            const vf base =
                vfma(vload_up_to(dots + i, count - i), gamma, vsplat(similarity->coef0));
            vstore_up_to(dots + i, whole_power(base, similarity->degree), count - i);
        }
    if (similarity->kernel != MSENSE_SVM_RBF)
        return;

    vf squares = vsplat(0);
    for (size_t i = 0; i < width; i += LANES)
        squares += vload_up_to(row + i, width - i) * vload_up_to(row + i, width - i);
    const float row_norm = vsum(squares);
    for (size_t i = 0; i < count; i += LANES) {
        const vf norms = vload_up_to(squared_norms + i, count - i) + row_norm;
        const vf closeness = vfma(vload_up_to(dots + i, count - i), vsplat(2), -norms);
        vstore_up_to(dots + i, vexp(vmin(vsplat(0), closeness) * gamma, MAY_FUSE), count - i);
    }
}
