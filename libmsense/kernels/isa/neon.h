/* The operations on vectors of NEON, which bodies.h lists. */
#pragma once

typedef float32x4_t vf;
#include "kernels/isa/four_lanes.h"

#define REGISTERS 32

#define vmin vminq_f32
#define vmax vmaxq_f32
#define vmin_whole vminq_s32
#define vmax_whole vmaxq_s32
#define vsqrt vsqrtq_f32

#define VECTOR_REGISTER "w"

INLINE uint32x4_t vload_bytes(const uint8_t *from) {
    uint32_t four;
    __builtin_memcpy(&four, from, sizeof four);
    return vmovl_u16(vget_low_u16(vmovl_u8(vreinterpret_u8_u32(vdup_n_u32(four)))));
}

INLINE void vstore_bytes(uint8_t *to, int32x4_t v) {
    const int16x4_t shorts = vmovn_s32(v);
    const int32_t four =
        vget_lane_s32(vreinterpret_s32_s8(vmovn_s16(vcombine_s16(shorts, shorts))), 0);
    __builtin_memcpy(to, &four, sizeof four);
}

#define vround_four round_four

INLINE void round_four(const vf *x, const msense_rounding *r, uint8_t *to) {
    int16x8_t shorts[2];
    UNROLL
    for (size_t i = 0; i < 2; i++)
        shorts[i] = vqaddq_s16(
            vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(x[2 * i])), vcvtnq_s32_f32(x[2 * i + 1])),
            vdupq_n_s16((int16_t)r->zero));
    const uint8x16_t bytes = vqmovun_high_s16(vqmovun_s16(shorts[0]), shorts[1]);
    vst1q_u8(to, vminq_u8(vmaxq_u8(bytes, vdupq_n_u8((uint8_t)((int32_t)r->low + r->zero))),
                          vdupq_n_u8((uint8_t)((int32_t)r->high + r->zero))));
}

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

#define vload_halves(from) vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from)))
#define vlookup(table, indices, bits) look_up(table, indices)
#define vcount_bits(bits) (vu) vcntq_u8((uint8x16_t)(bits))

INLINE vf look_up(const float *table, uint32x4_t indices) {
    const uint32x4_t bytes = (indices & 15) * 0x04040404U + 0x03020100U;
    return (vf)vqtbl4q_u8(vld1q_u8_x4((const uint8_t *)table), (uint8x16_t)bytes);
}
