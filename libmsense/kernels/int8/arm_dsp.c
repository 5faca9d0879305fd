/* The DSP extension of the Cortex-M4, which multiplies two pairs of 16-bit halves at once. */
#include "kernels/isa/common.h"

#if defined(MSENSE_ARM_DSP)
#include <arm_acle.h>

/* clang 14 declares __uxtb16 for a signed word, and gcc for an unsigned one. */
#pragma GCC diagnostic ignored "-Wsign-conversion"

#define MULTIPLY_INT8 msense_int8_arm_dsp
#define LANES 1
#define TILE_ROWS 1
#define TILE_VECTORS 4
#define INPUT_SHIFT 0

typedef int32_t sums;
typedef const int8_t *weights;

typedef struct inputs {
    int32_t even;
    int32_t odd;
} inputs;

#define UNROLL_DEPTH NO_UNROLL /* or the sums would not stay in registers */
#define load_weights(from) (from)

/* The instructions that widen bytes can rotate them first. */
INLINE uint32_t odd_first(uint32_t four) {
    return four >> 8 | four << 24;
}

INLINE inputs spread(uint32_t four) {
    return (inputs){(int32_t)__uxtb16(four), (int32_t)__uxtb16(odd_first(four))};
}

INLINE sums dot(sums total, inputs x, weights w) {
    int32_t four;
    __builtin_memcpy(&four, __builtin_assume_aligned(w, 4), sizeof four);
    total = __smlad(x.even, __sxtb16(four), total);
    total = __smlad(x.odd, __sxtb16((int32_t)odd_first((uint32_t)four)), total);
    __asm__ volatile("" : "+r"(total)::"memory"); /* early loads would push the sums out */
    return total;
}

#include "kernels/int8/body.h"
#endif
