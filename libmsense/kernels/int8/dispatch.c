#include "kernels/kernels.h"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#define HAS_SDOT (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
#elif defined(__ARM_FEATURE_DOTPROD)
#define HAS_SDOT true
#else
#define HAS_SDOT false
#endif

#if defined(MSENSE_HVX)
#define WITHOUT_FLOAT_VECTORS msense_int8_hvx
#elif defined(__hexagon__)
#define WITHOUT_FLOAT_VECTORS msense_int8_hexagon
#elif defined(MSENSE_HELIUM)
#define WITHOUT_FLOAT_VECTORS msense_int8_helium
#elif defined(MSENSE_ARM_DSP)
#define WITHOUT_FLOAT_VECTORS msense_int8_arm_dsp
#else
#define WITHOUT_FLOAT_VECTORS msense_int8_plain
#endif

msense_int8_variant msense_int8_variant_for(msense_simd simd) {
#if defined(__x86_64__)
    if (simd == MSENSE_SIMD_AVX512 && __builtin_cpu_supports("avx512vnni"))
        return (msense_int8_variant){msense_int8_vnni, true, msense_filter_vnni};
#if defined(MSENSE_AVX_VNNI)
    if (simd == MSENSE_SIMD_AVX2 && __builtin_cpu_supports("avxvnni"))
        return (msense_int8_variant){msense_int8_avx_vnni, true, msense_filter_avx_vnni};
#endif
    if (simd != MSENSE_SIMD_SCALAR)
        return (msense_int8_variant){.multiply = simd == MSENSE_SIMD_SSE2 ? msense_int8_sse2
                                                                          : msense_int8_avx2};
#elif defined(__aarch64__)
    if (simd == MSENSE_SIMD_NEON)
        return HAS_SDOT ? (msense_int8_variant){msense_int8_sdot, true, msense_filter_sdot}
                        : (msense_int8_variant){.multiply = msense_int8_neon};
#endif
    (void)simd;
    return (msense_int8_variant){.multiply = WITHOUT_FLOAT_VECTORS};
}

void msense_int8_multiply(const msense_kernels *kernels, const msense_int8_product *product) {
    const msense_int8_variant variant = msense_int8_variant_for(kernels->simd);
    variant.multiply(product);
    if (!variant.rounds)
        kernels->quantize(&product->rounding,
                          (msense_matrix){product->out, product->rows, product->columns},
                          product->bytes, product->bytes_stride);
}

void msense_int8_row(const msense_kernels *kernels, const msense_int8_product *product) {
#if defined(MSENSE_HVX)
    (void)kernels;
    msense_int8_row_hvx(product, &product->rounding, product->bytes);
#else
    msense_int8_multiply(kernels, product);
#endif
}
