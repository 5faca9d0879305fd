#include "kernels/isa/common.h"

#if defined(__x86_64__)
#include <immintrin.h>

TARGET_BEGIN("avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")

#define MULTIPLY_INT8 msense_int8_vnni
#define LANES 16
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

#include "kernels/int8/body.h"

TARGET_END
#endif
