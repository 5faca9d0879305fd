/* The exact search behind msense_plan_app, which the listing of ways uses too. */
#ifndef MSENSE_PLAN_MAUI_H
#define MSENSE_PLAN_MAUI_H

#include "plan/calls.h"

typedef struct msense_search msense_search;

/* NULL if the pool fails. The wiring must outlive it. */
msense_search *msense_new_search(const msense_wiring *wiring, msense_pool *pool);

/* Looks among the placements on those sites, all of which it takes to be woken, for one of less
 * energy than `best_mj`. Returns the energy of the best, which it writes, or else `best_mj`. */
double msense_search_sites(msense_search *search, uint32_t awake, double best_mj, int32_t *best);

/* Whether an estimate is of a placement that can run, fits and meets the limit. */
static inline bool msense_is_allowed(const msense_app *app, const msense_estimate *estimate) {
    return estimate->fits && estimate->ms <= app->limit_ms && estimate->ms < INFINITY;
}

#endif
