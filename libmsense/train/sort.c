#include "train/sort.h"

enum { MOST_BY_INSERTION = 20, MOST_DIGIT_BITS = 11 };

static unsigned bit_length(uint32_t number) {
    return 32 - (unsigned)__builtin_clz(number | 1);
}

static void insertion_sort(msense_keyed *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const msense_keyed item = items[i];
        size_t place = i;
        for (; place > 0 && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* A radix sort whose digits have about as many values as there are items. */
msense_keyed *msense_sort_keyed(msense_keyed *items, msense_keyed *spare, size_t count,
                                uint32_t least, uint32_t most) {
    if (count <= MOST_BY_INSERTION) {
        insertion_sort(items, count);
        return items;
    }
    const unsigned key_bits = bit_length(most - least);
    const unsigned widest = (unsigned)msense_min(bit_length((uint32_t)count) + 1, MOST_DIGIT_BITS);
    const unsigned passes = (key_bits + widest - 1) / widest;
    const unsigned digit_bits = (key_bits + passes - 1) / passes;
    const uint32_t mask = (1U << digit_bits) - 1;
    for (unsigned shift = 0; shift < key_bits; shift += digit_bits) {
        uint32_t places[1 << MOST_DIGIT_BITS];
        memset(places, 0, (mask + 1) * sizeof *places);
        for (size_t i = 0; i < count; i++)
            places[(items[i].key - least) >> shift & mask]++;
        for (uint32_t digit = 0, next = 0; digit <= mask; digit++) {
            const uint32_t size = places[digit];
            places[digit] = next;
            next += size;
        }
        for (size_t i = 0; i < count; i++)
            spare[places[(items[i].key - least) >> shift & mask]++] = items[i];
        msense_keyed *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}
