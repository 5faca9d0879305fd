/* Two plain floats side by side, for cores with an FPU and no float vectors. The two share their
 * loop, their addresses and their constants, and Hexagon does both in one packet. */
#include "kernels/isa/common.h"

#if defined(MSENSE_PAIRS)

#define KERNELS msense_pair_kernels
#define SIMD MSENSE_SIMD_SCALAR
#define LANES 2
#define REGISTERS 16
#define TILE_ROWS 1
#define TILE_VECTORS 4

typedef float vf __attribute__((vector_size(8)));
typedef int32_t whole_pair __attribute__((vector_size(8)));

#define vload_bytes(from) ((whole_pair){(from)[0], (from)[1]})

INLINE void vstore_bytes(uint8_t *to, whole_pair v) {
    to[0] = (uint8_t)v[0];
    to[1] = (uint8_t)v[1];
}

INLINE vf vsqrt(vf a) {
    return (vf){__builtin_sqrtf(a[0]), __builtin_sqrtf(a[1])};
}

INLINE vf vmin(vf a, vf b) {
    return (vf){a[0] < b[0] ? a[0] : b[0], a[1] < b[1] ? a[1] : b[1]};
}

INLINE vf vmax(vf a, vf b) {
    return (vf){a[0] > b[0] ? a[0] : b[0], a[1] > b[1] ? a[1] : b[1]};
}

INLINE vf vfma(vf a, vf b, vf c) {
    return (vf){__builtin_fmaf(a[0], b[0], c[0]), __builtin_fmaf(a[1], b[1], c[1])};
}

INLINE vf vload_first(const float *from, size_t count) {
    return (vf){count > 0 ? *from : 0, 0};
}

INLINE void vstore_first(float *to, vf v, size_t count) {
    if (count > 0)
        *to = v[0];
}

INLINE unsigned vgreater_bits(vf a, vf b) {
    return (unsigned)(a[0] > b[0]) | (unsigned)(a[1] > b[1]) << 1;
}

INLINE void vtranspose(vf *rows) {
    const vf first = {rows[0][0], rows[1][0]};
    rows[1] = (vf){rows[0][1], rows[1][1]};
    rows[0] = first;
}

#include "kernels/bodies.h"
#endif
