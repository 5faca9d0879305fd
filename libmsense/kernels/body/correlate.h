/* Pearson's correlation between all channels of a window. The channels of one or more windows lie
 * side by side, so a vector times itself moved along by d lanes serves all pairs that are d apart.
 */
#pragma once
#include "kernels/body/lanes.h"

/* Gives each lane a mean of 0 and a length of 1, or makes it all 0 if it is constant. */
INLINE void to_unit_length(vf *x, size_t length, size_t stride) {
    const size_t end = length * stride;
    const vf origin = x[0];
    vf sum = vsplat(0);
    for (size_t i = 0; i < end; i += stride)
        sum += x[i] -= origin;
    const vf mean = sum / (float)length;
    vf squares = vsplat(0);
    for (size_t i = 0; i < end; i += stride)
        squares += (x[i] - mean) * (x[i] - mean);
    const vf gain = vratio(vsplat(1), vsqrt(squares)) + squares * 0; /* an overflow becomes a NaN */
    for (size_t i = 0; i < end; i += stride)
        x[i] = (x[i] - mean) * gain;
}

/* The pairs whose first channel is in one vector of each row, and whose second is up to
 * MSENSE_DISTANCES further on than `nearest`. */
INLINE void correlate_at(msense_runs runs, const vf *unit, size_t stride, size_t vector,
                         size_t nearest, float *out) {
    vf sums[MSENSE_DISTANCES] = {0};
    for (const vf *x = unit + vector; x < unit + runs.length * stride; x += stride) {
        UNROLL
        for (size_t i = 0; i < MSENSE_DISTANCES; i++)
            sums[i] += *x * vload((const float *)x + nearest + i);
    }
    const size_t pairs = (size_t)msense_pair_count(runs.channels);
    const size_t first = vector * LANES;
    for (lane_group g = group_at(runs, first, 0); g.count > 0;
         g = group_at(runs, first, g.lane + g.count))
        for (size_t lane = g.lane, channel = g.channel; lane < g.lane + g.count; lane++, channel++)
            for (size_t i = 0; i < MSENSE_DISTANCES && channel + nearest + i < runs.channels; i++)
                out[g.run * pairs + msense_pair_index(channel, channel + nearest + i,
                                                      runs.channels)] = vlane(sums[i], lane);
}

static void correlate(msense_runs runs, float *out, void *scratch) {
    const size_t channels = runs.channels;
    const size_t together = msense_max(LANES / channels, 1);
    const size_t stride = (channels + LANES - 1) / LANES;
    vf *unit = scratch;
    memset(unit, 0, (size_t)msense_correlate_scratch(runs.length, channels, LANES) * sizeof *unit);
    for (size_t run = 0; run < runs.count; run += together) {
        const msense_runs batch = {runs.data + run * runs.hop * channels,
                                   msense_min(together, runs.count - run), runs.length, runs.hop,
                                   channels};
        for (size_t vector = 0; vector < stride; vector++) {
            gather_groups(batch, vector * LANES, unit + vector, stride);
            to_unit_length(unit + vector, runs.length, stride);
        }
        for (size_t vector = 0; vector < stride; vector++)
            for (size_t nearest = 1; vector * LANES + nearest < channels;
                 nearest += MSENSE_DISTANCES)
                correlate_at(batch, unit, stride, vector, nearest,
                             out + run * (size_t)msense_pair_count(channels));
    }
}
