#include "kernels/isa/common.h"

#if defined(__HVX__) && __HVX_LENGTH__ == 128

#define MULTIPLY_INT8 msense_int8_hvx
#define LANES 32
#define TILE_ROWS 4
#define TILE_VECTORS 4
#define INPUT_SHIFT 0

typedef int32_t sums __attribute__((vector_size(128)));
typedef sums inputs;
typedef sums weights;

/* A narrow panel's rows are not aligned. */
typedef sums unaligned_weights __attribute__((aligned(4), may_alias));

#define load_weights(from) (*(const unaligned_weights *)(from))
#define spread(four) __builtin_HEXAGON_V6_lvsplatw_128B((int)(four))
#define dot __builtin_HEXAGON_V6_vrmpybusv_acc_128B

#include "kernels/int8/body.h"
#endif
