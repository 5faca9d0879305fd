#include "plan/calls.h"

static bool is_amount(double number) {
    return number >= 0 && isfinite(number);
}

static bool is_cost(msense_cost cost) {
    return is_amount(cost.ms) && is_amount(cost.mj);
}

static msense_status check_app(const msense_app *app, msense_error *error) {
    MSENSE_REQUIRE(app->site_count >= 1 && app->site_count <= MSENSE_MAX_SITES,
                   "there must be from 1 to %zu sites", (size_t)MSENSE_MAX_SITES);
    MSENSE_REQUIRE(app->stage_count >= 1 && app->stage_count <= MSENSE_MAX_STAGES,
                   "there must be from 1 to %zu stages", (size_t)MSENSE_MAX_STAGES);
    MSENSE_REQUIRE(is_amount(app->input_bytes) && app->limit_ms >= 0,
                   "input_bytes and limit_ms must be 0 or more");
    for (size_t i = 0; i < app->site_count; i++) {
        const msense_site *site = &app->sites[i];
        MSENSE_REQUIRE(is_amount(site->active_mw) && is_cost(site->wake) && is_cost(site->call) &&
                           is_cost(site->send) && is_cost(site->receive) && site->memory >= 0,
                       "site %zu: its figures must be finite, and 0 or more", i);
        MSENSE_REQUIRE(site->via == 0 || site->via < i, "site %zu: via must be an earlier site", i);
    }
    for (size_t i = 0; i < app->stage_count; i++) {
        const msense_demand *stage = &app->stages[i];
        bool valid = is_amount(stage->bytes) && is_amount(stage->memory);
        for (size_t site = 0; site < app->site_count; site++)
            valid &= stage->ms[site] >= 0;
        MSENSE_REQUIRE(valid, "stage %zu: its bytes, memory and times must be 0 or more", i);
        MSENSE_REQUIRE(stage->input <= i && stage->second_input <= i,
                       "stage %zu reads a value that does not exist yet", i);
    }
    return MSENSE_OK;
}

msense_status msense_wire(const msense_app *app, msense_wiring *wiring, msense_error *error) {
    MSENSE_TRY(check_app(app, error));
    wiring->app = *app;
    uint16_t *until = wiring->wanted_until; /* so far, which a call must start from to fetch it */
    until[0] = 0;
    for (size_t i = 0; i < app->stage_count; i++) {
        const msense_demand *stage = &app->stages[i];
        wiring->fetched_from[i][0] = until[stage->input];
        wiring->fetched_from[i][1] = until[stage->second_input];
        until[stage->input] = until[stage->second_input] = until[i + 1] = (uint16_t)(i + 1);
    }
    for (size_t i = 0; i < app->stage_count; i++)
        until[i + 1] = app->stages[i].delivered ? UINT16_MAX : until[i + 1];
    return MSENSE_OK;
}

uint32_t msense_awake_for(const msense_app *app, uint32_t sites) {
    for (size_t site = app->site_count - 1; site > 0; site--)
        sites |= (uint32_t)msense_has_site(sites, site) << app->sites[site].via;
    return sites | 1;
}

msense_cost msense_waking(const msense_app *app, uint32_t awake) {
    msense_cost total = {0};
    for (size_t site = 0; site < app->site_count; site++)
        if (msense_has_site(awake, site))
            total = msense_add_costs(total, app->sites[site].wake);
    return total;
}

msense_estimate msense_estimate_of(const msense_wiring *wiring, const int32_t *places) {
    const msense_app *app = &wiring->app;
    msense_estimate estimate = {.fits = true};
    double memory[MSENSE_MAX_SITES] = {0};
    for (size_t first = 0; first < app->stage_count;) {
        msense_site_call call = {.site = (size_t)places[first], .first = first, .end = first};
        msense_cost cost;
        do
            cost = msense_extend_call(wiring, &call);
        while (call.end < app->stage_count && places[call.end] == places[first]);
        estimate.site_ms[call.site] += cost.ms;
        estimate.site_mj[call.site] += cost.mj;
        estimate.awake |= 1U << call.site;
        memory[call.site] += call.memory;
        first = call.end;
    }
    estimate.awake = msense_awake_for(app, estimate.awake);
    msense_cost total = msense_waking(app, estimate.awake);
    for (size_t site = 0; site < app->site_count; site++) {
        total =
            msense_add_costs(total, (msense_cost){estimate.site_ms[site], estimate.site_mj[site]});
        estimate.fits &= memory[site] <= app->sites[site].memory;
    }
    estimate.ms = total.ms;
    estimate.mj = total.mj;
    return estimate;
}

msense_status msense_estimate_placement(const msense_app *app, const int32_t *places, size_t stages,
                                        msense_estimate *estimate, msense_error *error) {
    msense_wiring wiring;
    MSENSE_TRY(msense_wire(app, &wiring, error));
    MSENSE_REQUIRE(stages == app->stage_count, "places: %zu were given for %zu stages", stages,
                   app->stage_count);
    for (size_t i = 0; i < stages; i++)
        MSENSE_REQUIRE((size_t)places[i] < app->site_count, "places: stage %zu has no site", i);
    *estimate = msense_estimate_of(&wiring, places);
    return MSENSE_OK;
}
