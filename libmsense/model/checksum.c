#include "model/format.h"

uint32_t msense_adler(uint32_t so_far, const void *data, size_t size) {
    /* A run is the most bytes that the sums can take in without overflowing. */
    enum { MODULUS = 65521, RUN = 5552 };
    const uint8_t *bytes = data;
    uint32_t sum = so_far & 0xffff;
    uint32_t sum_of_sums = so_far >> 16;
    for (size_t i = 0; i < size;) {
        for (const size_t end = msense_min(i + RUN, size); i < end; i++)
            sum_of_sums += sum += bytes[i];
        sum %= MODULUS;
        sum_of_sums %= MODULUS;
    }
    return sum_of_sums << 16 | sum;
}

uint32_t msense_checksum(const void *file, size_t size) {
    const size_t skipped = (MSENSE_CHECKSUM_WORD + 1) * sizeof(uint32_t);
    return msense_adler(1, (const uint8_t *)file + skipped, size - skipped);
}
