/* A compressed weight matrix, as its kernels read it.
 *
 * Like a plain one it lies in panels of 16 columns, the last only as wide as it needs to be. A
 * panel is a run of steps, each with one weight for every column. In a full matrix a step is a row.
 * In a pruned one, each step first moves down by its gap, from just above row 0; if the weights are
 * scattered, each column then has an offset of its own from there. All panels have as many steps,
 * so that several can be taken side by side. */
#ifndef MSENSE_KERNELS_PACKED_H
#define MSENSE_KERNELS_PACKED_H

#include "kernels/product.h"
#include "msense/form.h"

/* How the codes give weights. They lie in lines of one element for each column of a panel. */
typedef enum msense_decoder {
    MSENSE_FROM_FLOATS,
    MSENSE_FROM_HALVES,      /* IEEE binary16, none subnormal */
    MSENSE_FROM_BYTES,       /* the weight + 128 */
    MSENSE_FROM_SHORT_TABLE, /* a byte has indices for 8 / bits steps, the first in its low bits */
    MSENSE_FROM_LONG_TABLE,  /* a byte is an index */
    MSENSE_FROM_HASH,        /* no codes: see msense_hash_step */
    MSENSE_FROM_SIGNS        /* a 32-bit word has a set bit for each positive weight of 32 steps */
} msense_decoder;

/* A short table repeats until it is this long, so bits above an index need not be cleared. */
enum { MSENSE_SHORT_TABLE = 16, MSENSE_LONG_TABLE = 256 };

/* Offsets are below this, so a step's inputs fit in a few registers. */
enum { MSENSE_REACH = 128 };

typedef struct msense_packed {
    size_t depth;
    size_t columns;
    msense_decoder decoder;
    unsigned bits;          /* of a code */
    size_t steps;           /* in each panel */
    size_t lines;           /* of codes in each panel */
    const void *codes;      /* followed by one line of padding */
    const uint8_t *gaps;    /* panels x steps, or NULL for a full matrix */
    const uint8_t *offsets; /* panels x steps x 16, or NULL unless scattered */
    const float *table;
    size_t table_size;
    const float *scales; /* that multiply each column, or NULL */
} msense_packed;

/* The element of the codes that has that step of that column. */
static inline size_t msense_code_index(const msense_packed *w, size_t step, size_t column) {
    const size_t first = column - column % MSENSE_PANEL;
    const size_t line = w->decoder == MSENSE_FROM_SIGNS         ? step / 32
                        : w->decoder == MSENSE_FROM_SHORT_TABLE ? step * w->bits / 8
                                                                : step;
    return first * w->lines + line * msense_min(MSENSE_PANEL, w->columns - first) + column - first;
}

/* Where a step of a hashed matrix finds its weights: in 16 neighbours of the table, so that it
 * takes one load and no gather. */
typedef struct msense_hashed {
    size_t first;
    uint32_t sign; /* the bit to flip in each */
} msense_hashed;

static inline msense_hashed msense_hash_step(size_t number, size_t table_size) {
    uint32_t hash = ((uint32_t)number + 1) * 0x9e3779b9U;
    hash = (hash ^ hash >> 15) * 0x85ebca6bU;
    return (msense_hashed){(size_t)((uint64_t)hash * (table_size - MSENSE_PANEL + 1) >> 32),
                           hash << 19 & 0x80000000U};
}

/* out = rows x weights + bias. As with a plain product, the number of rows changes no result. */
typedef struct msense_packed_product {
    msense_matrix rows;
    const float *bias; /* or NULL */
    bool rectify;
    float *out;
    void *scratch;
} msense_packed_product;

/* Where vectors are wide, many rows share this many vectors of decoded weights. */
enum { MSENSE_DECODED_VECTORS = 512 };

static inline bool msense_decodes_ahead(const msense_packed *weights, size_t lanes) {
    return lanes >= 8 && !weights->gaps;
}

/* In vectors. */
static inline uint64_t msense_packed_scratch(const msense_packed *weights, size_t lanes) {
    if (weights->decoder == MSENSE_FROM_SIGNS)
        return weights->lines / lanes + 1;
    if (msense_decodes_ahead(weights, lanes))
        return MSENSE_DECODED_VECTORS;
    return weights->offsets && lanes > 1
               ? (uint64_t)weights->depth + weights->columns + MSENSE_REACH / lanes
               : 0;
}

#endif
