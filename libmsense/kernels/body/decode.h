/* From the codes of a compressed matrix to vectors of weights. */
#pragma once
#include "kernels/body/vector.h"

/* BEGIN ISA */
#if LANES == 16
#define vload_halves(from) _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)(from)))
#define vlookup(table, indices) _mm512_permutexvar_ps((__m512i)(indices), _mm512_loadu_ps(table))
#define vpick_near vpick_near
INLINE vf vpick_near(const float *table, const uint8_t *indices) {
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
#elif LANES == 8
INLINE vf vload_halves(const uint16_t *from) {
    vf v;
    __asm__("vcvtph2ps %1, %0" : "=x"(v) : "x"(_mm_loadu_si128((const __m128i *)from)));
    return v;
}
#define vload_halves vload_halves
#define vlookup(table, indices) look_up(table, (__m256i)(indices))
INLINE vf look_up(const float *table, __m256i indices) {
    return _mm256_blendv_ps(_mm256_permutevar8x32_ps(_mm256_loadu_ps(table), indices),
                            _mm256_permutevar8x32_ps(_mm256_loadu_ps(table + 8), indices),
                            _mm256_castsi256_ps(_mm256_slli_epi32(indices, 28)));
}
#elif LANES == 4 && defined(__aarch64__)
#define vload_halves(from) vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)))
#define vlookup(table, indices)                                                                    \
    (vf) vqtbl4q_u8(vld1q_u8_x4((const uint8_t *)(table)),                                         \
                    (uint8x16_t)(((indices) & 15) * 0x04040404U + 0x03020100U))
#endif
/* END ISA */

#ifndef vload_halves
/* With its fields moved into place, a half is a float that is 2^112 too small. */
INLINE vf vload_halves(const uint16_t *from) {
    vpcm halves;
    __builtin_memcpy(&halves, from, sizeof halves);
    return vfrom_bits((vi)((vu)VCONVERT(halves, vi) << 13 & 0x8fffe000U)) * 0x1p112F;
}
#endif

#ifndef vlookup
INLINE vf vlookup(const float *table, vu indices) {
    const union {
        vu vector;
        uint32_t lane[LANES];
    } at = {indices & 15};
    lanes found;
    UNROLL
    for (size_t lane = 0; lane < LANES; lane++)
        found.lane[lane] = table[at.lane[lane]];
    return found.floats;
}
#endif

/* Plain loads are quicker than the gather instructions of x86. */
INLINE vf vpick(const float *table, const uint8_t *indices) {
#define PICK_FOUR(i)                                                                               \
    table[indices[i]], table[indices[(i) + 1]], table[indices[(i) + 2]], table[indices[(i) + 3]]
#if LANES == 1
    return table[*indices];
#elif LANES == 2
    return (vf){table[indices[0]], table[indices[1]]};
#elif LANES == 4
    return (vf){PICK_FOUR(0)};
#elif LANES == 8
    return (vf){PICK_FOUR(0), PICK_FOUR(4)};
#else
    return (vf){PICK_FOUR(0), PICK_FOUR(4), PICK_FOUR(8), PICK_FOUR(12)};
#endif
}

#ifndef vpick_near
/* For indices below MSENSE_REACH, from a table that has that many floats. */
#define vpick_near vpick
#endif

/* Some neighbouring columns: from `lane` on, in a panel that is `width` wide. */
typedef struct slice {
    size_t panel;
    size_t lane;
    size_t width;
} slice;

INLINE slice slice_at(const msense_packed *w, size_t column) {
    const size_t lane = column % MSENSE_PANEL;
    return (slice){column / MSENSE_PANEL, lane,
                   msense_min(MSENSE_PANEL, w->columns - (column - lane))};
}

/* The same in a panel that is known to be full. */
INLINE slice full_slice_at(size_t column) {
    return (slice){column / MSENSE_PANEL, column % MSENSE_PANEL, MSENSE_PANEL};
}

/* The slice that starts so many vectors after another. Only whole panels are ever crossed. */
INLINE slice slice_after(slice first, size_t vectors) {
    return (slice){first.panel + vectors * LANES / MSENSE_PANEL,
                   first.lane + vectors * LANES % MSENSE_PANEL, first.width};
}

INLINE size_t code_index(const msense_packed *w, slice at, size_t line) {
    return at.panel * MSENSE_PANEL * w->lines + at.lane + line * at.width;
}

/* Before their scales. */
INLINE vf decoded(msense_decoder decoder, const msense_packed *w, slice at, size_t step) {
    const uint8_t *bytes = w->codes;
    switch (decoder) {
    case MSENSE_FROM_HALVES:
        return vload_halves((const uint16_t *)w->codes + code_index(w, at, step));
    case MSENSE_FROM_BYTES:
        return VCONVERT((vi)vload_bytes(bytes + code_index(w, at, step)) - 128, vf);
    case MSENSE_FROM_SHORT_TABLE: {
        const size_t bit = step * w->bits;
        return vlookup(w->table,
                       (vu)vload_bytes(bytes + code_index(w, at, bit / 8)) >> (uint32_t)(bit % 8));
    }
    case MSENSE_FROM_LONG_TABLE:
        return vpick(w->table, bytes + code_index(w, at, step));
    case MSENSE_FROM_HASH: {
        const msense_hashed place = msense_hash_step(at.panel * w->steps + step, w->table_size);
        return vfrom_bits(vbits(vload(w->table + place.first + at.lane)) ^ (int32_t)place.sign);
    }
    default:
        return vload((const float *)w->codes + code_index(w, at, step));
    }
}

/* Scales a vector of sums for the columns from `column` on, finishes it and stores it. */
INLINE void finish_sums(const msense_packed *w, const msense_packed_product *p, vf sums, size_t row,
                        size_t column) {
    const size_t left = w->columns - column;
    if (w->scales)
        sums *= vload_up_to(w->scales + column, left);
    if (p->bias)
        sums += vload_up_to(p->bias + column, left);
    vstore_up_to(p->out + row * w->columns + column, p->rectify ? vmax(vsplat(0), sums) : sums,
                 left);
}
