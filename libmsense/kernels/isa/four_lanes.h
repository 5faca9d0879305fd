/* The partial moves that neither SSE2 nor NEON has an instruction for. */
#ifndef MSENSE_KERNELS_ISA_FOUR_LANES_H
#define MSENSE_KERNELS_ISA_FOUR_LANES_H

#include "kernels/isa/common.h"

#define LANES 4

INLINE vf vload_first(const float *from, size_t count) {
    return (vf){count > 0 ? from[0] : 0, count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

INLINE void vstore_first(float *to, vf v, size_t count) {
    UNROLL
    for (size_t lane = 0; lane < LANES - 1; lane++)
        if (lane < count)
            to[lane] = v[lane];
}

#endif
