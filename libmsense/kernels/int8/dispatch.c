#include "kernels/int8.h"

#if defined(__aarch64__) && defined(__linux__)
#include <sys/auxv.h>
#define HAS_SDOT (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
#elif defined(__ARM_FEATURE_DOTPROD)
#define HAS_SDOT true
#else
#define HAS_SDOT false
#endif

msense_int8_kernel *msense_int8_kernel_for(msense_simd simd) {
#if defined(__x86_64__)
    if (simd == MSENSE_SIMD_AVX512 && __builtin_cpu_supports("avx512vnni"))
        return msense_int8_vnni;
    if (simd != MSENSE_SIMD_SCALAR)
        return simd == MSENSE_SIMD_SSE2 ? msense_int8_sse2 : msense_int8_avx2;
#elif defined(__aarch64__)
    if (simd == MSENSE_SIMD_NEON)
        return HAS_SDOT ? msense_int8_sdot : msense_int8_neon;
#elif defined(__HVX__) && __HVX_LENGTH__ == 128
    if (simd == MSENSE_SIMD_SCALAR) /* which is all that floats have there */
        return msense_int8_hvx;
#endif
    (void)simd;
    return msense_int8_plain;
}
