/* The two searches in each step of sequential minimal optimisation. */
#pragma once
#include "kernels/body/vector.h"

/* The highest score seen in each lane, and where. Floats hold the indices of 2^24 rows exactly. */
typedef struct leader {
    vf score;
    vf index;
} leader;

INLINE leader challenged(leader best, vf score, vf index) {
    best.index = vselect(score > best.score, index, best.index);
    best.score = vmax(score, best.score);
    return best;
}

INLINE float highest(vf v) {
    float best = vlane(v, 0);
    UNROLL
    for (size_t lane = 1; lane < LANES; lane++)
        best = vlane(v, lane) > best ? vlane(v, lane) : best;
    return best;
}

/* The first of equal scores, whatever the width. */
INLINE size_t winner(leader best) {
    const vf negated = vselect(best.score < highest(best.score), vsplat(-INFINITY), -best.index);
    return (size_t)-highest(negated);
}

static size_t step_dual(const msense_dual *dual, float step, const float *first,
                        const float *second) {
    const msense_dual d = *dual;
    leader steepest = {vsplat(-INFINITY), vsplat(0)};
    vf index = vindices();
    for (size_t i = 0; i < d.count; i += LANES, index += LANES) {
        const vf slope =
            vfma(vload(second + i) - vload(first + i), vsplat(step), vload(d.slopes + i));
        vstore(d.slopes + i, slope);
        steepest = challenged(steepest, slope + vload(d.rise + i), index);
    }
    return winner(steepest);
}

static size_t pick_partner(const msense_dual *dual, size_t riser, const float *similarities,
                           float *gap) {
    const float top = dual->slopes[riser] + dual->rise[riser];
    leader best = {vsplat(0), vsplat(0)};
    vf widest = vsplat(0);
    vf index = vindices();
    for (size_t i = 0; i < dual->count; i += LANES, index += LANES) {
        const vf drop = vmax(top - (vload(dual->slopes + i) + vload(dual->fall + i)), vsplat(0));
        const vf curvature = vfma(vload(similarities + i), vsplat(-2),
                                  vload(dual->diagonal + i) + dual->diagonal[riser]);
        widest = vmax(drop, widest);
        best =
            challenged(best, drop * drop / vmax(curvature, vsplat(MSENSE_LEAST_CURVATURE)), index);
    }
    *gap = highest(widest);
    return winner(best);
}
