/* The product of XNOR networks (Rastegari et al., 2016). A row is taken as its signs times its mean
 * size, and n signs that differ from a column's in d places have a dot product of n - 2d. */
#pragma once
#include "kernels/body/decode.h"

/* BEGIN ISA */
#if LANES == 16
INLINE vu vcount_bits(vu bits) {
    if (__builtin_cpu_supports("avx512bitalg")) {
        __asm__ volatile("vpopcntb %0, %0" : "+v"(bits));
        return bits;
    }
    const __m512i counts = _mm512_set4_epi32(0x04030302, 0x03020201, 0x03020201, 0x02010100);
    return (vu)_mm512_shuffle_epi8(counts, (__m512i)(bits & 0x0f0f0f0fU)) +
           (vu)_mm512_shuffle_epi8(counts, (__m512i)(bits >> 4 & 0x0f0f0f0fU));
}
#define vcount_bits vcount_bits
#elif LANES == 8
INLINE vu vcount_bits(vu bits) {
    const __m256i counts =
        _mm256_broadcastsi128_si256(_mm_set_epi32(0x04030302, 0x03020201, 0x03020201, 0x02010100));
    return (vu)_mm256_shuffle_epi8(counts, (__m256i)(bits & 0x0f0f0f0fU)) +
           (vu)_mm256_shuffle_epi8(counts, (__m256i)(bits >> 4 & 0x0f0f0f0fU));
}
#define vcount_bits vcount_bits
#elif LANES == 4 && defined(__aarch64__)
#define vcount_bits(bits) (vu) vcntq_u8((uint8x16_t)(bits))
#endif
/* END ISA */

#ifndef vcount_bits
/* The set bits of each byte. */
INLINE vu vcount_bits(vu bits) {
    bits -= bits >> 1 & 0x55555555U;
    bits = (bits & 0x33333333U) + (bits >> 2 & 0x33333333U);
    return (bits + (bits >> 4)) & 0x0f0f0f0fU;
}
#endif

enum { SIGN_VECTORS = 4 }; /* of columns, that share each word of the row */

INLINE uint32_t sign_word(const float *values, size_t count, vf *sizes) {
    uint32_t word = 0;
    UNROLL
    for (size_t i = 0; i < 32; i += LANES)
        if (i < count) {
            const vf x = vload_up_to(values + i, count - i);
            word |= (uint32_t)vgreater_bits(x, vsplat(0)) << i;
            *sizes += vabs(x);
        }
    return word;
}

/* Returns the mean size. */
INLINE float take_signs(const float *row, size_t depth, uint32_t *words) {
    vf sizes = vsplat(0);
    size_t i = 0;
    for (; i + 32 <= depth; i += 32)
        *words++ = sign_word(row + i, 32, &sizes);
    if (i < depth)
        *words = sign_word(row + i, depth - i, &sizes);
    return vsum(sizes) / (float)depth;
}

INLINE void signs_tile(const msense_packed *w, const msense_packed_product *p, size_t row,
                       float size, slice at, size_t vectors) {
    enum { WORDS_PER_BYTE = 31 }; /* whose counts cannot overflow it */
    const uint32_t *words = p->scratch;
    vu differences[SIGN_VECTORS] = {0};
    for (size_t line = 0; line < w->lines;) {
        vu counts[SIGN_VECTORS] = {0};
        for (const size_t end = msense_min(w->lines, line + WORDS_PER_BYTE); line < end; line++) {
            UNROLL
            for (size_t v = 0; v < vectors; v++) {
                vu signs;
                __builtin_memcpy(
                    &signs, (const uint32_t *)w->codes + code_index(w, slice_after(at, v), line),
                    sizeof signs);
                counts[v] += vcount_bits(signs ^ words[line]);
            }
        }
        UNROLL
        for (size_t v = 0; v < vectors; v++) {
            const vu pairs = (counts[v] & 0x00ff00ffU) + (counts[v] >> 8 & 0x00ff00ffU);
            differences[v] += (pairs & 0xffff) + (pairs >> 16);
        }
    }
    UNROLL
    for (size_t v = 0; v < vectors; v++)
        finish_sums(w, p, VCONVERT((int32_t)w->depth - 2 * (vi)differences[v], vf) * size, row,
                    at.panel * MSENSE_PANEL + at.lane + v * LANES);
}

static void multiply_signs(const msense_packed *weights, const msense_packed_product *product) {
    const msense_packed w = *weights;
    const msense_packed_product p = *product;
    const size_t wide = (size_t)SIGN_VECTORS * LANES;
    for (size_t row = 0; row < p.rows.rows; row++) {
        const float size = take_signs(p.rows.data + row * w.depth, w.depth, p.scratch);
        size_t column = 0;
        for (; column + wide <= w.columns - w.columns % MSENSE_PANEL; column += wide)
            signs_tile(&w, &p, row, size, full_slice_at(column), SIGN_VECTORS);
        for (; column < w.columns; column += LANES)
            signs_tile(&w, &p, row, size, slice_at(&w, column), 1);
    }
}
