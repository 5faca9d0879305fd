/* The steps of linear algebra in double precision. These never fuse, so they are exact. */
#pragma once
#include "kernels/body/vector.h"

#if LANES <= 2
typedef double vd;
#else
typedef double vd __attribute__((vector_size(sizeof(vf)), aligned(8), may_alias));
#endif
enum { DOUBLES = (LANES + 1) / 2 };

/* Over `vectors` at a time, for as long as they fit. Returns the column after them. */
INLINE size_t add_columns(double *to, const double *factors, msense_doubles rows, size_t column,
                          size_t vectors) {
    for (; column + vectors * DOUBLES <= rows.width; column += vectors * DOUBLES) {
        vd sums[4];
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[v] = ((vd *)(to + column))[v];
        for (size_t row = 0; row < rows.count; row++) {
            UNROLL
            for (size_t v = 0; v < vectors; v++)
                sums[v] += ((const vd *)(rows.data + row * rows.stride + column))[v] * factors[row];
        }
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            ((vd *)(to + column))[v] = sums[v];
    }
    return column;
}

static void add_multiples(double *to, const double *factors, msense_doubles rows) {
    size_t column = add_columns(to, factors, rows, add_columns(to, factors, rows, 0, 4), 1);
    for (; column < rows.width; column++) {
        double sum = to[column];
        for (size_t row = 0; row < rows.count; row++)
            sum += rows.data[row * rows.stride + column] * factors[row];
        to[column] = sum;
    }
}

static void rotate(double cosine, double sine, double *restrict first, double *restrict second,
                   size_t count) {
    for (size_t i = 0; i < count; i++) {
        const double x = first[i];
        first[i] = cosine * x - sine * second[i];
        second[i] = cosine * second[i] + sine * x;
    }
}
