#include "msense/cost.h"

msense_cost msense_cost_of(const msense_processor *processor, double ticks) {
    const double seconds = ticks / processor->ticks_per_second;
    return (msense_cost){.ms = seconds * 1000, .mj = seconds * processor->active_mw};
}
