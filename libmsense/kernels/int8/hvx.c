#include "kernels/isa/common.h"

#if defined(MSENSE_HVX)
#include "kernels/int8/hvx.h"

#define MULTIPLY_INT8 msense_int8_hvx
#define LANES 32
#define TILE_ROWS 4
#define TILE_VECTORS 4
#define INPUT_SHIFT 0

typedef words sums;
typedef words inputs;
typedef words weights;

#define WEIGHT_ALIGNMENT 128
#define UNROLL_DEPTH PRAGMA(GCC unroll 4)
#define spread(four) HVX(lvsplatw)((int)(four))
#define dot HVX(vrmpybusv_acc)

#define OWN_SUMS

INLINE void store_sums(sums total, float *out, size_t count) {
    if (count == LANES)
        *(unaligned_words *)out = to_floats(total);
    else
        store_bytes(out, to_floats(total), 4 * count);
}

#include "kernels/int8/body.h"
#endif
