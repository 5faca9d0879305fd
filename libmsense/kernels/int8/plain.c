#include "kernels/isa/common.h"

#define MULTIPLY_INT8 msense_int8_plain
#define LANES 1
#define TILE_ROWS 1
#define TILE_VECTORS 4
#define INPUT_SHIFT 0

typedef uint32_t sums;
typedef uint32_t inputs;
typedef const int8_t *weights;

#define load_weights(from) (from)
#define spread(four) (four)

INLINE sums dot(sums total, inputs x, weights w) {
    UNROLL
    for (size_t i = 0; i < 4; i++)
        total += (uint32_t)((int32_t)(x >> 8 * i & 0xff) * w[i]);
    return total;
}

#include "kernels/int8/body.h"
