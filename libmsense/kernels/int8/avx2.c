#include "kernels/isa/common.h"

#if defined(__x86_64__)
#include <immintrin.h>

TARGET_BEGIN("avx2")

#define MULTIPLY_INT8 msense_int8_avx2
#define LANES 8
#define TILE_ROWS 4
#define TILE_VECTORS 2

typedef uint32_t sums __attribute__((vector_size(32)));
typedef int16_t shorts __attribute__((vector_size(32)));

#define add_pairs(a, b) ((sums)_mm256_madd_epi16((__m256i)(a), (__m256i)(b)))

#include "kernels/int8/pairs.h"

#include "kernels/int8/body.h"

TARGET_END
#endif
