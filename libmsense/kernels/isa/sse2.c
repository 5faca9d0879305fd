#include "kernels/isa/common.h"

#if defined(__x86_64__)
#include <emmintrin.h>

typedef __m128 vf;
#include "kernels/isa/four_lanes.h"

#define KERNELS msense_sse2_kernels
#define SIMD MSENSE_SIMD_SSE2
#define TILE_ROWS 5
#define TILE_VECTORS 2

#define vmin _mm_min_ps
#define vmax _mm_max_ps
#define vsqrt _mm_sqrt_ps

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
