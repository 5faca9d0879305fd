/* SplitMix64 (Steele, Lea and Flood, 2014): one word of state, and the same on every target. */
#ifndef MSENSE_BASE_RANDOM_H
#define MSENSE_BASE_RANDOM_H

#include "base/portable.h"

typedef struct msense_random {
    uint64_t state;
} msense_random;

static inline uint64_t msense_random_next(msense_random *random) {
    uint64_t bits = random->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* A sequence of its own for each part of a job, so that the order of the parts does not matter. */
static inline msense_random msense_random_for(uint64_t seed, uint64_t part) {
    msense_random mixer = {seed};
    mixer.state = msense_random_next(&mixer) + part;
    return (msense_random){msense_random_next(&mixer)};
}

/* In [0, 1). */
static inline float msense_random_unit(msense_random *random) {
    return (float)(msense_random_next(random) >> 40) * 0x1p-24F;
}

/* In [0, limit), for a limit below 2^32. */
static inline size_t msense_random_below(msense_random *random, size_t limit) {
    return (size_t)((msense_random_next(random) >> 32) * limit >> 32);
}

/* Swaps a random one of items[position ... count - 1] into `position`, and returns it. */
static inline uint32_t msense_random_draw(msense_random *random, uint32_t *items, size_t position,
                                          size_t count) {
    const size_t other = position + msense_random_below(random, count - position);
    const uint32_t drawn = items[other];
    items[other] = items[position];
    return items[position] = drawn;
}

static inline void msense_shuffle(msense_random *random, uint32_t *items, size_t count) {
    for (size_t position = 0; position < count; position++)
        msense_random_draw(random, items, position, count);
}

#endif
