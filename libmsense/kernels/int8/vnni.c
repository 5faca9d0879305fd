#include "kernels/isa/common.h"

#if defined(__x86_64__)
#include <immintrin.h>

TARGET_BEGIN("avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")

#include "kernels/isa/avx512.h"

#include "kernels/body/rounding.h"

#define MULTIPLY_INT8 msense_int8_vnni
#define FILTER_INT8 msense_filter_vnni
#define ROUNDS
#define TILE_ROWS 6
#define TILE_VECTORS 4
#define INPUT_SHIFT 0

typedef int32_t sums __attribute__((vector_size(64)));
typedef __m512i inputs;
typedef __m512i weights;

#define load_weights _mm512_loadu_si512
#define spread(four) _mm512_set1_epi32((int)(four))

/* Given the intrinsic, GCC passes the weights through the stack. */
INLINE sums dot(sums total, inputs x, weights w) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(total) : "v"(x), "v"(w));
    return total;
}

/* Unpacking works within 128 bits, so the bytes are first dealt out to those parts. */
INLINE void interleave(vi a, vi b, vi c, vi d, float *out) {
    const __m512i deal = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    __m512i x[] = {(__m512i)a, (__m512i)b, (__m512i)c, (__m512i)d};
    UNROLL
    for (size_t i = 0; i < 4; i++)
        x[i] = _mm512_permutexvar_epi32(deal, x[i]);
    const __m512i pairs[] = {_mm512_unpacklo_epi8(x[0], x[1]), _mm512_unpacklo_epi8(x[2], x[3]),
                             _mm512_unpackhi_epi8(x[0], x[1]), _mm512_unpackhi_epi8(x[2], x[3])};
    UNROLL
    for (size_t i = 0; i < 4; i += 2) {
        vstore(out + i * LANES, (vf)_mm512_unpacklo_epi16(pairs[i], pairs[i + 1]));
        vstore(out + (i + 1) * LANES, (vf)_mm512_unpackhi_epi16(pairs[i], pairs[i + 1]));
    }
}

#include "kernels/int8/body.h"
#include "kernels/int8/filter.h"

TARGET_END
#endif
