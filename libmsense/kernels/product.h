/* The one matrix product behind dense layers, SVMs and training. */
#ifndef MSENSE_KERNELS_PRODUCT_H
#define MSENSE_KERNELS_PRODUCT_H

#include "base/portable.h"

/* Weights are stored as panels: all rows of the first 16 columns, then of the next 16, and so on.
 * The last panel is only as wide as it needs to be. Kernels load whole vectors from it and drop
 * the excess lanes, so every right-hand matrix is followed by MSENSE_PANEL floats of padding. */
enum { MSENSE_PANEL = 16 };

typedef struct msense_left {
    const float *data;
    size_t row_stride;
    size_t column_stride;
} msense_left;

typedef struct msense_right {
    const float *data;
    size_t panel_stride;
    size_t row_stride;
    size_t last_row_stride; /* within a narrow last panel */
} msense_right;

/* Left-hand rows that are patches of an image, read where they lie. Row r begins at starts[r], and
 * its depth is `count` spans of `length` steps, which begin `stride` apart. */
typedef struct msense_spans {
    const uint32_t *starts;
    size_t count;
    size_t length;
    size_t stride;
} msense_spans;

static inline size_t msense_row_start(const msense_spans *spans, size_t row, size_t row_stride) {
    return spans ? spans->starts[row] : row * row_stride;
}

/* out = left x right + bias. Each element is summed in order of depth, so that neither the number
 * of rows nor the tiling changes it. */
typedef struct msense_product {
    size_t rows;
    size_t depth;
    size_t columns;
    msense_left left;
    msense_right right;
    const float *bias; /* per column, or NULL */
    bool accumulate;   /* add to what `out` holds, in place of a bias */
    float *out;
    size_t out_stride;
    const msense_spans *spans; /* or NULL for plain rows */
    bool rectify;              /* apply ReLU, which is too cheap to deserve a pass of its own */
} msense_product;

static inline msense_left msense_by_rows(const float *data, size_t width) {
    return (msense_left){data, width, 1};
}

static inline msense_left msense_transposed(const float *data, size_t width) {
    return (msense_left){data, 1, width};
}

static inline msense_right msense_row_major(const float *data, size_t width) {
    return (msense_right){data, MSENSE_PANEL, width, width};
}

static inline msense_right msense_panels(const float *data, size_t depth, size_t columns) {
    return (msense_right){data, MSENSE_PANEL * depth, MSENSE_PANEL, columns % MSENSE_PANEL};
}

/* Where a column begins. */
static inline const float *msense_column_at(msense_right right, size_t column) {
    return right.data + column / MSENSE_PANEL * right.panel_stride + column % MSENSE_PANEL;
}

static inline size_t msense_row_stride_at(const msense_product *product, size_t column) {
    return column < product->columns / MSENSE_PANEL * MSENSE_PANEL ? product->right.row_stride
                                                                   : product->right.last_row_stride;
}

/* The floats to allocate for a right-hand matrix. */
static inline uint64_t msense_padded(uint64_t depth, uint64_t columns) {
    return depth * columns + MSENSE_PANEL;
}

/* Writes a depth x columns matrix as panels. */
void msense_pack_panels(msense_left source, size_t depth, size_t columns, float *panels);

/* The reverse, into rows that are `stride` floats apart. */
void msense_unpack_panels(const float *panels, size_t depth, size_t columns, float *out,
                          size_t stride);

#endif
