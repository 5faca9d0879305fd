/* What placements cost. A call is a run of neighbouring stages on one site. Its cost depends on no
 * other call, since all values pass through home. */
#ifndef MSENSE_PLAN_CALLS_H
#define MSENSE_PLAN_CALLS_H

#include "base/pool.h"
#include "msense/plan.h"

/* An app that has been checked, and who reads its values. */
typedef struct msense_wiring {
    msense_app app;

    /* Per value: a call that goes on to here need not bring it back. */
    uint16_t wanted_until[MSENSE_MAX_STAGES + 1];

    /* Per input of a stage: a call that starts here or later does not have it yet. */
    uint16_t fetched_from[MSENSE_MAX_STAGES][2];
} msense_wiring;

msense_status msense_wire(const msense_app *app, msense_wiring *wiring, msense_error *error);

/* Start with only `site`, `first` and an `end` equal to that. */
typedef struct msense_site_call {
    size_t site;
    size_t first;
    size_t end;
    double bytes_in;
    double bytes_out;
    double memory;
    double busy_ms;
} msense_site_call;

static inline double msense_value_bytes(const msense_app *app, size_t value) {
    return value == 0 ? app->input_bytes : app->stages[value - 1].bytes;
}

/* Takes in the next stage, and returns what the call then costs. */
static inline msense_cost msense_extend_call(const msense_wiring *wiring, msense_site_call *call) {
    const size_t index = call->end++;
    const msense_demand *stage = &wiring->app.stages[index];
    for (size_t i = 0; i < (stage->input == stage->second_input ? 1U : 2U); i++) {
        const size_t value = i == 0 ? stage->input : stage->second_input;
        if (call->first >= wiring->fetched_from[index][i])
            call->bytes_in += msense_value_bytes(&wiring->app, value);
        else if (value > call->first && wiring->wanted_until[value] == call->end)
            call->bytes_out -= msense_value_bytes(&wiring->app, value);
    }
    call->bytes_out += wiring->wanted_until[call->end] > call->end ? stage->bytes : 0;
    call->memory += stage->memory;
    call->busy_ms += stage->ms[call->site];

    const msense_site *site = &wiring->app.sites[call->site];
    if (call->busy_ms == INFINITY)
        return (msense_cost){INFINITY, INFINITY};
    return (msense_cost){site->call.ms + call->busy_ms + call->bytes_in * site->send.ms +
                             call->bytes_out * site->receive.ms,
                         site->call.mj + call->busy_ms * site->active_mw / 1000 +
                             call->bytes_in * site->send.mj + call->bytes_out * site->receive.mj};
}

static inline msense_cost msense_add_costs(msense_cost a, msense_cost b) {
    return (msense_cost){a.ms + b.ms, a.mj + b.mj};
}

static inline bool msense_has_site(uint32_t sites, size_t site) {
    return sites >> site & 1;
}

/* Those sites, home, and the sites that they are reached through. */
uint32_t msense_awake_for(const msense_app *app, uint32_t sites);

msense_cost msense_waking(const msense_app *app, uint32_t awake);

msense_estimate msense_estimate_of(const msense_wiring *wiring, const int32_t *places);

#endif
