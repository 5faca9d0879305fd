/* Without HVX. The scalar core multiplies eight bytes at once, into two sums. */
#include "kernels/isa/common.h"

#if defined(__hexagon__) && !defined(MSENSE_HVX)

#define MULTIPLY_INT8 msense_int8_hexagon
#define LANES 2
#define TILE_ROWS 2
#define TILE_VECTORS 4
#define INPUT_SHIFT 0

typedef int64_t sums;
typedef int64_t inputs;
typedef int64_t weights;

INLINE weights load_weights(const int8_t *from) {
    const int32_t *columns = (const int32_t *)from;
    return __builtin_HEXAGON_A2_combinew(columns[1], columns[0]);
}

#define WEIGHT_ALIGNMENT 8
#define load_aligned_weights(from) (*(const weights *)(from))
#define UNROLL_DEPTH PRAGMA(GCC unroll 2)
#define spread(four) __builtin_HEXAGON_A2_combinew((int32_t)(four), (int32_t)(four))
#define dot(total, x, w) __builtin_HEXAGON_M5_vrmacbsu(total, w, x)

#include "kernels/int8/body.h"
#endif
