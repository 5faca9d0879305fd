/* For x86 without VNNI. The instruction that multiplies bytes saturates, so bytes are widened
 * first: the even ones and the odd ones, each into 16-bit lanes. The including file defines `sums`,
 * `shorts` of the same size, and add_pairs. */
#pragma once

#define INPUT_SHIFT 0

typedef uint16_t unsigned_shorts __attribute__((vector_size(sizeof(sums))));

typedef struct widened {
    shorts even;
    shorts odd;
} widened;

typedef widened inputs;
typedef widened weights;

INLINE weights load_weights(const int8_t *from) {
    shorts bytes;
    __builtin_memcpy(&bytes, from, sizeof bytes);
    return (weights){(shorts)((unsigned_shorts)bytes << 8) >> 8, bytes >> 8};
}

INLINE inputs spread(uint32_t four) {
    const unsigned_shorts bytes = (unsigned_shorts)((sums){0} + four);
    return (inputs){(shorts)(bytes & 0xff), (shorts)(bytes >> 8)};
}

INLINE sums dot(sums total, inputs x, weights w) {
    return total + add_pairs(x.even, w.even) + add_pairs(x.odd, w.odd);
}
