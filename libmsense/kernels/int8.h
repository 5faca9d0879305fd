/* The int8 matrix product. Its instructions do not go hand in hand with the float ones, so it has
 * variants and a choice of its own. All give the same bits. */
#ifndef MSENSE_KERNELS_INT8_H
#define MSENSE_KERNELS_INT8_H

#include "kernels/cores.h"
#include "kernels/network.h"
#include "kernels/product.h"

/* Weights are panels of 32 columns, the last only as wide as it needs to be. Within one, each four
 * rows are stored column by column. Kernels may read MSENSE_INT8_PADDING bytes past them. */
enum { MSENSE_INT8_PANEL = 32, MSENSE_INT8_PADDING = 128 };

/* Older compilers cannot ask whether a processor has VNNI for AVX2. */
#if defined(__x86_64__) && (__GNUC__ >= 11 || (defined(__clang__) && __clang_major__ >= 19))
#define MSENSE_AVX_VNNI
#endif

/* What the left-hand rows and spans must be aligned to. */
#if defined(__x86_64__) || defined(__aarch64__)
enum { MSENSE_INT8_ALIGNMENT = 1 };
#else
enum { MSENSE_INT8_ALIGNMENT = 4 };
#endif

/* out = (left - zero) x weights + bias, in wrapping 32-bit integers, and then as floats. */
typedef struct msense_int8_product {
    size_t rows;
    size_t quads; /* the depth, in fours; weights beyond the true depth are 0 */
    size_t columns;
    const uint8_t *left;
    size_t left_stride;
    int32_t zero;
    const int8_t *weights;
    const int32_t *weight_sums; /* per column */
    const int32_t *bias;
    float *out;                /* rows x columns */
    const msense_spans *spans; /* whose steps are quads; or NULL for plain rows */

    /* A variant that `rounds` writes these bytes, and not `out`. */
    msense_rounding rounding; /* with multipliers */
    uint8_t *bytes;
    size_t bytes_stride;
} msense_int8_product;

static inline size_t msense_int8_place(size_t row, size_t column, size_t quads, size_t columns) {
    const size_t first = column / MSENSE_INT8_PANEL * MSENSE_INT8_PANEL;
    const size_t width = msense_min(MSENSE_INT8_PANEL, columns - first);
    return 4 * (first * quads + row / 4 * width + column - first) + row % 4;
}

/* A depthwise convolution of a tile, and its rounding by channels. The weights are taps x channels,
 * with 128 added. Kernels may read a line of the tile past its slack. */
enum { MSENSE_QUAD_SLACK = 4 * MSENSE_TILE_SLACK };
typedef struct msense_int8_filtering {
    const msense_tile *tile;
    int32_t zero;
    const uint8_t *weights;
    const int32_t *bias;
    msense_rounding rounding;
    uint8_t *out;
    /* Four bytes for each input, and for each weight and bias, and then MSENSE_QUAD_SLACK. */
    void *input_scratch;
    void *weight_scratch;
} msense_int8_filtering;

typedef void msense_int8_kernel(const msense_int8_product *product);
typedef void msense_int8_filter(const msense_int8_filtering *filtering);

msense_int8_kernel msense_int8_plain, msense_int8_sse2, msense_int8_avx2, msense_int8_avx_vnni,
    msense_int8_vnni, msense_int8_neon, msense_int8_sdot, msense_int8_hvx, msense_int8_hexagon,
    msense_int8_arm_dsp, msense_int8_helium;
msense_int8_filter msense_filter_avx_vnni, msense_filter_vnni, msense_filter_sdot;

typedef struct msense_int8_variant {
    msense_int8_kernel *multiply;
    bool rounds;
    msense_int8_filter *filter; /* or NULL */
} msense_int8_variant;

/* The best one that goes with an available instruction set. */
msense_int8_variant msense_int8_variant_for(msense_simd simd);

/* Writes the bytes of a product, with any variant. Its `out` is only scratch. */
void msense_int8_multiply(const msense_kernels *kernels, const msense_int8_product *product);

/* The same for one row and a whole table of weights. */
void msense_int8_row(const msense_kernels *kernels, const msense_int8_product *product);
void msense_int8_row_hvx(const msense_int8_product *product, const msense_rounding *rounding,
                         uint8_t *out);

/* The table's `quantize`, but for denormals, which count as 0 here. */
void msense_quantize_hvx(const msense_rounding *rounding, msense_matrix rows, uint8_t *out,
                         size_t out_stride);

/* Depthwise layers are defined by the table's float kernel. Where this holds, its sums stay below
 * 2^24, and so equal those of integers. */
bool msense_sums_are_exact(const msense_geometry *geometry, const int32_t *bias);

/* Writes the sums of a filtering as floats, and returns true where the core has such a kernel. */
#if defined(MSENSE_PAIRS) || defined(MSENSE_SOFT_FLOAT)
#define MSENSE_INTEGER_DEPTHWISE
bool msense_int8_depthwise(const msense_int8_filtering *filtering, float *out);
#else
#define msense_int8_depthwise(...) false
#endif

#endif
