/* One tariff bounds well only while the capacity that is left is what it expects. So a partial
 * schedule is bounded by several around it, and the highest counts. */
#include "plan/leo.h"

typedef struct candidate {
    float rank;
    msense_choice choice;
} candidate;

typedef struct search {
    const msense_market *market;
    const msense_beam *beam;
    float best_mj;
    msense_tariff tariffs[MSENSE_MOST_TARIFFS];
    size_t tariff_count;
    candidate kept[MSENSE_BEAM]; /* best first */
    size_t kept_count;
} search;

enum { UNPRICED, FOUND };

static void add_tariff(search *s, const msense_tariff *base, size_t first, size_t end,
                       float factor) {
    msense_tariff *tariff = &s->tariffs[s->tariff_count++];
    *tariff = *base;
    for (size_t site = first; site < end; site++)
        tariff->price[site] *= factor;
}

static void list_tariffs(search *s, const msense_tariff *found) {
    static const float all[] = {[UNPRICED] = 0, [FOUND] = 1, 0.6F, 1.7F};
    static const float each[] = {0.25F, 1.25F, 5};
    const size_t sites = s->market->workload->site_count;
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        add_tariff(s, found, 0, sites, all[i]);
    for (size_t site = 0; site < sites; site++)
        for (size_t i = 0; found->price[site] > 0 && i < sizeof each / sizeof *each; i++)
            add_tariff(s, found, site, site + 1, each[i]);
}

/* Longest first, by insertion; the order is nearly that of the last search. */
static void sort_bundles(const search *s) {
    const msense_beam *beam = s->beam;
    const float *charges = beam->charges + FOUND * s->market->workload->app_count;
    for (size_t i = 0; i < beam->bundle_count; i++) {
        msense_bundle bundle = beam->bundles[i];
        bundle.weight = (float)bundle.jobs * charges[bundle.app];
        size_t at = i;
        for (; at > 0 && beam->bundles[at - 1].weight < bundle.weight; at--)
            beam->bundles[at] = beam->bundles[at - 1];
        beam->bundles[at] = bundle;
    }
}

static const msense_way *way_of(const search *s, msense_bundle bundle, size_t way) {
    return s->market->ways[s->market->starts[bundle.app] + way];
}

/* By how much a bundle raises a bound, if it goes this way and not its cheapest. */
static float excess(const search *s, msense_bundle bundle, const msense_way *way, size_t tariff) {
    const msense_workload *workload = s->market->workload;
    return (float)bundle.jobs * (msense_charge(way, &s->tariffs[tariff], workload->site_count) -
                                 s->beam->charges[tariff * workload->app_count + bundle.app]);
}

static float cutoff(const search *s) {
    return s->kept_count == MSENSE_BEAM ? s->kept[MSENSE_BEAM - 1].rank : s->best_mj;
}

/* Equal ranks come from the same choices in another order, and one of them will do. */
static void keep(search *s, candidate next) {
    size_t at = s->kept_count;
    while (at > 0 && s->kept[at - 1].rank > next.rank * (1 + 1e-6F))
        at--;
    if (at > 0 && s->kept[at - 1].rank >= next.rank * (1 - 1e-6F))
        return;
    s->kept_count += s->kept_count < MSENSE_BEAM;
    for (size_t i = s->kept_count - 1; i > at; i--)
        s->kept[i] = s->kept[i - 1];
    s->kept[at] = next;
}

static bool has_room(const search *s, const msense_partial *partial, msense_bundle bundle,
                     const msense_way *way) {
    const msense_workload *workload = s->market->workload;
    for (size_t site = 0; site < workload->site_count; site++)
        if (partial->load_ms[site] + (float)bundle.jobs * way->busy_ms[site] >
            workload->capacity_ms[site])
            return false;
    return true;
}

static void try_way(search *s, const msense_partial *partials, size_t count, msense_bundle bundle,
                    size_t index) {
    const msense_way *way = way_of(s, bundle, index);
    float added[MSENSE_MOST_TARIFFS];
    added[FOUND] = excess(s, bundle, way, FOUND);
    bool known = false; /* the others, which most ways are too dear to need */
    for (size_t parent = 0; parent < count; parent++) {
        const msense_partial *partial = &partials[parent];
        if (partial->bounds[FOUND] + added[FOUND] >= cutoff(s) ||
            !has_room(s, partial, bundle, way))
            continue;
        for (size_t i = 0; !known && i < s->tariff_count; i++)
            added[i] = excess(s, bundle, way, i);
        known = true;
        float rank = -INFINITY;
        for (size_t i = 0; i < s->tariff_count; i++)
            rank = partial->bounds[i] + added[i] > rank ? partial->bounds[i] + added[i] : rank;
        if (rank < cutoff(s))
            keep(s, (candidate){rank, {(uint8_t)parent, (uint8_t)index}});
    }
}

static void go_on(const search *s, msense_partial *partial, msense_bundle bundle, size_t index) {
    const msense_way *way = way_of(s, bundle, index);
    for (size_t i = 0; i < s->tariff_count; i++)
        partial->bounds[i] += excess(s, bundle, way, i);
    for (size_t site = 0; site < s->market->workload->site_count; site++)
        partial->load_ms[site] += (float)bundle.jobs * way->busy_ms[site];
}

static void write_counts(const search *s, int32_t *counts) {
    const msense_workload *workload = s->market->workload;
    memset(counts, 0, workload->way_count * sizeof *counts);
    for (size_t step = s->beam->bundle_count, at = 0; step-- > 0;) {
        const msense_bundle bundle = s->beam->bundles[step];
        const msense_choice choice = s->beam->choices[step * MSENSE_BEAM + at];
        counts[way_of(s, bundle, choice.way) - workload->ways] += (int32_t)bundle.jobs;
        at = choice.parent;
    }
}

float msense_search_beam(const msense_market *market, const msense_tariff *tariff,
                         const msense_beam *beam, float best_mj, int32_t *counts) {
    search s = {.market = market, .beam = beam, .best_mj = best_mj, .kept_count = 1};
    list_tariffs(&s, tariff);
    msense_partial *partials = beam->partials;
    partials[0] = (msense_partial){0};
    for (size_t i = 0; i < s.tariff_count; i++)
        partials[0].bounds[i] = msense_lower_bound(
            market, &s.tariffs[i], beam->charges + i * market->workload->app_count, NULL);
    sort_bundles(&s);

    for (size_t step = 0; step < beam->bundle_count; step++) {
        const msense_bundle bundle = beam->bundles[step];
        const size_t count = s.kept_count;
        s.kept_count = 0;
        for (size_t i = 0; i < market->starts[bundle.app + 1] - market->starts[bundle.app]; i++)
            try_way(&s, partials, count, bundle, i);
        if (s.kept_count == 0)
            return best_mj;
        msense_partial *next = beam->partials + (step % 2 == 0 ? MSENSE_BEAM : 0);
        for (size_t i = 0; i < s.kept_count; i++) {
            const msense_choice choice = beam->choices[step * MSENSE_BEAM + i] = s.kept[i].choice;
            next[i] = partials[choice.parent];
            go_on(&s, &next[i], bundle, choice.way);
        }
        partials = next;
    }
    write_counts(&s, counts);
    return partials[0].bounds[UNPRICED];
}
