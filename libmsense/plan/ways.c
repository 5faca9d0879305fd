/* Lists the placements of an app that a schedule might want. */
#include "plan/maui.h"

typedef struct listing {
    const msense_wiring *wiring;
    msense_way *ways;
    int32_t *placements;
    size_t count;
} listing;

static bool beats(const msense_way *a, const msense_way *b) {
    bool better = a->mj <= b->mj && (a->awake & ~b->awake) == 0;
    for (size_t site = 0; better && site < MSENSE_MAX_SITES; site++)
        better = a->busy_ms[site] <= b->busy_ms[site];
    return better;
}

static void set_way(listing *list, size_t index, msense_way way, const int32_t *places) {
    const size_t stages = list->wiring->app.stage_count;
    list->ways[index] = way;
    memmove(list->placements + index * stages, places, stages * sizeof *places);
}

/* Once the list is full, it takes a way only in place of one that this beats. */
static void consider(listing *list, const int32_t *places) {
    const msense_app *app = &list->wiring->app;
    const msense_estimate estimate = msense_estimate_of(list->wiring, places);
    if (!msense_is_allowed(app, &estimate))
        return;
    msense_way way = {.awake = estimate.awake};
    for (size_t site = 0; site < app->site_count; site++) {
        way.mj += (float)estimate.site_mj[site];
        way.busy_ms[site] = (float)estimate.site_ms[site];
    }
    for (size_t i = 0; i < list->count; i++)
        if (beats(&list->ways[i], &way))
            return;
    for (size_t i = list->count; i-- > 0;)
        if (beats(&way, &list->ways[i])) {
            const size_t last = --list->count;
            set_way(list, i, list->ways[last], list->placements + last * app->stage_count);
        }
    if (list->count < MSENSE_MAX_WAYS)
        set_way(list, list->count++, way, places);
}

static void consider_cut(listing *list, size_t cut, int32_t *places) {
    const msense_app *app = &list->wiring->app;
    for (size_t before = 0; before < app->site_count; before++)
        for (size_t after = 0; after < app->site_count; after++) {
            if ((before == after) != (cut == 0))
                continue;
            for (size_t i = 0; i < app->stage_count; i++)
                places[i] = (int32_t)(i < cut ? before : after);
            consider(list, places);
        }
}

/* The most telling come first, in case the list fills: no cut, MAUI's, and then one in the middle,
 * at the quarters, and so on. */
static void list_all(listing *list, msense_search *search, int32_t *places) {
    const msense_app *app = &list->wiring->app;
    consider_cut(list, 0, places);
    for (uint32_t sites = 1; sites < 1U << app->site_count; sites += 2)
        if (msense_awake_for(app, sites) == sites &&
            msense_search_sites(search, sites, INFINITY, places) < INFINITY)
            consider(list, places);
    for (size_t step = MSENSE_MAX_STAGES / 2; step > 0; step /= 2)
        for (size_t cut = step; cut < app->stage_count; cut += 2 * step)
            consider_cut(list, cut, places);
}

msense_status msense_list_ways(const msense_app *app, msense_allocator allocator, msense_way *ways,
                               size_t ways_size, int32_t *chosen, size_t chosen_size,
                               size_t *listed, msense_error *error) {
    msense_wiring wiring;
    MSENSE_TRY(msense_wire(app, &wiring, error));
    MSENSE_REQUIRE(ways_size >= MSENSE_MAX_WAYS &&
                       chosen_size / app->stage_count >= MSENSE_MAX_WAYS,
                   "ways and chosen need room for %zu placements", (size_t)MSENSE_MAX_WAYS);
    msense_pool pool = {.allocator = allocator};
    msense_search *search = msense_new_search(&wiring, &pool);
    int32_t *places = MSENSE_TAKE(&pool, int32_t, app->stage_count);
    listing list = {&wiring, ways, chosen, 0};
    const bool failed = pool.failed;
    if (!failed)
        list_all(&list, search, places);
    msense_pool_release(&pool);
    *listed = list.count;
    return failed ? msense_out_of_memory(error) : MSENSE_OK;
}
