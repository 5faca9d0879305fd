/* The operations on vectors of AVX-512, which bodies.h lists. */
#pragma once

#define LANES 16
#define REGISTERS 32

typedef __m512 vf;

#define vmin _mm512_min_ps
#define vmax _mm512_max_ps
#define vmin_whole(a, b) (vi) _mm512_min_epi32((__m512i)(a), (__m512i)(b))
#define vmax_whole(a, b) (vi) _mm512_max_epi32((__m512i)(a), (__m512i)(b))
#define vfma _mm512_fmadd_ps
#define vsqrt _mm512_sqrt_ps

#define VECTOR_REGISTER "v"
#define vload_bytes(from) _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)(from)))
#define vstore_bytes(to, v) _mm_storeu_si128((__m128i *)(to), _mm512_cvtepi32_epi8((__m512i)(v)))
#define vstore_first_bytes(to, v, count)                                                           \
    _mm512_mask_cvtepi32_storeu_epi8(to, (__mmask16)((1U << (count)) - 1), (__m512i)(v))

#define vround_four round_four

/* What is too negative converts to the least integer, which packing saturates. */
INLINE void round_four(const vf *x, const msense_rounding *r, uint8_t *to) {
    __m512i whole[4];
    UNROLL
    for (size_t i = 0; i < 4; i++)
        whole[i] = _mm512_cvtps_epi32(vmin(_mm512_set1_ps(r->high), x[i]));
    const __m512i zero = _mm512_set1_epi16((short)r->zero);
    const __m512i bytes = _mm512_max_epu8(
        _mm512_packus_epi16(_mm512_adds_epi16(_mm512_packs_epi32(whole[0], whole[1]), zero),
                            _mm512_adds_epi16(_mm512_packs_epi32(whole[2], whole[3]), zero)),
        _mm512_set1_epi8((char)((int32_t)r->low + r->zero)));
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    _mm512_storeu_si512(to, _mm512_permutexvar_epi32(order, bytes));
}

INLINE vf vload_first(const float *from, size_t count) {
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}

INLINE void vstore_first(float *to, vf v, size_t count) {
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), v);
}

INLINE unsigned vgreater_bits(vf a, vf b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ);
}

/* Transposes each 4 x 4 part, and then the parts among each other. */
INLINE void vtranspose(vf *rows) {
    vf parts[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i += 4) {
        const vf a = _mm512_unpacklo_ps(rows[i], rows[i + 1]);
        const vf b = _mm512_unpackhi_ps(rows[i], rows[i + 1]);
        const vf c = _mm512_unpacklo_ps(rows[i + 2], rows[i + 3]);
        const vf d = _mm512_unpackhi_ps(rows[i + 2], rows[i + 3]);
        parts[i] = _mm512_shuffle_ps(a, c, 0x44);
        parts[i + 1] = _mm512_shuffle_ps(a, c, 0xee);
        parts[i + 2] = _mm512_shuffle_ps(b, d, 0x44);
        parts[i + 3] = _mm512_shuffle_ps(b, d, 0xee);
    }
    UNROLL
    for (size_t i = 0; i < 4; i++) {
        const vf a = _mm512_shuffle_f32x4(parts[i], parts[i + 4], 0x44);
        const vf b = _mm512_shuffle_f32x4(parts[i], parts[i + 4], 0xee);
        const vf c = _mm512_shuffle_f32x4(parts[i + 8], parts[i + 12], 0x44);
        const vf d = _mm512_shuffle_f32x4(parts[i + 8], parts[i + 12], 0xee);
        rows[i] = _mm512_shuffle_f32x4(a, c, 0x88);
        rows[i + 4] = _mm512_shuffle_f32x4(a, c, 0xdd);
        rows[i + 8] = _mm512_shuffle_f32x4(b, d, 0x88);
        rows[i + 12] = _mm512_shuffle_f32x4(b, d, 0xdd);
    }
}

#define vload_halves(from) _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)(from)))
#define vlookup(table, indices, bits)                                                              \
    _mm512_permutexvar_ps((__m512i)(indices), _mm512_loadu_ps(table))
#define vpick_near pick_from_128
#define vcount_bits(bits) (vu) count_bits((__m512i)(bits))

INLINE vf pick_from_128(const float *table, const uint8_t *indices) {
    const __m512i at = vload_bytes(indices);
    vf found[4];
    UNROLL
    for (size_t i = 0; i < 4; i++)
        found[i] = _mm512_permutex2var_ps(_mm512_loadu_ps(table + 32 * i), at,
                                          _mm512_loadu_ps(table + 32 * i + 16));
    const __mmask16 odd = _mm512_test_epi32_mask(at, _mm512_set1_epi32(32));
    return _mm512_mask_blend_ps(_mm512_test_epi32_mask(at, _mm512_set1_epi32(64)),
                                _mm512_mask_blend_ps(odd, found[0], found[1]),
                                _mm512_mask_blend_ps(odd, found[2], found[3]));
}

/* The first processors with AVX-512 lack the instruction, and look each nibble up. */
INLINE __m512i count_bits(__m512i bits) {
    if (__builtin_cpu_supports("avx512bitalg")) {
        __asm__ volatile("vpopcntb %0, %0" : "+v"(bits));
        return bits;
    }
    const __m512i counts = _mm512_set4_epi32(0x04030302, 0x03020201, 0x03020201, 0x02010100);
    const __m512i nibble = _mm512_set1_epi8(15);
    return _mm512_add_epi8(_mm512_shuffle_epi8(counts, bits & nibble),
                           _mm512_shuffle_epi8(counts, _mm512_srli_epi16(bits, 4) & nibble));
}
