/* A placement is a path of calls from the first stage to the last, so the one of least energy
 * within limits on time and memory is a constrained shortest path. It is found by branch and bound.
 * The bounds are three unconstrained paths from each stage to the end: of least energy, of least
 * time, and of least energy with time and memory at a price (Lagrangian relaxation). */
#include "plan/maui.h"

/* Calls that one search may branch on, which takes about a second. */
enum { MOST_CALLS = 200000000 };
enum { PRICING_ROUNDS = 3, MOST_PRICES = 24 };

/* Keeps rounding from making ties look like gains, or a path at the limit look late. */
#define SLACK 1e-9

/* What is limited: the memory of each site, and then time. */
enum { TIME = MSENSE_MAX_SITES, LIMITS };

typedef struct weights {
    double mj;
    double of[LIMITS];
} weights;

typedef struct path {
    double weight; /* from here to the end */
    uint16_t site; /* of its first call */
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
    weights prices;
    double spare[LIMITS];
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

static msense_estimate offer(msense_search *s) {
    const msense_estimate estimate = msense_estimate_of(s->wiring, s->places);
    if (estimate.mj < s->best_mj && msense_is_allowed(&s->wiring->app, &estimate)) {
        s->best_mj = estimate.mj;
        memcpy(s->best, s->places, s->wiring->app.stage_count * sizeof *s->best);
    }
    return estimate;
}

/* Fills in the lightest path from each stage, and leaves the one from the first in `places`. */
static bool find_paths(msense_search *s, const weights *by, path *paths) {
    const msense_app *app = &s->wiring->app;
    for (size_t first = app->stage_count; first-- > 0;) {
        paths[first].weight = INFINITY;
        for (size_t site = 0; site < app->site_count; site++) {
            msense_site_call call = {.site = site, .first = first, .end = first};
            while (msense_has_site(s->awake, site) && call.end < app->stage_count) {
                const msense_cost cost = msense_extend_call(s->wiring, &call);
                if (cost.ms == INFINITY || call.memory > app->sites[site].memory)
                    break;
                const double weight = by->mj * cost.mj + by->of[TIME] * cost.ms +
                                      by->of[site] * call.memory + paths[call.end].weight;
                if (weight < paths[first].weight)
                    paths[first] = (path){weight, (uint16_t)site, (uint16_t)call.end};
            }
        }
    }
    if (paths[0].weight == INFINITY)
        return false;
    for (size_t i = 0, call = 0; i < app->stage_count; i++) {
        call = i == paths[call].end ? i : call;
        s->places[i] = paths[call].site;
    }
    return true;
}

/* The least energy from a stage on, as the prices show it, if that much time is to spare. */
static double priced_bound(const msense_search *s, size_t stage, double spare_ms) {
    double bound = s->priced[stage].weight;
    for (size_t limit = 0; limit < LIMITS; limit++)
        if (s->prices.of[limit] > 0)
            bound -= s->prices.of[limit] * (limit == TIME ? spare_ms : s->spare[limit]);
    return bound;
}

/* The bound is concave in each price. Its slope is by how much the lightest path is over. */
typedef struct tangent {
    double price;
    double bound;
    double slope;
} tangent;

static tangent try_price(msense_search *s, size_t limit, double price) {
    const msense_app *app = &s->wiring->app;
    s->prices.of[limit] = price;
    find_paths(s, &s->prices, s->priced);
    const msense_estimate estimate = offer(s);
    double used = limit == TIME ? estimate.ms - msense_waking(app, estimate.awake).ms : 0;
    for (size_t i = 0; i < app->stage_count; i++)
        used += (size_t)s->places[i] == limit ? app->stages[i].memory : 0;
    return (tangent){price, priced_bound(s, 0, s->spare[TIME]), used - s->spare[limit]};
}

/* Raises a price until the path is within that limit, and then tries where two tangents cross.
 * Returns whether the limit matters. */
static bool tune_price(msense_search *s, size_t limit) {
    tangent over = try_price(s, limit, 0);
    tangent under = over;
    const double scale = s->frugal[0].weight / (over.slope + s->spare[limit]);
    for (size_t i = 0; under.slope > 0 && i < MOST_PRICES / 2; i++) {
        over = under;
        under = try_price(s, limit, over.price > 0 ? 8 * over.price : scale);
    }
    for (size_t i = 0; over.slope > 0 && under.slope < 0 && i < MOST_PRICES; i++) {
        const double rise = under.bound - over.bound - under.slope * (under.price - over.price);
        const double step = rise / (over.slope - under.slope);
        const tangent next = try_price(s, limit, over.price + (step > 0 ? step : 0));
        if (next.bound >= over.bound + over.slope * step - SLACK * s->priced[0].weight)
            break;
        *(next.slope > 0 ? &over : &under) = next;
    }
    return over.slope > 0;
}

static void tune_prices(msense_search *s) {
    for (size_t round = 0, binding = 2; round < PRICING_ROUNDS && binding > 1; round++) {
        binding = tune_price(s, TIME);
        for (size_t site = 0; site < s->wiring->app.site_count; site++)
            if (msense_has_site(s->awake, site) && s->spare[site] < INFINITY)
                binding += tune_price(s, site);
    }
}

static bool may_win(const msense_search *s, size_t stage, msense_cost spent) {
    const double spare_ms = s->wiring->app.limit_ms * (1 + SLACK) - spent.ms;
    const double spare_mj = s->best_mj * (1 - SLACK) - spent.mj;
    return s->frugal[stage].weight < spare_mj && s->fast[stage].weight <= spare_ms &&
           priced_bound(s, stage, spare_ms) < spare_mj;
}

static void branch(msense_search *s, size_t first, msense_cost spent) {
    const msense_app *app = &s->wiring->app;
    if (first == app->stage_count)
        offer(s);
    for (size_t site = 0; site < app->site_count; site++) {
        if (!msense_has_site(s->awake, site) || (first > 0 && s->places[first - 1] == (int)site))
            continue;
        const double memory = s->spare[site];
        msense_site_call call = {.site = site, .first = first, .end = first};
        for (; call.end < app->stage_count && s->calls_left > 0; s->spare[site] = memory) {
            s->calls_left--;
            const msense_cost cost = msense_add_costs(spent, msense_extend_call(s->wiring, &call));
            if (cost.ms == INFINITY || call.memory > memory)
                break;
            s->places[call.end - 1] = (int32_t)site;
            s->spare[site] = memory - call.memory;
            if (may_win(s, call.end, cost))
                branch(s, call.end, cost);
        }
    }
}

double msense_search_sites(msense_search *s, uint32_t awake, double best_mj, int32_t *best) {
    const msense_app *app = &s->wiring->app;
    const msense_cost waking = msense_waking(app, awake);
    s->awake = awake;
    s->prices = (weights){.mj = 1};
    s->best_mj = best_mj;
    s->best = best;
    if (waking.mj >= best_mj || !find_paths(s, &s->prices, s->frugal))
        return best_mj;
    offer(s);
    if (waking.mj + s->frugal[0].weight >= s->best_mj * (1 - SLACK))
        return s->best_mj;
    find_paths(s, &(weights){.of[TIME] = 1}, s->fast);
    offer(s);
    if (waking.ms + s->fast[0].weight > app->limit_ms * (1 + SLACK))
        return s->best_mj;

    for (size_t site = 0; site < app->site_count; site++)
        s->spare[site] = app->sites[site].memory;
    s->spare[TIME] = app->limit_ms - waking.ms;
    tune_prices(s);
    if (may_win(s, 0, waking))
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
