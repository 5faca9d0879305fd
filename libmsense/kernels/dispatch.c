#include "kernels/kernels.h"

static const msense_kernels *table_for(msense_simd simd) {
    switch (simd) {
#if defined(__x86_64__)
    case MSENSE_SIMD_AVX512:
        return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                       __builtin_cpu_supports("avx512vl")
                   ? &msense_avx512_kernels
                   : NULL;
    case MSENSE_SIMD_AVX2:
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")
                   ? &msense_avx2_kernels
                   : NULL;
    case MSENSE_SIMD_SSE2:
        return &msense_sse2_kernels;
#elif defined(__aarch64__)
    case MSENSE_SIMD_NEON:
        return &msense_neon_kernels;
#elif defined(MSENSE_HELIUM)
    case MSENSE_SIMD_HELIUM:
        return &msense_helium_kernels;
#endif
    case MSENSE_SIMD_SCALAR:
#if defined(MSENSE_PAIRS)
        return &msense_pair_kernels;
#else
        return &msense_scalar_kernels;
#endif
    default:
        return NULL;
    }
}

static msense_simd resolve(msense_simd simd) {
    if (simd != MSENSE_SIMD_BEST)
        return simd;
    int best = MSENSE_SIMD_COUNT - 1;
    while (!table_for((msense_simd)best))
        best--;
    return (msense_simd)best;
}

bool msense_simd_available(msense_simd simd) {
    return table_for(resolve(simd)) != NULL;
}

const char *msense_simd_name(msense_simd simd) {
    static const char names[MSENSE_SIMD_COUNT][8] = {
        [MSENSE_SIMD_SCALAR] = "scalar", [MSENSE_SIMD_SSE2] = "sse2",
        [MSENSE_SIMD_AVX2] = "avx2",     [MSENSE_SIMD_AVX512] = "avx512",
        [MSENSE_SIMD_NEON] = "neon",     [MSENSE_SIMD_HELIUM] = "helium"};
    return (unsigned)simd < MSENSE_SIMD_COUNT ? names[resolve(simd)] : "unknown";
}

const msense_kernels *msense_best_kernels(void) {
    return table_for(resolve(MSENSE_SIMD_BEST));
}

msense_status msense_find_kernels(msense_simd simd, const msense_kernels **kernels,
                                  msense_error *error) {
    *kernels = table_for(resolve(simd));
    if (!*kernels)
        return MSENSE_FAIL(error, MSENSE_UNSUPPORTED, "simd: this processor cannot run %s",
                           msense_simd_name(simd));
    return MSENSE_OK;
}
