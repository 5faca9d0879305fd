/* Picking the tail of a row of distances, and fitting a Weibull distribution to it. */
#pragma once
#include "kernels/body/math.h"
#include "kernels/body/neighbours.h"

typedef struct value_range {
    float low;
    float high;
} value_range;

static value_range range_of(const float *values, size_t count) {
    vf low = vsplat(INFINITY);
    vf high = -low;
    for (size_t i = 0; i < count; i += LANES) {
        const vf x = vload_or(values + i, count - i, values[0]);
        low = vmin(low, x);
        high = vmax(high, x);
    }
    return (value_range){vleast(low), -vleast(-high)};
}

static size_t count_up_to(const float *values, size_t count, float limit) {
    size_t above = 0;
    for (size_t i = 0; i < count; i += LANES)
        above += (size_t)__builtin_popcount(
            vgreater_bits(vload_or(values + i, count - i, limit), vsplat(limit)));
    return count - above;
}

/* By bisection: a dozen counting passes in vectors beat a selection that branches on each value. */
static float bound_least(const float *values, size_t count, size_t wanted) {
    value_range range = range_of(values, count);
    if (count_up_to(values, count, range.low) >= wanted)
        return range.low;
    for (size_t within = count; within > wanted;) {
        const float middle = range.low / 2 + range.high / 2;
        if (!(range.low < middle && middle < range.high))
            break;
        const size_t found = count_up_to(values, count, middle);
        *(found < wanted ? &range.low : &range.high) = middle;
        within = found < wanted ? within : found;
    }
    return range.high;
}

/* The mean and variance of logarithms l under the weights e^(shape x l), and the mean weight. */
typedef struct tilted {
    float weight;
    float mean;
    float variance;
} tilted;

static tilted tilt(const float *logs, size_t count, float shape) {
    vf sums[3] = {0};
    for (size_t i = 0; i < count; i += LANES) {
        const vf l = vload_up_to(logs + i, count - i);
        const vf weight =
            vselect(vindices() < (float)(count - i), flushed(vexp(l * shape, MAY_FUSE)), vsplat(0));
        sums[0] += weight;
        sums[1] = vfma(weight, l, sums[1]);
        sums[2] = vfma(weight * l, l, sums[2]);
    }
    const float total = vsum(sums[0]);
    const float mean = vsum(sums[1]) / total;
    return (tilted){total / (float)count, mean, vsum(sums[2]) / total - mean * mean};
}

/* Newton's method on: tilted mean - plain mean = 1 / shape. Values are divided by the largest, so
 * that no power of them overflows. */
static msense_weibull fit_weibull(float *values, size_t count) {
    const float largest = range_of(values, count).high;
    if (!(largest > MSENSE_LEAST_SQUARE))
        return (msense_weibull){MSENSE_MAX_SHAPE, MSENSE_LEAST_SQUARE};
    for (size_t i = 0; i < count; i += LANES) {
        const vf ratios = vload_up_to(values + i, count - i) / largest;
        vstore_up_to(values + i, vlog(vmax(vsplat(1e-9F), ratios)), count - i);
    }
    const tilted plain = tilt(values, count, 0);
    if (-plain.mean * MSENSE_MAX_SHAPE <= 1 || plain.variance <= 0)
        return (msense_weibull){MSENSE_MAX_SHAPE, largest};

    /* A Weibull's logarithms have a deviation of pi / sqrt(6) over its shape. */
    float shape = 1.2825F / __builtin_sqrtf(plain.variance);
    float log_weight = 0;
    for (size_t steps = 0; steps < 100; steps++) {
        const tilted now = tilt(values, count, shape);
        const float step =
            (plain.mean + 1 / shape - now.mean) / (now.variance + 1 / (shape * shape));
        const float taken = step < -shape / 2 ? -shape / 2 : step < shape ? step : shape;
        log_weight = vlane(vlog(vsplat(now.weight)), 0) + taken * now.mean;
        shape += taken;
        if (taken * taken < 1e-6F * shape * shape) /* which leaves an error of about its square */
            break;
    }
    const float scale = largest * vlane(vexp(vsplat(log_weight / shape), MAY_FUSE), 0);
    return (msense_weibull){shape < MSENSE_MAX_SHAPE ? shape : MSENSE_MAX_SHAPE,
                            scale > MSENSE_LEAST_SQUARE ? scale : MSENSE_LEAST_SQUARE};
}

static void raise_to(float *bases, const float *exponents, size_t count) {
    for (size_t i = 0; i < count; i += LANES) {
        const size_t left = count - i;
        const vf logs =
            vlog(vmin(vsplat(1e37F), vmax(vsplat(1e-37F), vload_up_to(bases + i, left))));
        vstore_up_to(bases + i, vexp(logs * vload_up_to(exponents + i, left), MAY_FUSE), left);
    }
}
