#include "plan/leo.h"

#include "base/layout.h"

/* A set of sites is searched only if it might gain more than this share. */
#define WORTH_GAINING 0.003F

enum { MOST_JOBS = 1 << 24, MOST_SEARCHES = 12 };

/* The effort for fewer than FEW_APPS apps, of which one is about 35 Hexagon packets. Until there is
 * a schedule, each set gets one whole search beyond it. */
enum { EFFORT = 120000, FEW_APPS = 32 };

typedef struct scheduler {
    msense_market market;
    msense_beam beam;
    const msense_way **ways; /* of all buyers */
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
        for (size_t site = 0; site < MSENSE_MAX_SITES; site++)
            valid &= site < w->site_count ? is_amount(way->busy_ms[site]) : way->busy_ms[site] == 0;
        MSENSE_REQUIRE(valid, "way %zu needs figures from 0 to 1e20, and sites that exist", i);
    }
    return MSENSE_OK;
}

static size_t list_bundles(const msense_workload *w, msense_buyer *buyers, msense_bundle *bundles) {
    size_t count = 0;
    for (size_t app = 0; app < w->app_count; app++)
        for (uint32_t left = w->jobs[app], jobs; left > 0; left -= jobs, count++) {
            jobs = (left + 2) / 3; /* halves could not divide the jobs evenly among three ways */
            if (bundles)
                bundles[count] = (msense_bundle){&buyers[app], (float)jobs, 0};
        }
    return count;
}

static scheduler lay_out(const msense_workload *w, msense_layout *layout) {
    scheduler s = {.market.workload = w, .beam.bundle_count = list_bundles(w, NULL, NULL)};
    const uint64_t bundles = s.beam.bundle_count;
    s.ways = (const msense_way **)msense_layout_take(layout, w->way_count * sizeof(void *));
    s.market.buyers = msense_layout_take(layout, (uint64_t)w->app_count * sizeof(msense_buyer));
    s.beam.bundles = msense_layout_take(layout, bundles * sizeof(msense_bundle));
    s.beam.moves = msense_layout_take(layout, bundles * sizeof(msense_move[MSENSE_BEAM]));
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

/* Gives the buyers the ways on those sites. False if one has none, or if a site goes unused. */
static bool open_market(scheduler *s, uint32_t awake) {
    const msense_workload *w = s->market.workload;
    const msense_way **next = s->ways;
    uint32_t used = 0;
    for (size_t app = 0, i = 0; app < w->app_count; app++) {
        msense_buyer *buyer = &s->market.buyers[app];
        *buyer = (msense_buyer){.ways = next, .jobs = (float)w->jobs[app]};
        for (; i < w->way_count && w->ways[i].app == app; i++)
            if (w->jobs[app] > 0 && is_open(w, &w->ways[i], awake)) {
                next[buyer->way_count++] = &w->ways[i];
                used |= w->ways[i].awake;
            }
        if (w->jobs[app] > 0 && buyer->way_count == 0)
            return false;
        next += buyer->way_count;
    }
    msense_reset_prices(&s->market);
    return used == awake;
}

static float waking_mj(const msense_workload *w, uint32_t awake) {
    float mj = 0;
    for (size_t site = 0; site < w->site_count; site++)
        mj += awake >> site & 1 ? w->wake_mj[site] : 0;
    return mj;
}

/* A set of sites that could be awake. */
typedef struct prospect {
    float bound;
    bool settled; /* at prices, which raises the bound */
    uint8_t searches;
} prospect;

static bool goes_before(prospect a, prospect b) {
    return a.searches != b.searches ? a.searches < b.searches : a.bound < b.bound;
}

/* Of the sets that might give less than `enough`, the least searched with the lowest bound. */
static prospect *next_prospect(prospect *prospects, size_t count, float enough) {
    prospect *next = NULL;
    for (prospect *p = prospects; p < prospects + count; p++)
        if (p->bound < enough && p->searches < MOST_SEARCHES && (!next || goes_before(*p, *next)))
            next = p;
    return next;
}

static float search_sets(scheduler *s, int32_t *counts) {
    msense_market *market = &s->market;
    const msense_workload *w = market->workload;
    memcpy(market->capacity_ms.at, w->capacity_ms, w->site_count * sizeof(float));
    const uint32_t sets = 1U << w->site_count;
    prospect prospects[1U << MSENSE_MAX_SITES] = {0};
    for (uint32_t awake = 0; awake < sets; awake++)
        prospects[awake].bound =
            open_market(s, awake)
                ? waking_mj(w, awake) +
                      msense_lower_bound(market, &market->prices, &market->capacity_ms)
                : INFINITY;

    const size_t size = msense_min(w->app_count / FEW_APPS + 1, 100);
    market->most_effort = EFFORT * size * size;
    float best_mj = INFINITY;
    for (prospect *p; (p = next_prospect(prospects, sets, best_mj * (1 - WORTH_GAINING)));) {
        if (market->effort > market->most_effort && (p->searches > 0 || best_mj < INFINITY))
            break;
        const uint32_t awake = (uint32_t)(p - prospects);
        const float wake_mj = waking_mj(w, awake);
        const float enough = best_mj * (1 - WORTH_GAINING);
        msense_per_site prices;
        open_market(s, awake);
        p->bound = msense_settle_prices(market, &market->capacity_ms, enough - wake_mj, &prices)
                       ? wake_mj + msense_lower_bound(market, &prices, &market->capacity_ms)
                       : INFINITY;
        const bool due = p->settled || next_prospect(prospects, sets, enough) == p;
        p->settled = true;
        if (!due || p->bound >= enough)
            continue;
        const float mj =
            msense_search_beam(market, &s->beam, p->searches++, enough - wake_mj, counts);
        best_mj = mj < INFINITY ? wake_mj + mj : best_mj;
    }
    return best_mj;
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
    list_bundles(workload, s.market.buyers, s.beam.bundles);
    MSENSE_REQUIRE(search_sets(&s, chosen) < INFINITY,
                   "no schedule was found that keeps every site within its capacity");
    return MSENSE_OK;
}
