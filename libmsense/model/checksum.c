#include "model/format.h"

uint32_t msense_checksum(const void *file, size_t size) {
    /* A run is the most bytes that the sums can take in without overflowing. */
    enum { MODULUS = 65521, RUN = 5552 };
    const uint8_t *bytes = file;
    uint32_t sum = 1;
    uint32_t sum_of_sums = 0;
    for (size_t i = (MSENSE_CHECKSUM_WORD + 1) * sizeof(uint32_t); i < size;) {
        for (const size_t end = msense_min(i + RUN, size); i < end; i++)
            sum_of_sums += sum += bytes[i];
        sum %= MODULUS;
        sum_of_sums %= MODULUS;
    }
    return sum_of_sums << 16 | sum;
}
