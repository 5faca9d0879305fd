/* The operations on vectors of AVX2, which bodies.h lists. */
#pragma once

#define LANES 8
#define REGISTERS 16

typedef __m256 vf;

#define vmin _mm256_min_ps
#define vmax _mm256_max_ps
#define vmin_whole(a, b) (vi) _mm256_min_epi32((__m256i)(a), (__m256i)(b))
#define vmax_whole(a, b) (vi) _mm256_max_epi32((__m256i)(a), (__m256i)(b))
#define vfma _mm256_fmadd_ps
#define vsqrt _mm256_sqrt_ps

#define VECTOR_REGISTER "x"
#define vload_bytes(from) _mm256_cvtepu8_epi32(_mm_loadu_si64(from))
#define vstore_bytes(to, v) store_low_bytes(to, (__m256i)(v))

INLINE void store_low_bytes(uint8_t *to, __m256i v) {
    const __m128i shorts =
        _mm_packs_epi32(_mm256_castsi256_si128(v), _mm256_extracti128_si256(v, 1));
    _mm_storeu_si64(to, _mm_packus_epi16(shorts, shorts));
}

#define vround_four round_four

/* What is too negative converts to the least integer, which packing saturates. */
INLINE void round_four(const vf *x, const msense_rounding *r, uint8_t *to) {
    __m256i whole[4];
    UNROLL
    for (size_t i = 0; i < 4; i++)
        whole[i] = _mm256_cvtps_epi32(vmin(_mm256_set1_ps(r->high), x[i]));
    const __m256i zero = _mm256_set1_epi16((short)r->zero);
    const __m256i bytes = _mm256_max_epu8(
        _mm256_packus_epi16(_mm256_adds_epi16(_mm256_packs_epi32(whole[0], whole[1]), zero),
                            _mm256_adds_epi16(_mm256_packs_epi32(whole[2], whole[3]), zero)),
        _mm256_set1_epi8((char)((int32_t)r->low + r->zero)));
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32(bytes, order));
}

INLINE __m256i first_lanes(size_t count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

INLINE vf vload_first(const float *from, size_t count) {
    return _mm256_maskload_ps(from, first_lanes(count));
}

/* In three plain stores, since AMD processors run the masked store in microcode. */
INLINE void vstore_first(float *to, vf v, size_t count) {
    __m128 rest = _mm256_castps256_ps128(v);
    if (count & 4) {
        _mm_storeu_ps(to, rest);
        rest = _mm256_extractf128_ps(v, 1);
    }
    if (count & 2) {
        _mm_storeu_si64(to + (count & 4), _mm_castps_si128(rest));
        rest = _mm_movehl_ps(rest, rest);
    }
    if (count & 1)
        _mm_store_ss(to + (count & 6), rest);
}

INLINE unsigned vgreater_bits(vf a, vf b) {
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_GT_OQ));
}

/* Transposes the four 4 x 4 quarters, then swaps the two off the diagonal. */
INLINE void vtranspose(vf *rows) {
    vf quarters[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i += 4) {
        const vf a = _mm256_unpacklo_ps(rows[i], rows[i + 1]);
        const vf b = _mm256_unpackhi_ps(rows[i], rows[i + 1]);
        const vf c = _mm256_unpacklo_ps(rows[i + 2], rows[i + 3]);
        const vf d = _mm256_unpackhi_ps(rows[i + 2], rows[i + 3]);
        quarters[i] = _mm256_shuffle_ps(a, c, 0x44);
        quarters[i + 1] = _mm256_shuffle_ps(a, c, 0xee);
        quarters[i + 2] = _mm256_shuffle_ps(b, d, 0x44);
        quarters[i + 3] = _mm256_shuffle_ps(b, d, 0xee);
    }
    UNROLL
    for (size_t i = 0; i < 4; i++) {
        rows[i] = _mm256_permute2f128_ps(quarters[i], quarters[i + 4], 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(quarters[i], quarters[i + 4], 0x31);
    }
}

#define vload_halves(from) _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(from)))
#define vlookup(table, indices, bits) look_up(table, (__m256i)(indices), bits)
#define vcount_bits(bits) (vu) count_bits((__m256i)(bits))

INLINE vf look_up(const float *table, __m256i indices, unsigned bits) {
    if (bits <= 2) /* which is much quicker, since it crosses no halves */
        return _mm256_permutevar_ps(_mm256_loadu_ps(table), indices);
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(_mm256_loadu_ps(table), indices),
                            _mm256_permutevar8x32_ps(_mm256_loadu_ps(table + 8), indices),
                            _mm256_castsi256_ps(_mm256_slli_epi32(indices, 28)));
}

INLINE __m256i count_bits(__m256i bits) {
    const __m256i counts =
        _mm256_broadcastsi128_si256(_mm_set_epi32(0x04030302, 0x03020201, 0x03020201, 0x02010100));
    const __m256i nibble = _mm256_set1_epi8(15);
    return _mm256_add_epi8(_mm256_shuffle_epi8(counts, bits & nibble),
                           _mm256_shuffle_epi8(counts, _mm256_srli_epi16(bits, 4) & nibble));
}
