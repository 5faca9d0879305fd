#include "plan/leo.h"

#include "base/layout.h"

/* A set of sites is searched only if it might gain more than this share. */
#define WORTH_GAINING 0.003F

enum { MOST_JOBS = 1 << 24 };

typedef struct scheduler {
    msense_market market;
    msense_beam beam;
} scheduler;

static bool is_amount(float number) {
    return number >= 0 && number <= 1e20F; /* so that sums over all jobs stay finite */
}

static msense_status check(const msense_workload *w, msense_error *error) {
    MSENSE_REQUIRE(w->site_count >= 1 && w->site_count <= MSENSE_MAX_SITES,
                   "there must be from 1 to %zu sites", (size_t)MSENSE_MAX_SITES);
    for (size_t site = 0; site < w->site_count; site++)
        MSENSE_REQUIRE(is_amount(w->capacity_ms[site]) && is_amount(w->wake_mj[site]),
                       "site %zu: its capacity and its waking must be from 0 to 1e20", site);
    for (size_t app = 0; app < w->app_count; app++)
        MSENSE_REQUIRE(w->jobs[app] <= MOST_JOBS, "app %zu has more than %zu jobs", app,
                       (size_t)MOST_JOBS);
    for (size_t i = 0; i < w->way_count; i++) {
        const msense_way *way = &w->ways[i];
        MSENSE_REQUIRE(way->app < w->app_count && (i == 0 || way->app >= way[-1].app) &&
                           (i < MSENSE_MAX_WAYS || way->app > way[-MSENSE_MAX_WAYS].app),
                       "ways must be in the order of their apps, with at most %zu for each",
                       (size_t)MSENSE_MAX_WAYS);
        bool valid = is_amount(way->mj) && way->awake >> w->site_count == 0;
        for (size_t site = 0; site < w->site_count; site++)
            valid &= is_amount(way->busy_ms[site]);
        MSENSE_REQUIRE(valid, "way %zu needs figures from 0 to 1e20, and sites that exist", i);
    }
    return MSENSE_OK;
}

static size_t list_bundles(const msense_workload *w, msense_bundle *bundles) {
    size_t count = 0;
    for (uint32_t app = 0; app < w->app_count; app++)
        for (uint32_t left = w->jobs[app], jobs; left > 0; left -= jobs, count++) {
            jobs = (left + 2) / 3; /* halves would allow only one division into three ways */
            if (bundles)
                bundles[count] = (msense_bundle){app, jobs, 0};
        }
    return count;
}

static scheduler lay_out(const msense_workload *w, msense_layout *layout) {
    scheduler s = {.market.workload = w, .beam.bundle_count = list_bundles(w, NULL)};
    const uint64_t bundles = s.beam.bundle_count;
    const uint64_t apps = w->app_count;
    s.market.ways = (const msense_way **)msense_layout_take(layout, w->way_count * sizeof(void *));
    s.market.starts = msense_layout_take(layout, (apps + 1) * sizeof(size_t));
    s.beam.bundles = msense_layout_take(layout, bundles * sizeof(msense_bundle));
    s.beam.partials = msense_layout_take(layout, sizeof(msense_partial[2][MSENSE_BEAM]));
    s.beam.choices = msense_layout_take(layout, bundles * sizeof(msense_choice[MSENSE_BEAM]));
    s.beam.charges = msense_layout_take(layout, apps * sizeof(float[MSENSE_MOST_TARIFFS]));
    return s;
}

msense_status msense_schedule_size(const msense_workload *workload, size_t *needed,
                                   msense_error *error) {
    MSENSE_TRY(check(workload, error));
    msense_layout layout = msense_layout_over(NULL, sizeof(uint64_t));
    lay_out(workload, &layout);
    return msense_layout_size(&layout, needed, error);
}

static bool is_open(const msense_workload *w, const msense_way *way, uint32_t awake) {
    bool open = (way->awake & ~awake) == 0;
    for (size_t site = 0; open && site < w->site_count; site++)
        open = way->busy_ms[site] <= w->capacity_ms[site];
    return open;
}

/* False if an app has no way, or if the ways leave one of the sites asleep. */
static bool open_market(msense_market *market, uint32_t awake) {
    const msense_workload *w = market->workload;
    uint32_t used = 0;
    size_t count = 0;
    market->starts[0] = 0;
    for (size_t app = 0, i = 0; app < w->app_count; app++) {
        for (; i < w->way_count && w->ways[i].app == app; i++)
            if (w->jobs[app] > 0 && is_open(w, &w->ways[i], awake)) {
                market->ways[count++] = &w->ways[i];
                used |= w->ways[i].awake;
            }
        if (w->jobs[app] > 0 && count == market->starts[app])
            return false;
        market->starts[app + 1] = count;
    }
    market->wake_mj = 0;
    for (size_t site = 0; site < w->site_count; site++)
        market->wake_mj += awake >> site & 1 ? w->wake_mj[site] : 0;
    return used == awake;
}

typedef struct prospect {
    float bound;
    bool priced;
    msense_tariff tariff;
} prospect;

/* Best first: the set with the lowest bound has that bound raised by prices, or if that has been
 * done, is searched. */
static float search_sets(scheduler *s, int32_t *counts) {
    const uint32_t sets = 1U << s->market.workload->site_count;
    prospect prospects[1U << MSENSE_MAX_SITES] = {0};
    for (uint32_t awake = 0; awake < sets; awake++)
        prospects[awake].bound =
            open_market(&s->market, awake)
                ? msense_lower_bound(&s->market, &prospects[awake].tariff, NULL, NULL)
                : INFINITY;
    for (float best_mj = INFINITY;;) {
        uint32_t awake = 0;
        for (uint32_t other = 1; other < sets; other++)
            awake = prospects[other].bound < prospects[awake].bound ? other : awake;
        prospect *next = &prospects[awake];
        const float enough = best_mj * (1 - WORTH_GAINING);
        if (!(next->bound < enough))
            return best_mj;
        open_market(&s->market, awake);
        if (next->priced)
            best_mj = msense_search_beam(&s->market, &next->tariff, &s->beam, best_mj, counts);
        next->bound =
            next->priced ? INFINITY : msense_find_tariff(&s->market, enough, &next->tariff);
        next->priced = true;
    }
}

msense_status msense_schedule(const msense_workload *workload, void *memory, size_t memory_size,
                              int32_t *chosen, size_t chosen_size, msense_error *error) {
    size_t needed;
    MSENSE_TRY(msense_schedule_size(workload, &needed, error));
    MSENSE_TRY(msense_check_memory("memory", memory, memory_size, needed, error));
    MSENSE_REQUIRE(chosen_size == workload->way_count, "chosen must hold %zu numbers",
                   workload->way_count);
    msense_layout layout = msense_layout_over(memory, sizeof(uint64_t));
    scheduler s = lay_out(workload, &layout);
    list_bundles(workload, s.beam.bundles);
    MSENSE_REQUIRE(search_sets(&s, chosen) < INFINITY,
                   "no schedule was found that keeps every site within its capacity");
    return MSENSE_OK;
}
