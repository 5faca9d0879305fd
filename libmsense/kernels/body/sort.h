/* Order statistics of each lane of an array of vectors, by sorting networks, which have no branch
 * on the data.
 *
 * Every comparison puts the smaller value first. So positions past the end can be thought of as
 * holding the largest value, which never moves, and one group of it at the end stands in for them
 * all. */
#pragma once
#include "kernels/body/vector.h"

/* The vectors that are sorted in registers. */
enum { SORT_LEVELS = LANES > 2 && REGISTERS >= 32 ? 4 : 3, SORT_GROUP = 1 << SORT_LEVELS };

/* Floats are sorted as whole numbers, which most processors compare faster. */
typedef vi keys __attribute__((may_alias));

#if LANES == 1
#define vmin_whole(a, b) ((a) < (b) ? (a) : (b))
#define vmax_whole(a, b) ((a) < (b) ? (b) : (a))
#elif !defined(vmin_whole)
#define vmin_whole(a, b) (((a) & ((a) < (b))) | ((b) & ~((a) < (b))))
#define vmax_whole(a, b) (((b) & ((a) < (b))) | ((a) & ~((a) < (b))))
#endif

/* From a float's bits to a number in the same order, and back. */
INLINE vi flip_negatives(vi bits) {
    return bits ^ (bits >> 31 & INT32_MAX);
}

INLINE void order_pair(vi *low, vi *high) {
    const vi least = vmin_whole(*low, *high);
    *high = vmax_whole(*low, *high);
    *low = least;
}

/* Turns a group of floats into sorted keys, by Batcher's odd-even network. That compares less than
 * the bitonic one, but less regularly. */
INLINE void sort_group(keys *x) {
    vi values[SORT_GROUP];
    UNROLL
    for (size_t i = 0; i < SORT_GROUP; i++)
        values[i] = flip_negatives(x[i]);
    UNROLL
    for (size_t level = 0; level < (size_t)SORT_LEVELS * SORT_LEVELS; level++) {
        const size_t run = (size_t)1 << level / SORT_LEVELS; /* the length that is sorted so far */
        const size_t distance = run >> level % SORT_LEVELS;
        UNROLL
        for (size_t i = 0; i < SORT_GROUP; i++)
            if (distance > 0 && (i ^ (i + distance)) < 2 * run &&
                (i & distance) == (distance == run ? 0 : distance))
                order_pair(&values[i], &values[i + distance]);
    }
    UNROLL
    for (size_t i = 0; i < SORT_GROUP; i++)
        x[i] = values[i];
}

/* Runs log2(count) levels of a bitonic merge in registers, on the keys at an offset from each of
 * the places. A merge's first level is `mirrored`: it compares positions from opposite ends. */
INLINE void merge_group(keys *const *places, size_t offset, size_t count, bool mirrored) {
    const size_t upper_offset = mirrored ? SORT_GROUP - 1 - offset : offset;
    vi values[SORT_GROUP];
    UNROLL
    for (size_t i = 0; i < count; i++)
        values[i] = places[i][i < count / 2 ? offset : upper_offset];
    UNROLL
    for (size_t level = 1; level <= SORT_LEVELS; level++) {
        const size_t distance = count >> level;
        UNROLL
        for (size_t i = 0; i < count; i++)
            if (distance > 0 && (i & distance) == 0)
                order_pair(&values[i],
                           &values[mirrored && level == 1 ? count - 1 - i : i + distance]);
    }
    UNROLL
    for (size_t i = 0; i < count; i++)
        places[i][i < count / 2 ? offset : upper_offset] = values[i];
}

/* Keys that fill whole groups. */
typedef struct sorting {
    keys *x;
    size_t count;
    keys *beyond; /* a group of the largest keys */
} sorting;

/* The same levels for all keys that are `stride` apart, which is a whole number of groups. */
INLINE void merge_strided(sorting s, size_t stride, size_t count, bool mirrored) {
    for (size_t start = 0; start + stride < s.count; start += count * stride)
        for (size_t lower = 0; lower < stride; lower += SORT_GROUP) {
            const size_t upper = mirrored ? stride - SORT_GROUP - lower : lower;
            keys *places[SORT_GROUP];
            UNROLL
            for (size_t i = 0; i < count; i++) {
                const size_t place = start + (i < count / 2 ? lower : upper) + i * stride;
                places[i] = place < s.count ? s.x + place : s.beyond;
            }
            NO_UNROLL
            for (size_t offset = 0; offset < SORT_GROUP; offset++)
                merge_group(places, offset, count, mirrored);
        }
}

/* Merges sorted runs two by two, into runs of 2^levels. */
static void merge_runs(sorting s, unsigned levels) {
    /* The first pass leaves a multiple of SORT_LEVELS levels. */
    size_t stride = (size_t)1 << (levels - 1) / SORT_LEVELS * SORT_LEVELS;
    if (levels % SORT_LEVELS == 1)
        merge_strided(s, stride, 2, true);
    else if (levels % SORT_LEVELS == 2)
        merge_strided(s, stride, 4, true);
    else if (SORT_LEVELS > 3 && levels % SORT_LEVELS == 3)
        merge_strided(s, stride, 8, true);
    else
        merge_strided(s, stride, SORT_GROUP, true);
    while ((stride /= SORT_GROUP) > 1)
        merge_strided(s, stride, SORT_GROUP, false);
    for (keys *x = s.x; x < s.x + s.count; x += SORT_GROUP) {
        keys *places[SORT_GROUP];
        UNROLL
        for (size_t i = 0; i < SORT_GROUP; i++)
            places[i] = x + i;
        merge_group(places, 0, SORT_GROUP, false);
    }
}

/* Turns floats into keys, in sorted runs of 2^levels. */
static void sort_runs(sorting s, unsigned levels) {
    enum { LEVELS_IN_CACHE = 8 };
    const size_t run = (size_t)1 << levels;
    for (size_t first = 0; first < s.count; first += run) {
        const sorting part = {s.x + first, msense_min(run, s.count - first), s.beyond};
        if (levels > LEVELS_IN_CACHE)
            sort_runs(part, levels - 1);
        for (size_t i = 0; levels <= LEVELS_IN_CACHE && i < part.count; i += SORT_GROUP)
            sort_group(part.x + i);
        for (unsigned level = levels > LEVELS_IN_CACHE ? levels : SORT_LEVELS + 1;
             level <= levels && (size_t)1 << (level - 1) < part.count; level++)
            merge_runs(part, level);
    }
}

/* Two sorted runs, one after the other. A few ranks are found in them for much less than a merge
 * costs. The second may be empty, and is followed by the largest key. */
typedef struct sorted_runs {
    const keys *x;
    size_t first_count;
    size_t count;
} sorted_runs;

/* Overwrites the values, and up to MSENSE_SORT_SLACK vectors after them. */
INLINE sorted_runs sort_for_ranks(vf *values, size_t count) {
    keys *x = (keys *)values;
    const size_t padded = (count + SORT_GROUP - 1) / SORT_GROUP * SORT_GROUP;
    for (size_t i = count; i < padded + SORT_GROUP; i++)
        x[i] = (vi){0} + INT32_MAX;
    unsigned levels = SORT_LEVELS;
    while ((size_t)2 << levels < count)
        levels++;
    sort_runs((sorting){x, padded, x + padded}, levels);
    return (sorted_runs){x, msense_min((size_t)1 << levels, count), count};
}

/* Writes the values of a rank, counted from 0, and of the next. Pairing the runs' first rank + 1
 * keys from opposite ends splits those ranks from the rest, as a merge's first level does. */
INLINE void at_rank(sorted_runs runs, size_t rank, vf *value, vf *next) {
    const keys *first = runs.x;
    const keys *second = first + runs.first_count;
    const size_t second_count = runs.count - runs.first_count;
    const size_t start = rank < second_count ? 0 : rank + 1 - second_count;
    const size_t end = msense_min(rank + 1, runs.first_count);

    /* The keys just outside the pairs have no partner. */
    vi below = (vi){0} + INT32_MIN;
    vi above = second[rank + 1 - start];
    if (start > 0)
        below = first[start - 1];
    if (end <= rank)
        below = vmax_whole(below, second[rank - end]);
    if (end < runs.first_count)
        above = vmin_whole(above, first[end]);
    PRAGMA(GCC unroll 2)
    for (size_t i = start; i < end; i++) {
        vi low = first[i];
        vi high = second[rank - i];
        order_pair(&low, &high);
        below = vmax_whole(below, low);
        above = vmin_whole(above, high);
    }
    *value = vfrom_bits(flip_negatives(below));
    *next = vfrom_bits(flip_negatives(above));
}
