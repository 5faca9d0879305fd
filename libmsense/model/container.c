/* Reading a container. Nothing in it is trusted. */
#include "model/container.h"

enum { HEADER_BYTES = 12 };

/* Reads past the end give zeros, and show in `used`. */
typedef struct bit_reader {
    const uint8_t *bytes;
    size_t size;
    uint64_t used; /* bits */
} bit_reader;

/* At least 57 bits. */
static inline uint64_t peek(const bit_reader *in) {
    uint64_t bits = 0;
    const uint64_t at = in->used / 8;
    if (at + sizeof bits <= in->size)
        __builtin_memcpy(&bits, in->bytes + at, sizeof bits);
    else if (at < in->size)
        memcpy(&bits, in->bytes + at, in->size - (size_t)at);
    return bits >> in->used % 8;
}

static uint32_t read_bits(bit_reader *in, unsigned count) {
    const uint64_t bits = peek(in) & ((1ULL << count) - 1);
    in->used += count;
    return (uint32_t)bits;
}

bool msense_assign_codes(const uint8_t *lengths, uint16_t *codes) {
    uint32_t next = 0;
    for (unsigned length = 1; length <= MSENSE_LONGEST_CODE; length++, next *= 2)
        for (size_t i = 0; i < 256; i++) {
            if (lengths[i] != length)
                continue;
            codes[i] = 0;
            for (unsigned bit = 0; bit < length; bit++)
                codes[i] |= (uint16_t)((next >> bit & 1) << (length - 1 - bit));
            next++;
        }
    return next <= 2U << MSENSE_LONGEST_CODE;
}

static bool read_plane(bit_reader *from, uint8_t *out, size_t count, size_t stride) {
    enum { ENTRIES = 1 << MSENSE_LONGEST_CODE, CODES_PER_PEEK = 57 / MSENSE_LONGEST_CODE };
    bit_reader in = *from;
    uint8_t lengths[256];
    uint16_t codes[256];
    const bool coded = read_bits(&in, 1);
    for (size_t i = 0; i < 256; i++) {
        lengths[i] = (uint8_t)(!coded              ? 8
                               : read_bits(&in, 1) ? read_bits(&in, MSENSE_LENGTH_BITS)
                                                   : 0);
        if (lengths[i] > MSENSE_LONGEST_CODE)
            return false;
    }
    if (!msense_assign_codes(lengths, codes))
        return false;
    uint16_t entries[ENTRIES] = {0}; /* the symbol x 256 + its length, by the bits that come next */
    for (size_t i = 0; i < 256; i++)
        for (size_t at = lengths[i] > 0 ? codes[i] : ENTRIES; at < ENTRIES; at += 1U << lengths[i])
            entries[at] = (uint16_t)(i << 8 | lengths[i]);

    for (size_t i = 0; i < count;) {
        uint64_t bits = peek(&in);
        for (const size_t end = msense_min(count, i + CODES_PER_PEEK); i < end; i++) {
            const unsigned entry = entries[bits % ENTRIES];
            out[i * stride] = (uint8_t)(entry >> 8);
            bits >>= entry % 64;
            in.used += entry % 64;
        }
    }
    *from = in;
    return in.used <= 8 * (uint64_t)in.size;
}

static msense_status damaged(msense_error *error) {
    return MSENSE_FAIL(error, MSENSE_BAD_MODEL,
                       "the model is damaged: its Huffman codes are cut "
                       "short or make no sense");
}

bool msense_is_container(const void *bytes, size_t size) {
    return bytes && read_bits(&(bit_reader){bytes, size, 0}, 32) == MSENSE_CONTAINER_MAGIC;
}

msense_status msense_container_content(const void *bytes, size_t size, size_t *needed,
                                       msense_error *error) {
    if (!msense_is_container(bytes, size))
        return MSENSE_FAIL(error, MSENSE_BAD_MODEL, "these bytes are not an msense container");
    bit_reader in = {bytes, size, 32};
    const size_t version = read_bits(&in, 32);
    *needed = read_bits(&in, 32);
    if (size >= HEADER_BYTES && version != MSENSE_CONTAINER_VERSION)
        return MSENSE_FAIL(error, MSENSE_UNSUPPORTED,
                           "the container has version %zu, and this msense reads version %zu",
                           version, (size_t)MSENSE_CONTAINER_VERSION);
    return size >= HEADER_BYTES && *needed / 8 < size && *needed <= INT32_MAX ? MSENSE_OK
                                                                              : damaged(error);
}

msense_status msense_container_read(const void *bytes, size_t size, void *out, size_t out_size,
                                    msense_error *error) {
    size_t needed;
    MSENSE_TRY(msense_container_content(bytes, size, &needed, error));
    MSENSE_TRY(msense_check_memory("out", out, out_size, needed, error));
    bit_reader in = {bytes, size, 8ULL * HEADER_BYTES};
    for (size_t done = 0; done < needed;) {
        const size_t length = read_bits(&in, 32);
        const size_t planes = (size_t)1 << read_bits(&in, 2);
        if (length == 0 || length > needed - done || planes > MSENSE_MOST_PLANES)
            return damaged(error);
        for (size_t plane = 0; plane < planes; plane++)
            if (!read_plane(&in, (uint8_t *)out + done + msense_min(plane, length),
                            (length + planes - 1 - plane) / planes, planes))
                return damaged(error);
        done += length;
    }
    return (in.used + 7) / 8 == size ? MSENSE_OK : damaged(error);
}
