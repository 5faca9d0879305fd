/* Loops that run at the limits of one core. Build with -march=native. Each returns how many
 * operations it did or bytes it read, and leaves a result in `kept` so that it has to do them. */
#include <stddef.h>
#include <stdint.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t ints __attribute__((vector_size(VECTOR_BYTES)));

/* Adds four products of bytes to each lane, where one instruction can. */
#if defined(__AVX512VNNI__)
#include <immintrin.h>
#define DOT(sums, a) (ints) _mm512_dpbusd_epi32((__m512i)(sums), (__m512i)(a), (__m512i)(a))
#elif defined(__AVXVNNI__)
#include <immintrin.h>
#define DOT(sums, a) (ints) _mm256_dpbusd_avx_epi32((__m256i)(sums), (__m256i)(a), (__m256i)(a))
#elif defined(__ARM_FEATURE_DOTPROD)
#include <arm_neon.h>
#define DOT(sums, a) vdotq_s32(sums, (int8x16_t)(a), (int8x16_t)(a))
#endif

/* Enough independent sums to hide each instruction's latency. Loops over them are unrolled, so that
 * they live in registers. */
enum { SUMS = 12, STEPS = 200000 };

static volatile floats float_kept;
static volatile ints int_kept;

/* NOLINTBEGIN(misc-use-internal-linkage): ctypes calls these */
double multiply_floats(void) {
    const floats factor = float_kept;
    floats sums[SUMS];
#pragma GCC unroll SUMS
    for (size_t i = 0; i < SUMS; i++)
        sums[i] = float_kept;
    for (size_t step = 0; step < STEPS; step++) {
#pragma GCC unroll SUMS
        for (size_t i = 0; i < SUMS; i++)
            sums[i] = sums[i] * factor + factor;
    }
#pragma GCC unroll SUMS
    for (size_t i = 0; i < SUMS; i++)
        float_kept = sums[i];
    return 2.0 * STEPS * SUMS * VECTOR_BYTES / sizeof(float);
}

double multiply_bytes(void) {
#ifdef DOT
    const ints factor = int_kept;
    ints sums[SUMS];
#pragma GCC unroll SUMS
    for (size_t i = 0; i < SUMS; i++)
        sums[i] = int_kept;
    for (size_t step = 0; step < STEPS; step++) {
#pragma GCC unroll SUMS
        for (size_t i = 0; i < SUMS; i++) {
            sums[i] = DOT(sums[i], factor);
#ifdef __x86_64__
            __asm__("" : "+v"(sums[i])); /* or GCC copies each sum to and fro */
#endif
        }
    }
#pragma GCC unroll SUMS
    for (size_t i = 0; i < SUMS; i++)
        int_kept = sums[i];
    return 2.0 * STEPS * SUMS * VECTOR_BYTES;
#else
    return 0;
#endif
}

/* `data` is aligned to a vector. */
double read_bytes(const ints *data, size_t size, size_t passes) {
    const size_t count = size / (4 * sizeof(ints)) * 4;
    for (size_t pass = 0; pass < passes; pass++) {
        ints sums[4] = {int_kept};
        for (size_t i = 0; i < count; i += 4)
            for (size_t j = 0; j < 4; j++)
                sums[j] |= data[i + j];
        int_kept = sums[0] | sums[1] | sums[2] | sums[3];
    }
    return (double)(passes * count * sizeof(ints));
}
/* NOLINTEND(misc-use-internal-linkage) */
