#include "msense/cost.h"

#include "base/portable.h"

static msense_cost drawing(double mw, double ms) {
    return (msense_cost){.ms = ms, .mj = mw * ms / 1000};
}

msense_cost msense_cost_of(const msense_processor *processor, double ticks) {
    return drawing(processor->active_mw, ticks / processor->ticks_per_second * 1000);
}

static msense_cost per_byte(double mbps, double mw) {
    return drawing(mw, 8 / (mbps * 1000));
}

msense_site msense_radio_site(const msense_radio *radio, double interval_ms) {
    const bool sleeps = interval_ms > radio->tail_ms;
    msense_cost wake = drawing(radio->wake_mw, sleeps ? radio->wake_ms : 0);
    wake.mj += drawing(radio->tail_mw, sleeps ? radio->tail_ms : interval_ms).mj;

    /* A radio that never sleeps is paid for already, up to the tail's power. */
    const double unpaid_mw = sleeps ? radio->base_mw : radio->base_mw - radio->tail_mw;
    const double base_mw = unpaid_mw > 0 ? unpaid_mw : 0;
    return (msense_site){
        .active_mw = base_mw,
        .wake = wake,
        .call = drawing(base_mw, radio->round_trip_ms),
        .send = per_byte(radio->up_mbps, base_mw + radio->up_mw_per_mbps * radio->up_mbps),
        .receive = per_byte(radio->down_mbps, base_mw + radio->down_mw_per_mbps * radio->down_mbps),
        .memory = INFINITY};
}
