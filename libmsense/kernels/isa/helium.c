/* The Cortex-M55's vectors. They flush denormals to zero whatever the FPU is told, so the executor
 * asks msense_flushed_denormals after each stage, and runs it again in plain floats if so. */
#include "kernels/isa/common.h"

#if defined(MSENSE_HELIUM)
#include <arm_mve.h>

typedef float32x4_t vf;

#define KERNELS msense_helium_kernels
#define SIMD MSENSE_SIMD_HELIUM
#define LANES 4
#define REGISTERS 8
#define TILE_ROWS 2
#define TILE_VECTORS 2

#define VECTOR_REGISTER "w"
#define vload_bytes vldrbq_u32
#define vload_first(from, count) vld1q_z_f32(from, vctp32q(count))
#define vstore_first(to, v, count) vst1q_p_f32(to, v, vctp32q(count))
#define vlookup(table, indices, bits) vldrwq_gather_shifted_offset_f32(table, (indices) & 15)
#define vfma(a, b, c) vfmaq_f32(c, a, b)

INLINE void vstore_bytes(uint8_t *to, int32x4_t v) {
    vstrbq_u32(to, (uint32x4_t)v);
}

/* Helium's own minimum and maximum drop a NaN. */
INLINE vf vmin(vf a, vf b) {
    return vpselq_f32(a, b, vcmpgtq_f32(b, a));
}

INLINE vf vmax(vf a, vf b) {
    return vpselq_f32(a, b, vcmpgtq_f32(a, b));
}

INLINE vf vsqrt(vf a) {
    return (vf){__builtin_sqrtf(a[0]), __builtin_sqrtf(a[1]), __builtin_sqrtf(a[2]),
                __builtin_sqrtf(a[3])};
}

INLINE unsigned vgreater_bits(vf a, vf b) {
    return vaddvq_p_u32((uint32x4_t){1, 2, 4, 8}, vcmpgtq_f32(a, b));
}

INLINE void vtranspose(vf *rows) {
    float square[16];
    UNROLL
    for (size_t i = 0; i < 4; i++)
        vst1q_f32(square + 4 * i, rows[i]);
    const float32x4x4_t columns = vld4q_f32(square);
    UNROLL
    for (size_t i = 0; i < 4; i++)
        rows[i] = columns.val[i];
}

#include "kernels/bodies.h"

bool msense_flushed_denormals(void) {
    enum { UNDERFLOWED = 1 << 3, READ_DENORMAL = 1 << 7 };
    uint32_t status;
    __asm__ volatile("vmrs %0, fpscr" : "=r"(status)::"memory");
    __asm__ volatile("vmsr fpscr, %0" ::"r"(status & ~(uint32_t)(UNDERFLOWED | READ_DENORMAL))
                     : "memory");
    return status & (UNDERFLOWED | READ_DENORMAL);
}
#endif
