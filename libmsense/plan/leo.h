/* The scheduler. It is a knapsack problem with a dimension for each site and a charge for waking.
 *
 * leo.c tries the sets of sites that could be awake. For one set, prices.c solves the problem with
 * fractions of jobs allowed, which gives a price for the time of each site and a lower bound on the
 * energy. beam.c then gives whole jobs their ways, the largest first, and keeps the partial
 * schedules whose bounds are lowest. All of it is float32, which a DSP is fast at. */
#ifndef MSENSE_PLAN_LEO_H
#define MSENSE_PLAN_LEO_H

#include "base/error.h"
#include "msense/plan.h"

enum { MSENSE_BEAM = 32, MSENSE_TARIFFS = 8 };

/* A figure for each site. Those of sites that do not exist are 0, so that loops can be unrolled. */
typedef struct msense_per_site {
    float at[MSENSE_MAX_SITES];
} msense_per_site;

static inline float msense_site_dot(const float *a, const float *b) {
    _Static_assert(MSENSE_MAX_SITES == 6, "the sum is written out");
    return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]) + (a[4] * b[4] + a[5] * b[5]);
}

/* What a job costs this way, at prices in mJ for each ms. */
static inline float msense_charge(const msense_way *way, const msense_per_site *prices) {
    return way->mj + msense_site_dot(way->busy_ms, prices->at);
}

/* An app, with the ways that are open to it. */
typedef struct msense_buyer {
    const msense_way **ways;
    size_t way_count;
    float jobs;                    /* that have no way yet */
    const msense_way *key;         /* one of the cheapest at the market's prices */
    float charges[MSENSE_TARIFFS]; /* for its cheapest at each of the beam's tariffs */
} msense_buyer;

/* A way that is as cheap as its app's key; or without one, a site's spare time, which is free. */
typedef struct msense_tie {
    const msense_way *way;
    size_t site;
} msense_tie;

typedef struct msense_market {
    const msense_workload *workload;
    msense_buyer *buyers; /* per app */
    msense_per_site capacity_ms;
    msense_per_site prices;
    msense_tie ties[MSENSE_MAX_SITES]; /* one for each site, which between them fix the prices */
    size_t effort;                     /* ways weighed so far */
    size_t most_effort; /* after which a search that only improves on a schedule is dropped */
} msense_market;

/* Makes all time free. The buyers need their ways and jobs. */
void msense_reset_prices(msense_market *market);

/* The least energy that the buyers' jobs can take in that much time, as the prices show it. */
float msense_lower_bound(const msense_market *market, const msense_per_site *prices,
                         const msense_per_site *spare_ms);

/* Moves the prices until they give the highest bound, or one of `enough`. Where even fractions of
 * jobs do not fit, returns false, and writes prices at which the bound is very high. */
bool msense_settle_prices(msense_market *market, const msense_per_site *spare_ms, float enough,
                          msense_per_site *prices);

/* Jobs of one app that take one way together, so that many jobs make few steps. */
typedef struct msense_bundle {
    msense_buyer *buyer;
    float jobs;
    float rank;
} msense_bundle;

typedef struct msense_move {
    uint8_t parent; /* the partial schedule that this goes on from */
    uint8_t way;    /* among the buyer's */
} msense_move;

typedef struct msense_beam {
    msense_bundle *bundles;
    size_t bundle_count;
    msense_move *moves; /* bundles x MSENSE_BEAM */
} msense_beam;

/* From settled prices, looks for counts whose jobs take less energy than `best_mj`. Returns the
 * energy of those that it writes, or else INFINITY. Each attempt goes about it differently. */
float msense_search_beam(msense_market *market, const msense_beam *beam, size_t attempt,
                         float best_mj, int32_t *counts);

#endif
