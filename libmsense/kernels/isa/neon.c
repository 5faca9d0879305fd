#include "kernels/isa/common.h"

#if defined(__aarch64__)
#include <arm_neon.h>

typedef float32x4_t vf;
#include "kernels/isa/four_lanes.h"

#define KERNELS msense_neon_kernels
#define SIMD MSENSE_SIMD_NEON
#define TILE_ROWS 5
#define TILE_VECTORS 4

#define vmin vminq_f32
#define vmax vmaxq_f32
#define vsqrt vsqrtq_f32

INLINE vf vfma(vf a, vf b, vf c) {
    return vfmaq_f32(c, a, b);
}

INLINE unsigned vgreater_bits(vf a, vf b) {
    return vaddvq_u32(vcgtq_f32(a, b) & (uint32x4_t){1, 2, 4, 8});
}

INLINE void vtranspose(vf *rows) {
    const float32x4x2_t even = vzipq_f32(rows[0], rows[2]);
    const float32x4x2_t odd = vzipq_f32(rows[1], rows[3]);
    UNROLL
    for (size_t half = 0; half < 2; half++) {
        rows[2 * half] = vzip1q_f32(even.val[half], odd.val[half]);
        rows[2 * half + 1] = vzip2q_f32(even.val[half], odd.val[half]);
    }
}

#include "kernels/bodies.h"
#endif
