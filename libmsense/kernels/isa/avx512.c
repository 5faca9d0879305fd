#include "kernels/isa/common.h"

#if defined(__x86_64__)
#include <immintrin.h>

TARGET_BEGIN("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,bmi,bmi2")

#define KERNELS msense_avx512_kernels
#define SIMD MSENSE_SIMD_AVX512
#define LANES 16
#define TILE_ROWS 6
#define TILE_VECTORS 4

typedef __m512 vf;

#define vmin _mm512_min_ps
#define vmax _mm512_max_ps
#define vfma _mm512_fmadd_ps
#define vsqrt _mm512_sqrt_ps

#define VECTOR_REGISTER "v"
#define vload_bytes(from) _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)(from)))
#define vstore_bytes(to, v) _mm_storeu_si128((__m128i *)(to), _mm512_cvtepi32_epi8((__m512i)(v)))

INLINE vf vload_first(const float *from, size_t count) {
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}

INLINE void vstore_first(float *to, vf v, size_t count) {
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), v);
}

INLINE unsigned vgreater_bits(vf a, vf b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ);
}

/* Interleaving the two halves of the rows, four times over, moves (row, lane) to (lane, row). */
INLINE void vtranspose(vf *rows) {
    const __m512i low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    const __m512i high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
    UNROLL
    for (size_t round = 0; round < 4; round++) {
        vf mixed[LANES];
        UNROLL
        for (size_t i = 0; i < 8; i++) {
            mixed[2 * i] = _mm512_permutex2var_ps(rows[i], low, rows[i + 8]);
            mixed[2 * i + 1] = _mm512_permutex2var_ps(rows[i], high, rows[i + 8]);
        }
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            rows[i] = mixed[i];
    }
}

#include "kernels/bodies.h"

TARGET_END
#endif
