#include "kernels/isa/common.h"

#if defined(__x86_64__)
#include <immintrin.h>

TARGET_BEGIN("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,bmi,bmi2")

#define KERNELS msense_avx512_kernels
#define SIMD MSENSE_SIMD_AVX512
#define TILE_ROWS 6
#define TILE_VECTORS 4

#include "kernels/isa/avx512.h"

#include "kernels/bodies.h"

TARGET_END
#endif
