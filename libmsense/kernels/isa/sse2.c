#include "kernels/isa/common.h"

#if defined(__x86_64__)
#include <emmintrin.h>

typedef __m128 vf;
#include "kernels/isa/four_lanes.h"

#define KERNELS msense_sse2_kernels
#define SIMD MSENSE_SIMD_SSE2
#define REGISTERS 16
#define TILE_ROWS 5
#define TILE_VECTORS 2

#define vmin _mm_min_ps
#define vmax _mm_max_ps
#define vsqrt _mm_sqrt_ps

#define VECTOR_REGISTER "x"
#define vstore_bytes(to, v) store_low_bytes(to, (__m128i)(v))

INLINE __m128i vload_bytes(const uint8_t *from) {
    int32_t four;
    __builtin_memcpy(&four, from, sizeof four);
    return _mm_unpacklo_epi16(_mm_unpacklo_epi8(_mm_cvtsi32_si128(four), _mm_setzero_si128()),
                              _mm_setzero_si128());
}

INLINE void store_low_bytes(uint8_t *to, __m128i v) {
    const __m128i shorts = _mm_packs_epi32(v, v);
    const int32_t four = _mm_cvtsi128_si32(_mm_packus_epi16(shorts, shorts));
    __builtin_memcpy(to, &four, sizeof four);
}

INLINE vf vfma(vf a, vf b, vf c) {
    return a * b + c;
}

INLINE unsigned vgreater_bits(vf a, vf b) {
    return (unsigned)_mm_movemask_ps(_mm_cmpgt_ps(a, b));
}

INLINE void vtranspose(vf *rows) {
    _MM_TRANSPOSE4_PS(rows[0], rows[1], rows[2], rows[3]);
}

#include "kernels/bodies.h"
#endif
