/* What every other header needs: statuses, matrices, limits and instruction sets. */
#ifndef MSENSE_BASE_H
#define MSENSE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#ifdef __cplusplus
#define MSENSE_BEGIN_DECLARATIONS extern "C" {
#define MSENSE_END_DECLARATIONS }
#else
#define MSENSE_BEGIN_DECLARATIONS
#define MSENSE_END_DECLARATIONS
#endif
/* clang-format on */

MSENSE_BEGIN_DECLARATIONS

#define MSENSE_VERSION "0.1.0"

/* Model bytes at a multiple of this address open on every target. */
#define MSENSE_ALIGNMENT 128

#define MSENSE_MAX_STAGES 1024
#define MSENSE_MAX_DIMENSIONS 4
#define MSENSE_MAX_OUTPUTS 64
#define MSENSE_MAX_LABELS 16384     /* of an output */
#define MSENSE_MAX_LABEL_BYTES 4096 /* of a label, or of an output's name */
#define MSENSE_MAX_WIDTH 16777216   /* numbers in a row */

typedef enum msense_status {
    MSENSE_OK,
    MSENSE_BAD_ARGUMENT, /* a setting, shape or sample rate is wrong */
    MSENSE_BAD_INPUT,    /* the data is not finite, too short or too long */
    MSENSE_BAD_MODEL,    /* the bytes are not a whole, valid model */
    MSENSE_UNSUPPORTED,  /* this build or processor cannot do it */
    MSENSE_NO_MEMORY,
    MSENSE_CANCELLED,
    MSENSE_WORKER_FAILED /* the link to a worker broke, or carried rubbish */
} msense_status;

/* Written only on failure. */
typedef struct msense_error {
    char message[160]; /* names the argument or stage that was wrong */
} msense_error;

/* A borrowed, row-major matrix without gaps. */
typedef struct msense_matrix {
    const float *data;
    size_t rows;
    size_t width;
} msense_matrix;

/* The instruction sets that kernels are built for. Front ends give the same bits on all. */
typedef enum msense_simd {
    MSENSE_SIMD_BEST, /* the fastest that this processor runs */
    MSENSE_SIMD_SCALAR,
    MSENSE_SIMD_SSE2,
    MSENSE_SIMD_AVX2,
    MSENSE_SIMD_AVX512,
    MSENSE_SIMD_NEON,
    MSENSE_SIMD_HELIUM,
    MSENSE_SIMD_COUNT
} msense_simd;

bool msense_simd_available(msense_simd simd);

/* "avx2" and so on; for MSENSE_SIMD_BEST, the name of the set that it stands for here. */
const char *msense_simd_name(msense_simd simd);

MSENSE_END_DECLARATIONS

#endif
