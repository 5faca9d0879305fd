/* For cores without the dot-product extension. */
#include "kernels/isa/common.h"

#if defined(__aarch64__)
#include <arm_neon.h>

#define MULTIPLY_INT8 msense_int8_neon
#define LANES 4
#define TILE_ROWS 4
#define TILE_VECTORS 4
#define INPUT_SHIFT 128

typedef int32x4_t sums;
typedef int8x16_t inputs;
typedef int8x16_t weights;

#define load_weights vld1q_s8
#define spread(four) vreinterpretq_s8_u32(vdupq_n_u32((four) ^ 0x80808080U))

INLINE sums dot(sums total, inputs x, weights w) {
    const int32x4_t low = vpaddlq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(w)));
    return vaddq_s32(total, vpaddq_s32(low, vpaddlq_s16(vmull_high_s8(x, w))));
}

#include "kernels/int8/body.h"
#endif
