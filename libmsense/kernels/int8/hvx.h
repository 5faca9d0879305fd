/* HVX vectors of 32 words. There is no floating point in them, so what the other processors do in
 * floats is done here on the floats' bits, with the same result. */
#pragma once

typedef int32_t words __attribute__((vector_size(128)));
typedef uint32_t unsigned_words __attribute__((vector_size(128)));
typedef int32_t word_pairs __attribute__((vector_size(256)));

#define HVX(name) __builtin_HEXAGON_V6_##name##_128B

INLINE words block_around(const uint8_t *place) {
    return *(const words *)((uintptr_t)place & -(uintptr_t)sizeof(words));
}

/* From 1 to 128 bytes at any address, touching no block of 128 that they do not lie in. */
INLINE words load_bytes(const void *from, size_t size) {
    const uint8_t *first = from;
    return HVX(valignb)(block_around(first + size - 1), block_around(first), (int)(uintptr_t)first);
}

/* The same for a store, which changes no other byte. */
INLINE void store_bytes(void *to, words bytes, size_t size) {
    const int start = (int)(uintptr_t)to;
    const words none = {0};
    const words mask = HVX(vandqrt)(HVX(pred_scalar2v2)((int)size), -1);
    const words turned = HVX(vlalignb)(bytes, bytes, start);
    HVX(vS32b_qpred_ai)(HVX(vandvrt)(HVX(vlalignb)(mask, none, start), -1), to, turned);
    if ((size_t)start % 128 + size > 128)
        HVX(vS32b_qpred_ai)(HVX(vandvrt)(HVX(vlalignb)(none, mask, start), -1), (uint8_t *)to + 128,
                            turned);
}

/* Four rows of 32 columns of weights. Those of a narrow panel or of a group may be unaligned. */
typedef words unaligned_words __attribute__((aligned(4), may_alias));

#define load_weights(from) (*(const unaligned_words *)(from))
#define load_aligned_weights(from) (*(const words *)__builtin_assume_aligned(from, 128))

INLINE words first_sums(const msense_int8_product *p, size_t column, size_t count) {
    return (words)((unsigned_words)load_bytes(p->bias + column, 4 * count) -
                   (unsigned_words)load_bytes(p->weight_sums + column, 4 * count) *
                       (uint32_t)p->zero);
}

/* x / 2^bits, with halves going to the even neighbour. */
INLINE unsigned_words shift_rounding(unsigned_words x, unsigned_words bits) {
    const unsigned_words under_half = (((unsigned_words){0} + 1) << (bits - 1)) - 1;
    return (x + under_half + (x >> bits & 1)) >> bits;
}

/* The bits of (float)x. */
INLINE words to_floats(words x) {
    const unsigned_words size = (unsigned_words)HVX(vabsw)(x);
    const unsigned_words zeros = (unsigned_words)HVX(vcl0w)((words)size);
    const unsigned_words normal = size << (zeros & 31);
    const unsigned_words halved = normal >> 1 | (normal & 1); /* leaves room to round */
    const unsigned_words digits = shift_rounding(halved, (unsigned_words){0} + 7);
    return ((words)(((157 - zeros) << 23) + digits) | (x & INT32_MIN)) & (x != 0);
}
