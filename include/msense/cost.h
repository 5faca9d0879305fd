/* Turning counted work into modelled time and energy. */
#ifndef MSENSE_COST_H
#define MSENSE_COST_H

#include "msense/base.h"

MSENSE_BEGIN_DECLARATIONS

typedef struct msense_processor {
    double ticks_per_second; /* packets, instructions or nanoseconds */
    double active_mw;
} msense_processor;

typedef struct msense_cost {
    double ms;
    double mj;
} msense_cost;

msense_cost msense_cost_of(const msense_processor *processor, double ticks);

MSENSE_END_DECLARATIONS

#endif
