/* Plain floats, for any processor. Vectors of one lane would be much slower. */
#include "kernels/isa/common.h"

/* Where each operation is a call, unrolled code would be hardly faster, and fill the flash. */
#if defined(MSENSE_SOFT_FLOAT)
#undef INLINE
#undef UNROLL
#define INLINE static inline __attribute__((unused))
#define UNROLL NO_UNROLL
#endif

#define KERNELS msense_scalar_kernels
#define SIMD MSENSE_SIMD_SCALAR
#define LANES 1
#define REGISTERS 32
#define TILE_ROWS 1
#define TILE_VECTORS 8

typedef float vf;

#define vload_bytes(from) (*(from))
#define vstore_bytes(to, v) (*(to) = (uint8_t)(v))
#define vsqrt __builtin_sqrtf

INLINE vf vmin(vf a, vf b) {
    return a < b ? a : b;
}

INLINE vf vmax(vf a, vf b) {
    return a > b ? a : b;
}

INLINE vf vfma(vf a, vf b, vf c) {
#if defined(__hexagon__) || defined(__ARM_FEATURE_FMA)
    return __builtin_fmaf(a, b, c);
#else
    return a * b + c;
#endif
}

INLINE vf vload_first(const float *from, size_t count) {
    return count > 0 ? *from : 0;
}

INLINE void vstore_first(float *to, vf v, size_t count) {
    if (count > 0)
        *to = v;
}

INLINE unsigned vgreater_bits(vf a, vf b) {
    return a > b;
}

INLINE void vtranspose(const vf *rows) {
    (void)rows;
}

#include "kernels/bodies.h"
