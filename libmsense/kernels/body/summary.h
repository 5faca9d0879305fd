/* Statistics of windows, one signal per lane. */
#pragma once
#include "kernels/body/lanes.h"
#include "kernels/body/sort.h"

typedef enum term {
    VALUE,
    SQUARE,
    CUBE,
    FOURTH_POWER,
    MAGNITUDE,
    LAGGED_PRODUCT,
    TIMES_TIME,
    SIGN_CHANGE,
    STEP_MAGNITUDE,
    STEP_SQUARE,
    BEND_SQUARE
} term;

/* `centre` is taken off the values, the steps or the bends (second differences). */
INLINE vf term_at(term kind, const vf *x, size_t n, vf centre, size_t lag) {
    const vf value = x[n] - centre;
    switch (kind) {
    case SQUARE:
        return value * value;
    case CUBE:
        return value * value * value;
    case FOURTH_POWER:
        return (value * value) * (value * value);
    case MAGNITUDE:
        return vabs(value);
    case LAGGED_PRODUCT:
        return value * (x[n + lag] - centre);
    case TIMES_TIME:
        return value * ((float)n - (float)lag / 2);
    case SIGN_CHANGE:
        return vselect((x[n] < centre) ^ (x[n + 1] < centre), vsplat(1), vsplat(0));
    case STEP_MAGNITUDE:
        return vabs(x[n + 1] - x[n]);
    case STEP_SQUARE:
        return (x[n + 1] - x[n] - centre) * (x[n + 1] - x[n] - centre);
    case BEND_SQUARE: {
        const vf bend = (x[n + 2] - x[n + 1]) - (x[n + 1] - x[n]) - centre;
        return bend * bend;
    }
    default:
        return value;
    }
}

/* Of the terms whose samples all lie within `length`. Summing in blocks keeps long windows
 * accurate, and two sums at a time hide the latency of an add. */
INLINE vf mean_term(term kind, const vf *x, size_t length, size_t reach, vf centre) {
    enum { BLOCK = 64 };
    const size_t count = length > reach ? length - reach : 0;
    const size_t lag = kind == TIMES_TIME ? length - 1 : reach;
    vf total = vsplat(0);
    vf lost = vsplat(0);
    for (size_t start = 0; start < count; start += BLOCK) {
        const size_t end = msense_min(start + BLOCK, count);
        vf even = lost;
        vf odd = (end - start) % 2 == 1 ? term_at(kind, x, end - 1, centre, lag) : vsplat(0);
        for (size_t n = start; n + 1 < end; n += 2) {
            even += term_at(kind, x, n, centre, lag);
            odd += term_at(kind, x, n + 1, centre, lag);
        }
        const vf grown = total + (even + odd);
        lost = (even + odd) - (grown - total);
        total = grown;
    }
    return total / (float)msense_max(count, 1);
}

typedef struct window {
    vf *x;
    size_t length;
    vf mean;
    vf variance;
} window;

static vf step_variance(const window *w) {
    const vf mean = (w->x[w->length - 1] - w->x[0]) / (float)msense_max(w->length - 1, 1);
    return mean_term(STEP_SQUARE, w->x, w->length, 1, mean);
}

static vf complexity(const window *w) {
    if (w->length < 3)
        return vsplat(0);
    const vf *last = w->x + w->length - 1;
    const vf mean = ((last[0] - last[-1]) - (w->x[1] - w->x[0])) / (float)(w->length - 2);
    const vf bends = mean_term(BEND_SQUARE, w->x, w->length, 2, mean);
    return vratio(vsqrt(bends) * vsqrt(w->variance), step_variance(w));
}

/* A constant signal has 0 for whatever would divide by its variance. */
static vf unsorted_statistic(uint32_t statistic, const window *w) {
    const float length = (float)w->length;
    switch (statistic) {
    case MSENSE_MEAN:
        return w->mean;
    case MSENSE_STD:
        return vsqrt(w->variance);
    case MSENSE_VARIANCE:
        return w->variance;
    case MSENSE_RMS:
        return vsqrt(w->variance + w->mean * w->mean);
    case MSENSE_SKEWNESS:
        return vratio(mean_term(CUBE, w->x, w->length, 0, w->mean),
                      w->variance * vsqrt(w->variance));
    case MSENSE_KURTOSIS: {
        const vf square = w->variance * w->variance;
        return vratio(mean_term(FOURTH_POWER, w->x, w->length, 0, w->mean) - 3 * square, square);
    }
    case MSENSE_MEAN_DEVIATION:
        return mean_term(MAGNITUDE, w->x, w->length, 0, w->mean);
    case MSENSE_MEAN_STEP:
        return mean_term(STEP_MAGNITUDE, w->x, w->length, 1, w->mean);
    case MSENSE_CROSSINGS:
        return mean_term(SIGN_CHANGE, w->x, w->length, 1, w->mean);
    case MSENSE_SLOPE:
        return vratio(mean_term(TIMES_TIME, w->x, w->length, 0, w->mean),
                      vsplat((length * length - 1) / 12));
    case MSENSE_MOBILITY:
        return vsqrt(vratio(step_variance(w), w->variance));
    default:
        return complexity(w);
    }
}

static vf sorted_statistic(uint32_t statistic, const window *w, const sorted_runs *sorted) {
    const size_t quarters = statistic == MSENSE_MIN              ? 0
                            : statistic == MSENSE_LOWER_QUARTILE ? 1
                            : statistic == MSENSE_MEDIAN         ? 2
                            : statistic == MSENSE_UPPER_QUARTILE ? 3
                                                                 : 4;
    const size_t position = (w->length - 1) * quarters;
    vf value;
    vf next;
    at_rank(*sorted, position / 4, &value, &next);
    if (position % 4 != 0)
        value += (next - value) * ((float)(position % 4) / 4);
    /* Adding this makes -0 into 0, and brings a NaN through to the output. */
    return value + (w->mean * 0 + 0);
}

static void summary(const msense_wanted *wanted, msense_runs runs, float *out, void *scratch) {
    const uint32_t need_sorting =
        wanted->statistics &
        (MSENSE_MEDIAN | MSENSE_MIN | MSENSE_MAX | MSENSE_LOWER_QUARTILE | MSENSE_UPPER_QUARTILE);
    const size_t count = (size_t)msense_wanted_count(wanted);
    vf *results = scratch;
    window w = {.x = results + count, .length = runs.length};
    for (size_t first = 0; first < runs.count * runs.channels; first += LANES) {
        gather_signals(runs, first, w.x);
        w.mean = w.x[w.length / 2] + mean_term(VALUE, w.x, w.length, 0, w.x[w.length / 2]);
        if (wanted->statistics != MSENSE_MEAN || wanted->lag_count > 0)
            w.variance = mean_term(SQUARE, w.x, w.length, 0, w.mean);
        vf *result = results;
        for (uint32_t rest = wanted->statistics; rest != 0; rest &= rest - 1, result++)
            if (!(rest & -rest & need_sorting))
                *result = unsorted_statistic(rest & -rest, &w);
        for (size_t i = 0; i < wanted->lag_count; i++) {
            const size_t lag = msense_min(wanted->lags[i], w.length);
            *result++ = vratio(mean_term(LAGGED_PRODUCT, w.x, w.length, lag, w.mean), w.variance) *
                        ((float)(w.length - lag) / (float)w.length);
        }

        const sorted_runs sorted = need_sorting ? sort_for_ranks(w.x, w.length) : (sorted_runs){0};
        result = results;
        for (uint32_t rest = wanted->statistics; rest != 0; rest &= rest - 1, result++)
            if (rest & -rest & need_sorting)
                *result = sorted_statistic(rest & -rest, &w, &sorted);
        scatter_signals(runs, first, results, count, out);
    }
}
