/* A stage's weight matrix, whether it is plain panels or compressed. */
#ifndef MSENSE_CLASSIFIERS_WEIGHTS_H
#define MSENSE_CLASSIFIERS_WEIGHTS_H

#include "kernels/kernels.h"
#include "msense/form.h"

/* In every kind that has weights, this setting has a bit for each table that is compressed. */
enum { MSENSE_PACKED_TABLES = MSENSE_MAX_SETTINGS - 1 };

/* The last words of a compressed table. */
typedef struct msense_packing {
    uint32_t structure;
    uint32_t coding;
    uint32_t levels;
    uint32_t steps;
} msense_packing;

static inline bool msense_is_packed(msense_weights weights) {
    return (weights.stage->setting[MSENSE_PACKED_TABLES].count >> weights.slot & 1) != 0;
}

/* Lays a matrix out in a table that starts at `start`, which may be NULL, and returns its bytes. */
uint64_t msense_lay_out_packed(msense_packing packing, size_t depth, size_t columns,
                               const void *start, msense_packed *packed);

msense_packing msense_packing_of(msense_weights weights);
msense_packed msense_packed_of(msense_weights weights);

/* For a check: whether the table fits the shape, and is safe to run. */
bool msense_weights_fit(msense_weights weights);

/* Bytes, in whole vectors. */
uint64_t msense_weights_scratch(msense_weights weights, size_t lanes);

/* Arithmetic operations for each row. */
uint64_t msense_weights_work(msense_weights weights);

static inline void msense_apply_weights(const msense_kernels *kernels, msense_weights weights,
                                        const msense_packed_product *product) {
    if (msense_is_packed(weights)) {
        const msense_packed packed = msense_packed_of(weights);
        kernels->multiply_packed(&packed, product);
        return;
    }
    const float *panels = (const float *)weights.stage->table[weights.slot].data;
    const msense_product plain = {.rows = product->rows.rows,
                                  .depth = weights.depth,
                                  .columns = weights.columns,
                                  .left = msense_by_rows(product->rows.data, weights.depth),
                                  .right = msense_panels(panels, weights.depth, weights.columns),
                                  .bias = product->bias,
                                  .out = product->out,
                                  .out_stride = weights.columns,
                                  .rectify = product->rectify};
    kernels->multiply(&plain);
}

/* Writes the depth x columns numbers that it stands for. */
void msense_read_weights(msense_weights weights, float *out);

#endif
