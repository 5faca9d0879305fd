#include "kernels/isa/common.h"

#if defined(__x86_64__)
#include <immintrin.h>

TARGET_BEGIN("sse2")

#define MULTIPLY_INT8 msense_int8_sse2
#define LANES 4
#define TILE_ROWS 4
#define TILE_VECTORS 2

typedef uint32_t sums __attribute__((vector_size(16)));
typedef int16_t shorts __attribute__((vector_size(16)));

#define add_pairs(a, b) ((sums)_mm_madd_epi16((__m128i)(a), (__m128i)(b)))

#include "kernels/int8/pairs.h"

#include "kernels/int8/body.h"

TARGET_END
#endif
