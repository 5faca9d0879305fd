/* A placement is a path of calls from the first stage to the last, so the one of least energy under
 * a time limit is a constrained shortest path. It is found by branch and bound. The bounds are
 * three unconstrained paths from each stage to the end: of least energy, of least time, and of
 * least energy plus time at the price that bounds most tightly (Lagrangian relaxation). */
#include "plan/maui.h"

/* Calls that one search may weigh, which takes about a second. */
enum { MOST_CALLS = 200000000, MOST_PRICES = 32 };

/* Keeps rounding from making ties look like gains, or a path at the limit look late. */
#define SLACK 1e-9

typedef struct path {
    msense_cost cost; /* from here to the end */
    uint16_t site;    /* of its first call */
    uint16_t end;
} path;

struct msense_search {
    const msense_wiring *wiring;
    size_t calls_left;
    path *frugal; /* per stage, and one for the end */
    path *fast;
    path *priced;
    int32_t *places; /* so far */

    uint32_t awake;
    double price;                    /* mJ for each ms */
    double memory[MSENSE_MAX_SITES]; /* that is free */
    double best_mj;
    int32_t *best;
};

msense_search *msense_new_search(const msense_wiring *wiring, msense_pool *pool) {
    const size_t count = wiring->app.stage_count + 1;
    path *paths = MSENSE_TAKE(pool, path, 3 * count);
    int32_t *places = MSENSE_TAKE(pool, int32_t, count);
    msense_search *search = MSENSE_TAKE(pool, msense_search, 1);
    if (search)
        *search = (msense_search){.wiring = wiring,
                                  .calls_left = MOST_CALLS,
                                  .frugal = paths,
                                  .fast = paths + count,
                                  .priced = paths + 2 * count,
                                  .places = places};
    return search;
}

static double weigh(msense_cost cost, msense_cost weights) {
    return cost.ms * weights.ms + cost.mj * weights.mj;
}

static void place(int32_t *places, const msense_site_call *call) {
    for (size_t i = call->first; i < call->end; i++)
        places[i] = (int32_t)call->site;
}

static void offer(msense_search *s) {
    const msense_estimate estimate = msense_estimate_of(s->wiring, s->places);
    if (estimate.mj < s->best_mj && msense_is_allowed(&s->wiring->app, &estimate)) {
        s->best_mj = estimate.mj;
        memcpy(s->best, s->places, s->wiring->app.stage_count * sizeof *s->best);
    }
}

/* Fills in the lightest path from each stage, and offers the one from the first. */
static msense_cost find_paths(msense_search *s, msense_cost weights, path *paths) {
    const msense_app *app = &s->wiring->app;
    for (size_t first = app->stage_count; first-- > 0;) {
        double lightest = INFINITY;
        paths[first].cost = (msense_cost){INFINITY, INFINITY};
        for (size_t site = 0; site < app->site_count; site++) {
            msense_site_call call = {.site = site, .first = first, .end = first};
            while (msense_has_site(s->awake, site) && call.end < app->stage_count) {
                msense_cost cost = msense_extend_call(s->wiring, &call);
                if (cost.ms == INFINITY || call.memory > app->sites[site].memory)
                    break;
                cost = msense_add_costs(cost, paths[call.end].cost);
                if (weigh(cost, weights) < lightest) {
                    lightest = weigh(cost, weights);
                    paths[first] = (path){cost, (uint16_t)site, (uint16_t)call.end};
                }
            }
        }
    }
    if (paths[0].cost.ms == INFINITY)
        return paths[0].cost;
    for (size_t i = 0; i < app->stage_count; i = paths[i].end)
        place(s->places,
              &(msense_site_call){.site = paths[i].site, .first = i, .end = paths[i].end});
    offer(s);
    return paths[0].cost;
}

/* Moves to the price at which a late path and a timely one weigh the same, until no path is
 * lighter than both. */
static void find_price(msense_search *s, msense_cost late, msense_cost timely, double limit_ms) {
    for (size_t i = 0; i < MOST_PRICES; i++) {
        const bool trades = late.ms > limit_ms && late.ms > timely.ms && timely.mj > late.mj;
        s->price = trades ? (timely.mj - late.mj) / (late.ms - timely.ms) : 0;
        const msense_cost weights = {.ms = s->price, .mj = 1};
        const msense_cost found = find_paths(s, weights, s->priced);
        if (weigh(found, weights) >= weigh(late, weights) * (1 - SLACK))
            return;
        *(found.ms > limit_ms ? &late : &timely) = found;
    }
}

static bool may_win(const msense_search *s, size_t stage, msense_cost spent) {
    const double spare_ms = s->wiring->app.limit_ms * (1 + SLACK) - spent.ms;
    const double spare_mj = s->best_mj * (1 - SLACK) - spent.mj;
    const msense_cost priced = s->priced[stage].cost;
    return s->fast[stage].cost.ms <= spare_ms && s->frugal[stage].cost.mj < spare_mj &&
           (s->price == 0 || priced.mj + s->price * (priced.ms - spare_ms) < spare_mj);
}

static void branch(msense_search *s, size_t first, msense_cost spent) {
    const msense_app *app = &s->wiring->app;
    if (first == app->stage_count)
        offer(s);
    for (size_t site = 0; site < app->site_count; site++) {
        if (!msense_has_site(s->awake, site) || (first > 0 && s->places[first - 1] == (int)site))
            continue;
        const double memory = s->memory[site];
        msense_site_call call = {.site = site, .first = first, .end = first};
        for (; call.end < app->stage_count && s->calls_left > 0; s->memory[site] = memory) {
            s->calls_left--;
            const msense_cost cost = msense_add_costs(spent, msense_extend_call(s->wiring, &call));
            if (cost.ms == INFINITY || call.memory > memory)
                break;
            s->places[call.end - 1] = (int32_t)site;
            s->memory[site] = memory - call.memory;
            if (may_win(s, call.end, cost))
                branch(s, call.end, cost);
        }
    }
}

double msense_search_sites(msense_search *s, uint32_t awake, double best_mj, int32_t *best) {
    const msense_app *app = &s->wiring->app;
    const msense_cost waking = msense_waking(app, awake);
    s->awake = awake;
    s->price = 0;
    s->best_mj = best_mj;
    s->best = best;
    if (waking.mj >= best_mj)
        return best_mj;
    const msense_cost frugal = find_paths(s, (msense_cost){.mj = 1}, s->frugal);
    if (waking.mj + frugal.mj >= s->best_mj * (1 - SLACK))
        return s->best_mj;
    const msense_cost fast = find_paths(s, (msense_cost){.ms = 1}, s->fast);
    if (!may_win(s, 0, waking))
        return s->best_mj;

    find_price(s, frugal, fast, app->limit_ms - waking.ms);
    for (size_t site = 0; site < app->site_count; site++)
        s->memory[site] = app->sites[site].memory;
    branch(s, 0, waking);
    return s->best_mj;
}

msense_status msense_plan_app(const msense_app *app, msense_allocator allocator, int32_t *chosen,
                              size_t chosen_size, bool *proven, msense_error *error) {
    msense_wiring wiring;
    MSENSE_TRY(msense_wire(app, &wiring, error));
    MSENSE_REQUIRE(chosen_size == app->stage_count, "chosen must hold %zu numbers",
                   app->stage_count);
    msense_pool pool = {.allocator = allocator};
    msense_search *search = msense_new_search(&wiring, &pool);
    double best_mj = INFINITY;
    for (uint32_t sites = 1; search && sites < 1U << app->site_count; sites += 2)
        if (msense_awake_for(app, sites) == sites)
            best_mj = msense_search_sites(search, sites, best_mj, chosen);
    const bool searched = search != NULL;
    *proven = searched && search->calls_left > 0;
    msense_pool_release(&pool);
    if (!searched)
        return msense_out_of_memory(error);
    MSENSE_REQUIRE(best_mj < INFINITY, "no placement %s that fits and meets the limit",
                   *proven ? "exists" : "was found");
    return MSENSE_OK;
}
