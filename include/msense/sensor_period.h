/* How long a sensor may sleep, given how long the present activity tends to last (OpenSense's
 * Algorithm 1). Times are whole ticks of any length. A change of activity is noticed at the next
 * sample, and is on time if that comes within `latency`. */
#ifndef MSENSE_SENSOR_PERIOD_H
#define MSENSE_SENSOR_PERIOD_H

#include "msense/base.h"

MSENSE_BEGIN_DECLARATIONS

/* The longest period, up to the shortest of an activity's past `durations`, that would have been on
 * time for all of them. It takes sampling to start with the activity, and on a long history it
 * comes down to latency + 1. */
msense_status msense_sensor_period(const uint32_t *durations, size_t duration_count,
                                   uint32_t latency, uint32_t *period, msense_error *error);

/* The longest period, up to the shortest duration, that would have been on time for a `share` of
 * them, and also is for that share of changes that fall anywhere between two samples. The second
 * condition is what carries over to durations that have not been seen. */
msense_status msense_sensor_period_for_share(const uint32_t *durations, size_t duration_count,
                                             uint32_t latency, double share, uint32_t *period,
                                             msense_error *error);

typedef struct msense_activity {
    uint32_t label;
    uint32_t duration;
    uint32_t latency; /* within which its end is to be noticed */
} msense_activity;

typedef struct msense_replay {
    uint64_t transmissions;
    uint64_t lateness; /* summed over the activities that were seen */
    uint64_t worst;
    size_t late;   /* activities whose end was noticed after their latency */
    size_t unseen; /* activities that began and ended between two samples */
} msense_replay;

/* Samples a trace at the period of the activity last seen, which is the first one to begin with. */
msense_status msense_replay_trace(const msense_activity *trace, size_t activity_count,
                                  const uint32_t *periods, size_t period_count,
                                  msense_replay *replay, msense_error *error);

MSENSE_END_DECLARATIONS

#endif
