/* Kernels that take dot products along memory.
 *
 * Every target splits a dot product into the same 16 partial sums and adds those in the same
 * order, which keeps the bits equal at any vector width. */
#pragma once
#include "kernels/body/vector.h"

enum { PARTIAL_VECTORS = MSENSE_TAP_MULTIPLE / LANES };

/* Adds the upper half of `count` vectors to the lower half until one is left. */
INLINE vf fold(vf *sums, size_t count) {
    UNROLL
    for (size_t level = 1; level <= 4; level++) {
        const size_t half = count >> level;
        UNROLL
        for (size_t i = 0; i < half; i++)
            sums[i] += sums[i + half];
    }
    return sums[0];
}

INLINE vf partial_sums(const float *in, const float *taps, size_t length) {
    vf sums[PARTIAL_VECTORS] = {0};
    for (size_t tap = 0; tap < length; tap += MSENSE_TAP_MULTIPLE) {
        UNROLL
        for (size_t i = 0; i < PARTIAL_VECTORS; i++)
            sums[i] += vload(in + tap + i * LANES) * vload(taps + tap + i * LANES);
    }
    return fold(sums, PARTIAL_VECTORS);
}

/* Where an output's inputs start, and its row of taps. */
typedef struct cursor {
    size_t start;
    size_t phase;
} cursor;

INLINE cursor cursor_at(const msense_polyphase *filter, size_t phase, size_t output) {
    const uint64_t position = phase + (uint64_t)output * filter->down;
    return (cursor){(size_t)(position / filter->up), (size_t)(position % filter->up)};
}

INLINE cursor stepped(cursor at, cursor step, size_t up) {
    const bool carry = at.phase + step.phase >= up;
    return (cursor){at.start + step.start + carry, at.phase + step.phase - (carry ? up : 0)};
}

/* The folding goes on within the vectors, for LANES of them at once. */
INLINE vf fold_lanes(vf *sums) {
    vtranspose(sums);
    return fold(sums, LANES);
}

/* A tile is MSENSE_NEIGHBOURS outputs, and those of the same phases in later periods. Neighbours
 * share their inputs, as their taps are moved along between zeros. That turns the 16 partial sums
 * round, which folding them cannot tell. */
enum { PERIODS = REGISTERS >= 32 ? 4 : 2, TILE_OUTPUTS = PERIODS * MSENSE_NEIGHBOURS };

/* `taps` has `count` runs of 16 for each neighbour. */
INLINE void resample_tile(const vf *taps, size_t count, const float *in, size_t in_period,
                          float *results) {
    vf parts[TILE_OUTPUTS][PARTIAL_VECTORS];
    UNROLL
    for (size_t part = 0; part < PARTIAL_VECTORS; part++) {
        vf sums[TILE_OUTPUTS] = {0};
        for (size_t at = part; at < count * PARTIAL_VECTORS; at += PARTIAL_VECTORS) {
            UNROLL
            for (size_t i = 0; i < TILE_OUTPUTS; i++)
                sums[i] += vload(in + i / MSENSE_NEIGHBOURS * in_period + at * LANES) *
                           taps[i % MSENSE_NEIGHBOURS * count * PARTIAL_VECTORS + at];
        }
        UNROLL
        for (size_t i = 0; i < TILE_OUTPUTS; i++)
            parts[i][part] = sums[i];
    }
    UNROLL
    for (size_t first = 0; first + LANES <= TILE_OUTPUTS; first += LANES) {
        vf sums[LANES];
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            sums[i] = fold(parts[first + i], PARTIAL_VECTORS);
        vstore(results + first, fold_lanes(sums));
    }
}

/* Writes the taps of the neighbours from `at` on, and returns their length. */
INLINE size_t align_taps(const msense_polyphase *filter, cursor at, cursor step, float *taps) {
    cursor own[MSENSE_NEIGHBOURS] = {{0, at.phase}};
    for (size_t i = 1; i < MSENSE_NEIGHBOURS; i++)
        own[i] = stepped(own[i - 1], step, filter->up);
    const size_t length = (size_t)msense_round_up(filter->length + own[MSENSE_NEIGHBOURS - 1].start,
                                                  MSENSE_TAP_MULTIPLE);
    memset(taps, 0, MSENSE_NEIGHBOURS * length * sizeof *taps);
    for (size_t i = 0; i < MSENSE_NEIGHBOURS; i++)
        msense_copy(taps + i * length + own[i].start, filter->taps + own[i].phase * filter->length,
                    filter->length);
    return length;
}

/* Returns how many outputs it wrote: whole tiles, which read no further than the last output. */
static size_t resample_tiles(const msense_polyphase *filter, size_t phase, const float *in,
                             size_t count, float *out, void *scratch) {
    size_t period = filter->up;
    while (period % MSENSE_NEIGHBOURS != 0)
        period *= 2;
    const size_t spare = MSENSE_TAP_MULTIPLE * filter->up / filter->down + 1;
    const size_t rounds = count > spare ? (count - spare) / (PERIODS * period) : 0;
    if (rounds == 0)
        return 0;
    const size_t in_period = period / filter->up * filter->down;
    const cursor step = cursor_at(filter, 0, 1);
    for (size_t first = 0; first < period; first += MSENSE_NEIGHBOURS) {
        const cursor at = cursor_at(filter, phase, first);
        const size_t length = align_taps(filter, at, step, scratch);
        for (size_t n = 0; n < rounds * PERIODS; n += PERIODS) {
            float results[TILE_OUTPUTS];
            resample_tile(scratch, length / MSENSE_TAP_MULTIPLE, in + at.start + n * in_period,
                          in_period, results);
            UNROLL
            for (size_t i = 0; i < PERIODS; i++)
                __builtin_memcpy(out + first + (n + i) * period, results + i * MSENSE_NEIGHBOURS,
                                 MSENSE_NEIGHBOURS * sizeof *out);
        }
    }
    return rounds * PERIODS * period;
}

static void resample(const msense_polyphase *filter, size_t phase, const float *in, size_t count,
                     float *out, void *scratch) {
    size_t first = msense_resamples_in_tiles(LANES)
                       ? resample_tiles(filter, phase, in, count, out, scratch)
                       : 0;
    const msense_polyphase f = *filter; /* which no store can change */
    const cursor step = cursor_at(filter, 0, 1);
    for (cursor at = cursor_at(filter, phase, first); first < count; first += LANES) {
        vf sums[LANES] = {0};
        NO_UNROLL
        for (size_t i = 0; i < msense_min(LANES, count - first); i++) {
            sums[i] = partial_sums(in + at.start, f.taps + at.phase * f.length, f.length);
            at = stepped(at, step, f.up);
        }
        vstore_up_to(out + first, fold_lanes(sums), count - first);
    }
}

INLINE vf weighted_offsets(const float *row, size_t width, const float *weights, float origin) {
    vf sums[PARTIAL_VECTORS] = {0};
    size_t at = 0;
    for (; at + MSENSE_TAP_MULTIPLE <= width; at += MSENSE_TAP_MULTIPLE) {
        UNROLL
        for (size_t i = 0; i < PARTIAL_VECTORS; i++)
            sums[i] += (vload(row + at + i * LANES) - origin) * vload(weights + at + i * LANES);
    }
    UNROLL
    for (size_t i = 0; i < PARTIAL_VECTORS; i++, at += LANES)
        if (at < width)
            sums[i] += (vload_up_to(row + at, width - at) - origin) *
                       vload_up_to(weights + at, width - at);
    return fold(sums, PARTIAL_VECTORS);
}

/* Measuring from one of the channels keeps an offset that they share from costing digits. */
static void reference(msense_matrix rows, const float *weights, size_t origin, float *out) {
    const size_t width = rows.width;
    for (size_t first = 0; first < rows.rows; first += LANES) {
        const size_t count = msense_min(LANES, rows.rows - first);
        const float *row = rows.data + first * width;
        vf sums[LANES];
        for (size_t i = 0; i < LANES; i++)
            sums[i] = i < count ? weighted_offsets(row + i * width, width, weights,
                                                   row[i * width + origin])
                                : vsplat(0);
        const lanes means = {fold_lanes(sums)};
        for (size_t i = 0; i < count; i++, row += width, out += width) {
            const float level = row[origin];
            size_t at = 0;
            for (; at + LANES <= width; at += LANES)
                vstore(out + at, vload(row + at) - level - means.lane[i]);
            if (at < width)
                vstore_first(out + at, vload_first(row + at, width - at) - level - means.lane[i],
                             width - at);
        }
    }
}
