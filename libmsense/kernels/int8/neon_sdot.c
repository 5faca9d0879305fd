#include "kernels/isa/common.h"

#if defined(__aarch64__)
#include <arm_neon.h>

#if defined(__clang__)
TARGET_BEGIN("dotprod")
#else
TARGET_BEGIN("arch=armv8.2-a+dotprod")
#endif

#include "kernels/isa/neon.h"

#include "kernels/body/rounding.h"

#define MULTIPLY_INT8 msense_int8_sdot
#define FILTER_INT8 msense_filter_sdot
#define ROUNDS
#define TILE_ROWS 5
#define TILE_VECTORS 4
#define INPUT_SHIFT 128

typedef int32x4_t sums;
typedef int8x16_t inputs;
typedef int8x16_t weights;

#define load_weights vld1q_s8
#define spread(four) vreinterpretq_s8_u32(vdupq_n_u32((four) ^ 0x80808080U))
#define dot vdotq_s32

INLINE void interleave(vi a, vi b, vi c, vi d, float *out) {
    const uint8x16x4_t parts = {{(uint8x16_t)a, (uint8x16_t)b, (uint8x16_t)c, (uint8x16_t)d}};
    vst4q_u8((uint8_t *)out, parts);
}

#include "kernels/int8/body.h"
#include "kernels/int8/filter.h"

TARGET_END
#endif
