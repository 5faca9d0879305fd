#include "plan/leo.h"

enum { ROUNDS = 24 };

float msense_lower_bound(const msense_market *market, const msense_tariff *tariff, float *charges,
                         float *load_ms) {
    const msense_workload *workload = market->workload;
    const size_t sites = workload->site_count;
    float bound = market->wake_mj;
    for (size_t app = 0; app < workload->app_count; app++) {
        if (workload->jobs[app] == 0)
            continue;
        const msense_way *cheapest = market->ways[market->starts[app]];
        float least = INFINITY;
        for (size_t i = market->starts[app]; i < market->starts[app + 1]; i++) {
            const float charge = msense_charge(market->ways[i], tariff, sites);
            cheapest = charge < least ? market->ways[i] : cheapest;
            least = charge < least ? charge : least;
        }
        const float jobs = (float)workload->jobs[app];
        bound += jobs * least;
        if (charges)
            charges[app] = least;
        for (size_t site = 0; load_ms && site < sites; site++)
            load_ms[site] += jobs * cheapest->busy_ms[site];
    }
    for (size_t site = 0; site < sites; site++)
        bound -= tariff->price[site] * workload->capacity_ms[site];
    return bound;
}

/* Raises the price of each site that is overloaded, and lowers the others. Prices span orders of
 * magnitude, so they move by factors, which shrink when a price turns round and else grow. */
float msense_find_tariff(const msense_market *market, float enough, msense_tariff *best) {
    const msense_workload *workload = market->workload;
    msense_tariff tariff = {0};
    float steps[MSENSE_MAX_SITES] = {0}; /* negative while falling */
    float highest = -INFINITY;
    for (size_t round = 0; round < ROUNDS && highest < enough; round++) {
        float load_ms[MSENSE_MAX_SITES] = {0};
        const float bound = msense_lower_bound(market, &tariff, NULL, load_ms);
        if (bound > highest) {
            highest = bound;
            *best = tariff;
        }
        bool priced = false;
        for (size_t site = 0; site < workload->site_count; site++) {
            const bool over = load_ms[site] > workload->capacity_ms[site];
            float *price = &tariff.price[site];
            if (*price > 0) {
                const float step = steps[site] * (over == (steps[site] > 0) ? 1.2F : -0.5F);
                *price = over ? *price * (1 + step) : *price / (1 - step);
                steps[site] = step;
            } else if (over) {
                *price = (highest > 0 ? highest : 1) / workload->capacity_ms[site];
                steps[site] = 2;
            }
            priced |= *price > 0;
        }
        if (!priced)
            break;
    }
    return highest;
}
