/* What the files of the instruction sets share. */
#ifndef MSENSE_KERNELS_ISA_COMMON_H
#define MSENSE_KERNELS_ISA_COMMON_H

#include "kernels/kernels.h"

/* Kernels pass constants to these functions and unroll the loops over them, which puts arrays of
 * vectors in registers. Without optimisation, the copies would only make the build slow. */
#if defined(__OPTIMIZE__)
#define INLINE static inline __attribute__((always_inline, unused))
#else
#define INLINE static inline __attribute__((unused))
#endif
#define PRAGMA(...) _Pragma(#__VA_ARGS__)
#define NO_UNROLL PRAGMA(GCC unroll 1)

/* TARGET_BEGIN lets the code that follows use more instructions than the build's flags allow. */
#if defined(__clang__)
#define UNROLL PRAGMA(clang loop unroll(full))
#define TARGET_BEGIN(features)                                                                     \
    PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define TARGET_END PRAGMA(clang attribute pop)
#else
#define UNROLL PRAGMA(GCC unroll 32)
#define TARGET_BEGIN(features) PRAGMA(GCC push_options) PRAGMA(GCC target(features))
#define TARGET_END PRAGMA(GCC pop_options)
#endif

#endif
