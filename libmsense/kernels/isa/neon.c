#include "kernels/isa/common.h"

#if defined(__aarch64__)
#include <arm_neon.h>

#define KERNELS msense_neon_kernels
#define SIMD MSENSE_SIMD_NEON
#define TILE_ROWS 5
#define TILE_VECTORS 4

#include "kernels/isa/neon.h"

#include "kernels/bodies.h"
#endif
