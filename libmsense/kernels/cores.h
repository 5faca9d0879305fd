/* What the build's flags say about a core that has no way to tell at run time. */
#ifndef MSENSE_KERNELS_CORES_H
#define MSENSE_KERNELS_CORES_H

#include "base/stage.h"

#if defined(__HVX__) && __HVX_LENGTH__ == 128
#define MSENSE_HVX
#endif

#if defined(__ARM_FEATURE_MVE) && __ARM_FEATURE_MVE & 2 /* with floats */
#define MSENSE_HELIUM
#endif

#if defined(__arm__) && defined(__ARM_FEATURE_SIMD32)
#define MSENSE_ARM_DSP
#endif

/* One or two floats at a time, in hardware and with a fused multiply-add. */
#if defined(__hexagon__) || (defined(__arm__) && defined(__ARM_FP) &&                              \
                             defined(__ARM_FEATURE_FMA) && !defined(MSENSE_HELIUM))
#define MSENSE_PAIRS
#endif

#if defined(__arm__) && !defined(__ARM_FP)
#define MSENSE_SOFT_FLOAT
#endif

extern const msense_kernels msense_pair_kernels, msense_helium_kernels;

/* On Helium: whether floats met a denormal since this was last asked. */
bool msense_flushed_denormals(void);

#endif
