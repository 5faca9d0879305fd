/* Pearson's correlation between all channels of a window. The lanes hold the channels of one run
 * or, `by_runs`, one channel of many runs. Each pair's sum has the same order both ways.
 *
 * Each block of rows is centred on its own mean, which takes one pass and never cancels. One more
 * row makes up for the differences between the means (Chan, Golub and LeVeque, 1979). */
#pragma once
#include "kernels/body/lanes.h"

enum { CORRELATED_VECTORS = LANES <= 2 || REGISTERS < 16 ? 1 : REGISTERS < 32 ? 2 : 3 };

/* Rows of `stride` vectors. */
typedef struct comoments {
    size_t channels;
    size_t stride;
    vf *origins; /* the first row, which is taken off all, so that a constant is exactly 0 */
    vf *means;   /* of the blocks so far */
    vf *gains;
    vf *sums; /* of each channel's products with itself and the later ones */
    vf *block;
} comoments;

static comoments comoments_in(vf *room, size_t channels, size_t stride) {
    const size_t sum_count = (size_t)msense_round_up(channels, MSENSE_CORRELATED_CHANNELS) * stride;
    vf *sums = room + 3 * stride;
    memset(sums, 0, sum_count * sizeof *sums);
    return (comoments){channels, stride,          room, room + stride, room + 2 * stride,
                       sums,     sums + sum_count};
}

/* The block follows `seen` rows. */
static void centre_block(const comoments *c, size_t rows, size_t seen) {
    const size_t stride = c->stride;
    const float per_row = 1 / (float)rows;
    const float share = (float)rows / (float)(seen + rows);
    const float weight = __builtin_sqrtf(share * (float)seen);
    for (size_t vector = 0; vector < stride; vector++) {
        vf *x = c->block + vector;
        const vf origin = seen == 0 ? x[0] : c->origins[vector];
        vf even = vsplat(0);
        vf odd = vsplat(0);
        if (rows % 2 == 1)
            even = x[(rows - 1) * stride] - origin;
        for (size_t row = 0; row + 1 < rows; row += 2) {
            even += x[row * stride] - origin;
            odd += x[(row + 1) * stride] - origin;
        }
        const vf mean = (even + odd) * per_row;
        for (size_t row = 0; row < rows; row++)
            x[row * stride] = x[row * stride] - origin - mean;
        const vf before = seen == 0 ? mean : c->means[vector];
        x[rows * stride] = (mean - before) * weight;
        c->means[vector] = before + (mean - before) * share;
        c->origins[vector] = origin;
    }
}

/* Of a few channels from `first` on, with `count` vectors. */
INLINE void add_products(const comoments *c, size_t rows, size_t first, size_t vector, size_t count,
                         bool by_runs) {
    const size_t stride = c->stride;
    vf sums[MSENSE_CORRELATED_CHANNELS][CORRELATED_VECTORS] = {0};
    for (const vf *x = c->block; x < c->block + rows * stride; x += stride) {
        UNROLL
        for (size_t i = 0; i < MSENSE_CORRELATED_CHANNELS; i++) {
            const vf own = by_runs ? x[first + i] : vsplat(((const float *)x)[first + i]);
            UNROLL
            for (size_t v = 0; v < count; v++)
                sums[i][v] += own * x[vector + v];
        }
    }
    vf *totals = c->sums + first * stride + vector;
    UNROLL
    for (size_t i = 0; i < MSENSE_CORRELATED_CHANNELS * count; i++)
        totals[i / count * stride + i % count] += sums[i / count][i % count];
}

INLINE void add_block(const comoments *c, size_t rows, size_t seen, bool by_runs) {
    centre_block(c, rows, seen);
    for (size_t first = 0; first < c->channels; first += MSENSE_CORRELATED_CHANNELS) {
        size_t vector = by_runs ? first : first / LANES;
        for (; vector + CORRELATED_VECTORS <= c->stride; vector += CORRELATED_VECTORS)
            add_products(c, rows + 1, first, vector, CORRELATED_VECTORS, by_runs);
        if (CORRELATED_VECTORS > 2 && vector + 2 == c->stride)
            add_products(c, rows + 1, first, vector, msense_min(2, CORRELATED_VECTORS), by_runs);
        else if (CORRELATED_VECTORS > 1 && vector < c->stride)
            add_products(c, rows + 1, first, vector, 1, by_runs);
    }
}

/* From a sum of squares. A constant channel gets 0, and one that overflowed a NaN. */
INLINE vf unit_gain(vf squares) {
    return vratio(vsplat(1), vsqrt(squares)) + squares * 0;
}

static void correlate_many(msense_runs runs, size_t first_run, float *out, vf *scratch) {
    const size_t channels = runs.channels;
    const comoments c = comoments_in(scratch, channels, channels);
    for (size_t seen = 0; seen < runs.length; seen += MSENSE_CORRELATED_ROWS) {
        const size_t rows = msense_min(MSENSE_CORRELATED_ROWS, runs.length - seen);
        gather_spaced((msense_matrix){runs.data + seen * channels, runs.count, rows * channels},
                      runs.hop * channels, first_run, c.block, 1);
        add_block(&c, rows, seen, true);
    }
    for (size_t i = 0; i < channels; i++)
        c.gains[i] = unit_gain(c.sums[i * channels + i]);
    size_t pairs = 0;
    for (size_t i = 0; i < channels; i++)
        for (size_t j = i + 1; j < channels; j++)
            c.sums[pairs++] = c.sums[i * channels + j] * c.gains[j] * c.gains[i];
    scatter_columns(c.sums, pairs, out, runs.count - first_run);
}

static void correlate_one(msense_matrix run, float *out, vf *scratch) {
    const size_t channels = run.width;
    const comoments c = comoments_in(scratch, channels, (channels + LANES - 1) / LANES);
    for (size_t seen = 0; seen < run.rows; seen += MSENSE_CORRELATED_ROWS) {
        const size_t rows = msense_min(MSENSE_CORRELATED_ROWS, run.rows - seen);
        vf *to = c.block;
        for (size_t row = seen; row < seen + rows; row++)
            for (size_t i = 0; i < channels; i += LANES)
                *to++ = vload_up_to(run.data + row * channels + i, channels - i);
        add_block(&c, rows, seen, false);
    }
    const float *sums = (const float *)c.sums;
    float *gains = (float *)c.gains;
    for (size_t i = 0; i < channels; i++)
        gains[i] = sums[i * c.stride * LANES + i];
    for (size_t vector = 0; vector < c.stride; vector++)
        c.gains[vector] = unit_gain(c.gains[vector]);
    for (size_t i = 0; i < channels; i++, sums += c.stride * LANES)
        for (size_t j = i + 1; j < channels; j++)
            *out++ = sums[j] * gains[j] * gains[i];
}

static void correlate(msense_runs runs, float *out, void *scratch) {
    const size_t channels = runs.channels;
    const size_t pairs = (size_t)msense_pair_count(channels);
    /* Spare lanes are worked on too, and denormals left in them would be slow. */
    memset(scratch, 0, (size_t)msense_correlate_scratch(channels, LANES) * sizeof(vf));
    size_t run = 0;
    for (; msense_correlates_by_runs(channels, LANES) && run + channels / 2 < runs.count;
         run += LANES)
        correlate_many(runs, run, out + run * pairs, scratch);
    for (; run < runs.count; run++)
        correlate_one((msense_matrix){runs.data + run * runs.hop * channels, runs.length, channels},
                      out + run * pairs, scratch);
}
