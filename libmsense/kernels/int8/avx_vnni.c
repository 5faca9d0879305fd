/* VNNI on the vectors of AVX2, as in laptops that lack AVX-512. */
#include "kernels/isa/common.h"

#if defined(MSENSE_AVX_VNNI)
#include <immintrin.h>

TARGET_BEGIN("avx2,fma,f16c,avxvnni")

#include "kernels/isa/avx2.h"

#include "kernels/body/rounding.h"

#define MULTIPLY_INT8 msense_int8_avx_vnni
#define FILTER_INT8 msense_filter_avx_vnni
#define ROUNDS
#define TILE_ROWS 6
#define TILE_VECTORS 2
#define INPUT_SHIFT 0

typedef int32_t sums __attribute__((vector_size(32)));
typedef __m256i inputs;
typedef __m256i weights;

#define load_weights(from) _mm256_loadu_si256((const __m256i *)(from))
#define spread(four) _mm256_set1_epi32((int)(four))

/* Given the intrinsic, GCC passes the weights through the stack. */
INLINE sums dot(sums total, inputs x, weights w) {
    __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(total) : "x"(x), "x"(w));
    return total;
}

/* Unpacking works within 128 bits, so the bytes are first dealt out to those parts. */
INLINE void interleave(vi a, vi b, vi c, vi d, float *out) {
    const __m256i deal = _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7);
    __m256i x[] = {(__m256i)a, (__m256i)b, (__m256i)c, (__m256i)d};
    UNROLL
    for (size_t i = 0; i < 4; i++)
        x[i] = _mm256_permutevar8x32_epi32(x[i], deal);
    const __m256i pairs[] = {_mm256_unpacklo_epi8(x[0], x[1]), _mm256_unpacklo_epi8(x[2], x[3]),
                             _mm256_unpackhi_epi8(x[0], x[1]), _mm256_unpackhi_epi8(x[2], x[3])};
    UNROLL
    for (size_t i = 0; i < 4; i += 2) {
        vstore(out + i * LANES, (vf)_mm256_unpacklo_epi16(pairs[i], pairs[i + 1]));
        vstore(out + (i + 1) * LANES, (vf)_mm256_unpackhi_epi16(pairs[i], pairs[i + 1]));
    }
}

#include "kernels/int8/body.h"
#include "kernels/int8/filter.h"

TARGET_END
#endif
