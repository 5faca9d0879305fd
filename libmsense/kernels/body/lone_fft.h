/* Real transforms of one signal, which fills the lanes by itself. The first divisions take
 * neighbouring points in neighbouring lanes, until there is a run for each lane to finish. Every
 * number goes through the operations of complex_fft.h and real_fft.h, so the bits are theirs. */
#pragma once
#include "kernels/body/real_fft.h"

#if LANES < 4
#define WHERE_WIDE(kernel) NULL
#else
#define WHERE_WIDE(kernel) kernel

#define LANE_LIST_4(f) f(0), f(1), f(2), f(3)
#define LANE_LIST_8(f) LANE_LIST_4(f), f(4), f(5), f(6), f(7)
#define LANE_LIST_16(f) LANE_LIST_8(f), f(8), f(9), f(10), f(11), f(12), f(13), f(14), f(15)
#define LANE_LIST_OF(count, f) LANE_LIST_##count(f)
#define LANE_LIST(count, f) LANE_LIST_OF(count, f)

/* Lane i of the result is lane f(i) of the two vectors side by side. */
#define SHUFFLED(a, b, f) __builtin_shufflevector(a, b, LANE_LIST(LANES, f))
#define EVEN(i) (2 * (i))
#define ODD(i) (2 * (i) + 1)
#define FIRST_PAIRS(i) ((i) / 2 + (i) % 2 * LANES)
#define LAST_PAIRS(i) (FIRST_PAIRS(i) + LANES / 2)
#define BACKWARDS(i) (LANES - 1 - (i))

/* A point for each lane, or those that are `left`. */
INLINE vc load_points(const msense_complex *from, size_t left) {
    const float *floats = (const float *)from;
    const vf first = vload_up_to(floats, 2 * left);
    const vf last = left > LANES / 2 ? vload_up_to(floats + LANES, 2 * left - LANES) : first;
    return (vc){SHUFFLED(first, last, EVEN), SHUFFLED(first, last, ODD)};
}

INLINE void store_points(msense_complex *to, vc points, size_t left) {
    float *floats = (float *)to;
    vstore_up_to(floats, SHUFFLED(points.re, points.im, FIRST_PAIRS), 2 * left);
    if (left > LANES / 2)
        vstore_up_to(floats + LANES, SHUFFLED(points.re, points.im, LAST_PAIRS), 2 * left - LANES);
}

INLINE vc reversed(vc a) {
    return (vc){SHUFFLED(a.re, a.re, BACKWARDS), SHUFFLED(a.im, a.im, BACKWARDS)};
}

/* As `divide`, from `runs` runs to radix x runs of `part` points, in the order of their first bins.
 * `twiddles` has a row of `part` for each output but the first. */
INLINE void divide_runs(size_t radix, const msense_complex *in, size_t runs, size_t part,
                        const msense_complex *twiddles, msense_complex *out) {
    for (size_t next = 0; next < part; next += LANES) {
        const size_t j = msense_min(next, part - LANES); /* the last vector may overlap */
        const vi is_first = vindices() + (float)j == 0;
        vc roots[4];
        UNROLL
        for (size_t k = 1; k < radix; k++)
            roots[k - 1] = load_points(twiddles + (k - 1) * part + j, LANES);
        for (size_t run = 0; run < runs; run++) {
            vc x[5];
            UNROLL
            for (size_t k = 0; k < radix; k++)
                x[k] = load_points(in + (run * radix + k) * part + j, LANES);
            butterfly(radix, x, 1, x, 1, false, NULL, 0);
            UNROLL
            for (size_t k = 0; k < radix; k++) {
                vc y = k > 0 ? complex_product(x[k], roots[k - 1]) : x[k];
                if (j == 0) /* a product with 1 could change the sign of a zero */
                    y = (vc){vselect(is_first, x[k].re, y.re), vselect(is_first, x[k].im, y.im)};
                store_points(out + (run + k * runs) * part + j, y, LANES);
            }
        }
    }
}

/* The scratch: two vectors for each point of a run, then two arrays of the points and one more. */
typedef struct lone_buffers {
    vc *run;
    vc *bins;
    msense_complex *points[2];
} lone_buffers;

INLINE lone_buffers lone_buffers_in(const msense_lone_plan *plan, void *scratch) {
    vc *vectors = scratch;
    msense_complex *points = (msense_complex *)(vectors + 2 * plan->part);
    const size_t room = (size_t)msense_round_up(plan->points + 1, LANES);
    return (lone_buffers){vectors, vectors + plan->part, {points, points + room}};
}

/* `in` must not be the first of the buffers' arrays. Returns the one that has the result. */
static msense_complex *transform_lone(const msense_lone_plan *plan, const msense_complex *in,
                                      const lone_buffers *buffers) {
    const msense_complex *twiddles = plan->twiddles;
    size_t runs = 1;
    size_t spare = 0;
    for (size_t size = plan->points; size > plan->part; spare = 1 - spare) {
        const size_t radix = msense_fft_radix(size);
        msense_complex *out = buffers->points[spare];
        size /= radix;
        if (radix == 4)
            divide_runs(4, in, runs, size, twiddles, out);
        else if (radix == 3)
            divide_runs(3, in, runs, size, twiddles, out);
        else
            divide_runs(5, in, runs, size, twiddles, out);
        twiddles += (radix - 1) * size;
        runs *= radix;
        in = out;
    }
    msense_complex *out = buffers->points[spare];
    const msense_matrix rows = {(const float *)in, runs, 2 * plan->part};
    for (size_t first = 0; first < runs; first += LANES) {
        gather_columns(rows, first, (vf *)buffers->run, 1);
        transform(buffers->run, 1, plan->part, buffers->bins, 1, twiddles);
        for (size_t k = 0; k < plan->part; k++)
            store_points(out + k * runs + first, buffers->bins[k], runs - first);
    }
    return out;
}

/* Separates each point and its mirror. The forward transform halves them, and the inverse takes
 * their conjugates first. */
INLINE void separate_all(const msense_lone_plan *plan, const msense_complex *in, bool inverse,
                         msense_complex *out) {
    const size_t count = plan->points / 2 + 1;
    for (size_t next = 0; next < count; next += LANES) {
        const size_t k = msense_min(next, count - LANES);
        const size_t mirror = plan->points - k - (LANES - 1);
        const vc low = load_points(in + k, LANES);
        const vc high = reversed(load_points(in + mirror, LANES));
        const vc splits = load_points(plan->splits + k, LANES);
        const bin_pair bins = inverse ? separate(conjugate(low), conjugate(high), splits)
                                      : separate(low, high, splits);
        store_points(out + k, inverse ? bins.low : scaled(bins.low, 0.5F), LANES);
        store_points(out + mirror, reversed(inverse ? bins.high : scaled(bins.high, 0.5F)), LANES);
    }
}

static void lone_rfft(const msense_lone_plan *plan, const float *signal, float *out,
                      void *scratch) {
    const lone_buffers buffers = lone_buffers_in(plan, scratch);
    msense_complex *spectrum = transform_lone(plan, (const msense_complex *)signal, &buffers);
    spectrum[plan->points] = spectrum[0];
    separate_all(plan, spectrum, false, (msense_complex *)out);
    out[1] = 0;
}

static void lone_irfft(const msense_lone_plan *plan, const float *spectrum, float *out,
                       void *scratch) {
    const lone_buffers buffers = lone_buffers_in(plan, scratch);
    msense_complex *bins = memcpy(buffers.points[0], spectrum, (plan->points + 1) * sizeof *bins);
    bins[0].im = bins[plan->points].im = 0;
    separate_all(plan, bins, true, buffers.points[1]);
    const msense_complex *points = transform_lone(plan, buffers.points[1], &buffers);
    const float share = 1 / (float)(2 * plan->points);
    for (size_t n = 0; n < plan->points; n += LANES) {
        const size_t left = plan->points - n;
        store_points((msense_complex *)out + n,
                     scaled(conjugate(load_points(points + n, left)), share), left);
    }
}

#endif
