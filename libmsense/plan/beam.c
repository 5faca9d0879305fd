/* Prices that were settled for one partial schedule bound all others too, and tightly if they have
 * much the same time to spare. So the latest few are kept as tariffs; the highest bound counts. */
#include "base/random.h"
#include "plan/leo.h"

/* A step is done again if settling shows its best schedule to be this much worse, as a share. */
#define SURPRISE 0.002F
enum { MOST_TRIES = 3 };

typedef struct partial {
    float mj;
    msense_per_site spare_ms;
} partial;

typedef struct candidate {
    float bound;
    float mj;
    msense_move move;
} candidate;

typedef struct bounds {
    float at[MSENSE_BEAM][MSENSE_TARIFFS]; /* of each partial schedule, if the bundle were free */
    float lowest;                          /* at the latest tariff */
    size_t tariffs;
} bounds;

typedef struct search {
    msense_market *market;
    float best_mj;
    msense_per_site tariffs[MSENSE_TARIFFS]; /* the first is the latest */
    size_t tariff_count;
    partial partials[MSENSE_BEAM];
    size_t partial_count;
    bounds bounds;
    candidate kept[MSENSE_BEAM]; /* best first */
    size_t kept_count;
} search;

/* The keys must be cheapest at these prices. */
static void add_tariff(search *s, const msense_per_site *prices) {
    if (s->tariff_count > 0 && memcmp(prices, s->tariffs, sizeof *prices) == 0) /* NOLINT */
        return;
    /* The others take turns to make room. */
    const size_t moved =
        s->tariff_count++ > 0 ? 1 + (s->tariff_count - 2) % (MSENSE_TARIFFS - 1) : 0;
    s->tariffs[moved] = s->tariffs[0];
    s->tariffs[0] = *prices;
    for (size_t app = 0; app < s->market->workload->app_count; app++) {
        msense_buyer *buyer = &s->market->buyers[app];
        buyer->charges[moved] = buyer->charges[0];
        buyer->charges[0] = buyer->key ? msense_charge(buyer->key, prices) : 0;
    }
}

/* Which bundles go first. Each order finds schedules that the others miss. */
typedef enum order {
    DEAREST_FIRST,
    LONGEST_FIRST, /* by the share of a site's time that the key takes */
    LONGEST_JOB_FIRST,
    ORDERS
} order;

static float rank_of(const msense_market *market, const msense_bundle *bundle, order by) {
    if (by == DEAREST_FIRST)
        return bundle->jobs * bundle->buyer->charges[0];
    float share = 0;
    for (size_t site = 0; site < market->workload->site_count; site++)
        if (bundle->buyer->key->busy_ms[site] > share * market->capacity_ms.at[site])
            share = bundle->buyer->key->busy_ms[site] / market->capacity_ms.at[site];
    return by == LONGEST_FIRST ? bundle->jobs * share : share;
}

/* By insertion, since they are few. Once each order has had its turn, chance has a say too. */
static void sort_bundles(const msense_market *market, const msense_beam *beam, size_t attempt) {
    msense_random random = {attempt};
    for (size_t i = 0; i < beam->bundle_count; i++) {
        msense_bundle bundle = beam->bundles[i];
        bundle.rank = rank_of(market, &bundle, (order)(attempt % ORDERS));
        bundle.rank *= attempt < ORDERS ? 1 : msense_random_unit(&random);
        size_t at = i;
        for (; at > 0 && beam->bundles[at - 1].rank < bundle.rank; at--)
            beam->bundles[at] = beam->bundles[at - 1];
        beam->bundles[at] = bundle;
    }
}

static float cutoff(const search *s) {
    return s->kept_count == MSENSE_BEAM ? s->kept[MSENSE_BEAM - 1].bound : s->best_mj;
}

static partial after(const search *s, const msense_bundle *bundle, msense_move move) {
    const msense_way *way = bundle->buyer->ways[move.way];
    partial schedule = s->partials[move.parent];
    schedule.mj += bundle->jobs * way->mj;
    for (size_t site = 0; site < MSENSE_MAX_SITES; site++)
        schedule.spare_ms.at[site] -= bundle->jobs * way->busy_ms[site];
    return schedule;
}

/* The same moves in another order give the same bound and energy, and one of them will do. */
static void keep(search *s, const msense_bundle *bundle, float bound, msense_move move) {
    const partial schedule = after(s, bundle, move);
    for (size_t site = 0; site < MSENSE_MAX_SITES; site++)
        if (schedule.spare_ms.at[site] < 0)
            return;
    const float above = 1 + 1e-6F;
    const float below = 1 - 1e-6F;
    size_t at = s->kept_count;
    while (at > 0 && s->kept[at - 1].bound > bound * above)
        at--;
    for (size_t i = at; i > 0 && s->kept[i - 1].bound >= bound * below; i--)
        if (s->kept[i - 1].mj <= schedule.mj * above && s->kept[i - 1].mj >= schedule.mj * below)
            return;
    s->market->effort += 4;
    if (at == MSENSE_BEAM)
        return;
    s->kept_count += s->kept_count < MSENSE_BEAM;
    for (size_t i = s->kept_count - 1; i > at; i--)
        s->kept[i] = s->kept[i - 1];
    s->kept[at] = (candidate){bound, schedule.mj, move};
}

static void find_bounds(search *s) {
    bounds *b = &s->bounds;
    b->tariffs = msense_min(s->tariff_count, MSENSE_TARIFFS);
    b->lowest = INFINITY;
    for (size_t t = 0; t < b->tariffs; t++) {
        float rest = 0;
        for (size_t app = 0; app < s->market->workload->app_count; app++)
            rest += s->market->buyers[app].jobs * s->market->buyers[app].charges[t];
        for (size_t i = 0; i < s->partial_count; i++)
            b->at[i][t] = s->partials[i].mj + rest -
                          msense_site_dot(s->tariffs[t].at, s->partials[i].spare_ms.at);
    }
    for (size_t i = 0; i < s->partial_count; i++)
        b->lowest = b->at[i][0] < b->lowest ? b->at[i][0] : b->lowest;
    s->market->effort += b->tariffs * s->partial_count;
}

static void try_way(search *s, const msense_bundle *bundle, size_t index) {
    const bounds *b = &s->bounds;
    const msense_way *way = bundle->buyer->ways[index];
    float charges[MSENSE_TARIFFS] = {bundle->jobs * msense_charge(way, s->tariffs)};
    s->market->effort++;
    if (b->lowest + charges[0] >= cutoff(s))
        return;
    for (size_t t = 1; t < b->tariffs; t++)
        charges[t] = bundle->jobs * msense_charge(way, &s->tariffs[t]);
    for (size_t parent = 0; parent < s->partial_count; parent++) {
        const float limit = cutoff(s);
        float bound = -INFINITY;
        for (size_t t = 0; t < b->tariffs && bound < limit; t++)
            bound = b->at[parent][t] + charges[t] > bound ? b->at[parent][t] + charges[t] : bound;
        if (bound < limit)
            keep(s, bundle, bound, (msense_move){(uint8_t)parent, (uint8_t)index});
    }
    s->market->effort += b->tariffs + s->partial_count;
}

/* The key goes first, so that the cutoff falls early. */
static void try_ways(search *s, const msense_bundle *bundle) {
    const msense_buyer *buyer = bundle->buyer;
    find_bounds(s);
    s->kept_count = 0;
    size_t key = 0;
    while (buyer->ways[key] != buyer->key)
        key++;
    try_way(s, bundle, key);
    for (size_t i = 0; i < buyer->way_count; i++)
        if (i != key)
            try_way(s, bundle, i);
}

/* Settles the prices for a candidate, and returns whether its bound was about right. */
static bool confirm(search *s, const msense_bundle *bundle, candidate best) {
    const partial schedule = after(s, bundle, best.move);
    msense_per_site prices;
    msense_settle_prices(s->market, &schedule.spare_ms, s->best_mj - schedule.mj, &prices);
    add_tariff(s, &prices);
    return schedule.mj + msense_lower_bound(s->market, &prices, &schedule.spare_ms) <=
           best.bound * (1 + SURPRISE);
}

static bool step(search *s, const msense_bundle *bundle, msense_move *moves) {
    bundle->buyer->jobs -= bundle->jobs;
    for (size_t tries = 0; tries < MOST_TRIES; tries++) {
        try_ways(s, bundle);
        if (s->kept_count == 0)
            return false;
        if (confirm(s, bundle, s->kept[0]))
            break;
    }
    partial next[MSENSE_BEAM];
    for (size_t i = 0; i < s->kept_count; i++) {
        moves[i] = s->kept[i].move;
        next[i] = after(s, bundle, moves[i]);
    }
    s->partial_count = s->kept_count;
    for (size_t i = 0; i < s->partial_count; i++)
        s->partials[i] = next[i];
    return true;
}

static void grant(search *s, float share) {
    for (size_t i = 0; i < s->partial_count; i++)
        for (size_t site = 0; site < MSENSE_MAX_SITES; site++)
            s->partials[i].spare_ms.at[site] += share * s->market->capacity_ms.at[site];
}

/* Bounds favour filling sites to the brim, where the last whole jobs may not fit. So until there is
 * a schedule, a little of each site's time is held back for the last quarter of the steps. */
static bool take_steps(search *s, const msense_beam *beam, size_t attempt) {
    const msense_market *market = s->market;
    const float reserve = s->best_mj == INFINITY ? 0.005F + 0.01F * (float)attempt : 0;
    const size_t late = beam->bundle_count / 4 + 1;
    grant(s, 1 - reserve);
    for (size_t i = 0; i < beam->bundle_count; i++) {
        if (i + late >= beam->bundle_count)
            grant(s, reserve / (float)late);
        if ((s->best_mj < INFINITY && market->effort > market->most_effort) ||
            !step(s, &beam->bundles[i], beam->moves + i * MSENSE_BEAM))
            return false;
    }
    return true;
}

float msense_search_beam(msense_market *market, const msense_beam *beam, size_t attempt,
                         float best_mj, int32_t *counts) {
    search s = {.market = market, .best_mj = best_mj, .partial_count = 1};
    add_tariff(&s, &market->prices);
    sort_bundles(market, beam, attempt);
    if (!take_steps(&s, beam, attempt))
        return INFINITY;

    size_t at = 0;
    for (size_t i = 1; i < s.partial_count; i++)
        at = s.partials[i].mj < s.partials[at].mj ? i : at;
    const float mj = s.partials[at].mj;
    if (mj >= best_mj)
        return INFINITY;
    memset(counts, 0, market->workload->way_count * sizeof *counts);
    for (size_t i = beam->bundle_count; i-- > 0;) {
        const msense_bundle *bundle = &beam->bundles[i];
        const msense_move move = beam->moves[i * MSENSE_BEAM + at];
        counts[bundle->buyer->ways[move.way] - market->workload->ways] += (int32_t)bundle->jobs;
        at = move.parent;
    }
    return mj;
}
