#include "kernels/isa/common.h"

#if defined(__x86_64__)
#include <immintrin.h>

TARGET_BEGIN("avx2,fma,f16c,bmi,bmi2")

#define KERNELS msense_avx2_kernels
#define SIMD MSENSE_SIMD_AVX2
#define TILE_ROWS 6
#define TILE_VECTORS 2

#include "kernels/isa/avx2.h"

#include "kernels/bodies.h"

TARGET_END
#endif
