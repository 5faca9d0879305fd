/* Rounding to int8 on HVX, alone and at the end of one row's product. */
#include "kernels/isa/common.h"

#if defined(MSENSE_HVX)
#include "kernels/int8/hvx.h"

/* A float's 24 digits, at the top of a positive word. */
INLINE words digits_of(words x) {
    return (x & 0x7fffff) << 7 | 0x40000000;
}

/* The whole number nearest to the float product, which is rounded to 24 digits first. A denormal
 * counts as 0, and whatever is beyond 2^15 stays beyond it. */
INLINE words rounded_product(words x, words multiplier) {
    const words a = digits_of(x);
    const words b = digits_of(multiplier);
    const word_pairs exact = HVX(vmpyowh_64_acc)(HVX(vmpyewuh_64)(a, b), a, b);
    words product = HVX(hi)(exact) | ((HVX(lo)(exact) != 0) & 1);
    const words is_short = product < 1 << 29;
    product += product & is_short;
    const unsigned_words digits = shift_rounding((unsigned_words)product, (unsigned_words){0} + 6);

    const words exponent = x >> 23 & 0xff;
    const words other_exponent = multiplier >> 23 & 0xff;
    const words point = 276 - is_short - exponent - other_exponent;
    const words bits = HVX(vminw)(HVX(vmaxw)(point, (words){0} + 8), (words){0} + 26);
    const words size = (words)shift_rounding(digits, (unsigned_words)bits) &
                       (HVX(vminw)(exponent, other_exponent) != 0);
    const words sign = (x ^ multiplier) >> 31;
    return (size ^ sign) - sign;
}

typedef struct limits {
    words multiplier; /* of all columns, unless they have their own */
    words low;
    words high;
    words zero;
} limits;

INLINE limits limits_of(const msense_rounding *r) {
    return (limits){HVX(lvsplatw)((int32_t)(msense_setting){.real = r->multiplier}.count),
                    HVX(lvsplatw)((int32_t)r->low), HVX(lvsplatw)((int32_t)r->high),
                    HVX(lvsplatw)(r->zero)};
}

/* The columns of vector `v`, where `vectors` hold `count` of them. */
INLINE size_t columns_in(size_t v, size_t vectors, size_t count) {
    return v + 1 < vectors ? 32 : count - 32 * v;
}

/* Up to four vectors of floats at once, which fill each other's idle slots and share a store. */
INLINE void store_rounded(const limits *l, const words *floats, const float *multipliers,
                          size_t first, size_t vectors, size_t count, uint8_t *out) {
    words parts[4] = {0};
    UNROLL
    for (size_t v = 0; v < vectors; v++) {
        const words multiplier = multipliers ? load_bytes(multipliers + first + 32 * v,
                                                          4 * columns_in(v, vectors, count))
                                             : l->multiplier;
        parts[v] = HVX(vminw)(HVX(vmaxw)(rounded_product(floats[v], multiplier), l->low), l->high) +
                   l->zero;
    }
    store_bytes(out + first,
                HVX(vpackeb)(HVX(vpackeh)(parts[3], parts[2]), HVX(vpackeh)(parts[1], parts[0])),
                count);
}

INLINE void quantize_vectors(const limits *l, const float *values, const float *multipliers,
                             size_t first, size_t vectors, size_t count, uint8_t *out) {
    words floats[4];
    UNROLL
    for (size_t v = 0; v < vectors; v++)
        floats[v] = load_bytes(values + first + 32 * v, 4 * columns_in(v, vectors, count));
    store_rounded(l, floats, multipliers, first, vectors, count, out);
}

INLINE void quantize_rows(const limits *l, msense_matrix rows, const float *multipliers,
                          uint8_t *out, size_t out_stride) {
    for (size_t row = 0; row < rows.rows; row++, rows.data += rows.width, out += out_stride) {
        size_t first = 0;
        for (; first + 128 <= rows.width; first += 128)
            quantize_vectors(l, rows.data, multipliers, first, 4, 128, out);
        for (; first + 32 < rows.width; first += 64)
            quantize_vectors(l, rows.data, multipliers, first, 2,
                             msense_min(64, rows.width - first), out);
        if (first < rows.width)
            quantize_vectors(l, rows.data, multipliers, first, 1, rows.width - first, out);
    }
}

void msense_quantize_hvx(const msense_rounding *r, msense_matrix rows, uint8_t *out,
                         size_t out_stride) {
    const limits l = limits_of(r);
    if (r->multipliers)
        quantize_rows(&l, rows, r->multipliers, out, out_stride);
    else
        quantize_rows(&l, rows, NULL, out, out_stride);
}

/* `vectors` panels of one row's product. Several are whole and aligned. */
INLINE void multiply_panels(const msense_int8_product *p, const msense_rounding *r, size_t first,
                            size_t vectors, size_t count, uint8_t *out) {
    const int8_t *panels[4];
    words sums[4];
    UNROLL
    for (size_t v = 0; v < vectors; v++) {
        panels[v] = p->weights + 4 * (first + 32 * v) * p->quads;
        sums[v] = first_sums(p, first + 32 * v, columns_in(v, vectors, count));
    }
    const int32_t *left = (const int32_t *)p->left;
    PRAGMA(GCC unroll 4)
    for (size_t quad = 0; quad < p->quads; quad++) {
        UNROLL
        for (size_t v = 0; v < vectors; v++)
            sums[v] = HVX(vrmpybusv_acc)(sums[v], HVX(lvsplatw)(left[quad]),
                                         vectors > 1 ? load_aligned_weights(panels[v] + 128 * quad)
                                                     : load_weights(panels[v] + 4 * count * quad));
    }
    UNROLL
    for (size_t v = 0; v < vectors; v++)
        sums[v] = to_floats(sums[v]);
    const limits l = limits_of(r);
    __builtin_assume(r->multipliers);
    store_rounded(&l, sums, r->multipliers, first, vectors, count, out);
}

/* Each out of line, or the constants of all would be made first and kept on the stack. */
static __attribute__((noinline)) void
four_panels(const msense_int8_product *p, const msense_rounding *r, size_t first, uint8_t *out) {
    multiply_panels(p, r, first, 4, 128, out);
}

static __attribute__((noinline)) void
one_panel(const msense_int8_product *p, const msense_rounding *r, size_t first, uint8_t *out) {
    multiply_panels(p, r, first, 1, msense_min(32, p->columns - first), out);
}

void msense_int8_row_hvx(const msense_int8_product *product, const msense_rounding *rounding,
                         uint8_t *out) {
    size_t first = 0;
    for (; first + 128 <= product->columns; first += 128)
        four_panels(product, rounding, first, out);
    for (; first < product->columns; first += 32)
        one_panel(product, rounding, first, out);
}
#endif
