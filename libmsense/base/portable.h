/* Included, through error.h or stage.h, before any code: what keeps every target's bits equal. */
#ifndef MSENSE_BASE_PORTABLE_H
#define MSENSE_BASE_PORTABLE_H

/* Said here and not in the build, so that it survives being copied into a firmware project. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off")
#endif

#if defined(__FAST_MATH__)
#error "msense relies on IEEE arithmetic: build it without -ffast-math"
#endif
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "msense reads little-endian tables in place"
#endif

#include "msense/base.h"

#if __STDC_HOSTED__
#include <math.h>
#include <string.h>
#else
/* Bare-metal toolchains can have these routines and yet lack their headers. */
#include "base/freestanding.h"
#endif

#define MSENSE_PI 3.14159265358979323846

static inline size_t msense_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t msense_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline uint64_t msense_round_up(uint64_t value, uint64_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

static inline uint64_t msense_pair_count(uint64_t items) {
    return items * (items - 1) / 2;
}

/* Pairs are numbered (0, 1), (0, 2) ... (1, 2) ... */
static inline size_t msense_pair_index(size_t first, size_t second, size_t items) {
    return first * (2 * items - first - 3) / 2 + second - 1;
}

/* Without strcmp, which would be one more routine for firmware to supply. */
static inline bool msense_same_text(const char *a, const char *b) {
    return strlen(a) == strlen(b) && memcmp(a, b, strlen(a)) == 0;
}

static inline void msense_copy(float *to, const float *from, size_t count) {
#if defined(__HVX__) && __HVX_LENGTH__ == 128 /* which a C library's memcpy cannot count on */
    typedef int32_t block __attribute__((vector_size(128), aligned(4), may_alias));
    if (count >= 32) {
        for (size_t i = 0; i + 32 < count; i += 32)
            *(block *)(to + i) = *(const block *)(from + i);
        *(block *)(to + count - 32) = *(const block *)(from + count - 32);
        return;
    }
#endif
    if (count > 0) /* an empty matrix may have no data pointer */
        memcpy(to, from, count * sizeof *to);
}

#endif
