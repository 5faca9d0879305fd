/* Sorting rows by one number each. */
#ifndef MSENSE_TRAIN_SORT_H
#define MSENSE_TRAIN_SORT_H

#include "base/portable.h"

typedef struct msense_keyed {
    uint32_t key;
    uint32_t row;
} msense_keyed;

/* Sorts by key, stably, where the keys lie from `least` to `most`. `spare` is as large as `items`;
 * the result is in whichever of the two is returned. */
msense_keyed *msense_sort_keyed(msense_keyed *items, msense_keyed *spare, size_t count,
                                uint32_t least, uint32_t most);

/* A key that orders as the number does. */
static inline uint32_t msense_key_of(float number) {
    uint32_t bits;
    number += 0.F; /* -0 is 0 */
    memcpy(&bits, &number, sizeof bits);
    return bits >> 31 ? ~bits : bits | 0x80000000U;
}

#endif
