/* The scheduler. It is a knapsack problem with a dimension for each site and a charge for waking.
 *
 * For each set of sites that could be awake, prices.c puts a price on the time of each, which turns
 * the capacities into a lower bound on the energy. Where that bound is promising, beam.c gives the
 * jobs their ways, longest first, and keeps the partial schedules with the lowest bounds. All of it
 * is float32, which a DSP is fast at. */
#ifndef MSENSE_PLAN_LEO_H
#define MSENSE_PLAN_LEO_H

#include "base/error.h"
#include "msense/plan.h"

enum { MSENSE_BEAM = 24, MSENSE_MOST_TARIFFS = 4 + 3 * MSENSE_MAX_SITES };

/* mJ for each ms of each site. */
typedef struct msense_tariff {
    float price[MSENSE_MAX_SITES];
} msense_tariff;

/* A workload, without the ways that need other sites than these or overload one with one job. */
typedef struct msense_market {
    const msense_workload *workload;
    float wake_mj;
    const msense_way **ways;
    size_t *starts; /* of each app's ways, and their end */
} msense_market;

static inline float msense_charge(const msense_way *way, const msense_tariff *tariff,
                                  size_t sites) {
    float mj = way->mj;
    for (size_t site = 0; site < sites; site++)
        mj += tariff->price[site] * way->busy_ms[site];
    return mj;
}

/* No schedule takes less energy than this: each job goes its cheapest way at the tariff, and all
 * capacity is refunded. Writes each app's charge for that, and each site's load, if asked. */
float msense_lower_bound(const msense_market *market, const msense_tariff *tariff, float *charges,
                         float *load_ms);

/* Writes a tariff with a high bound, and returns the bound. It stops once that reaches `enough`. */
float msense_find_tariff(const msense_market *market, float enough, msense_tariff *best);

/* Jobs of one app that take one way together, so that many jobs make few steps. */
typedef struct msense_bundle {
    uint32_t app;
    uint32_t jobs;
    float weight;
} msense_bundle;

typedef struct msense_partial {
    float bounds[MSENSE_MOST_TARIFFS]; /* for each tariff; the first has no prices */
    float load_ms[MSENSE_MAX_SITES];
} msense_partial;

typedef struct msense_choice {
    uint8_t parent; /* the partial schedule that this goes on from */
    uint8_t way;    /* among the app's */
} msense_choice;

typedef struct msense_beam {
    msense_bundle *bundles;
    size_t bundle_count;
    msense_partial *partials; /* 2 x MSENSE_BEAM */
    msense_choice *choices;   /* bundles x MSENSE_BEAM */
    float *charges;           /* tariffs x apps */
} msense_beam;

/* Looks for a schedule of less energy than `best_mj`. Returns the energy of the one that it writes,
 * or else `best_mj`. */
float msense_search_beam(const msense_market *market, const msense_tariff *tariff,
                         const msense_beam *beam, float best_mj, int32_t *counts);

#endif
