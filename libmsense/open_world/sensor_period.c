#include "msense/sensor_period.h"

#include "base/error.h"

/* From the end of a duration to the first sample at or after it. No period is 0. */
static uint32_t overshoot(uint32_t duration, uint32_t period) {
    return (period - duration % period) % period; /* NOLINT(clang-analyzer-core.DivideZero) */
}

/* The period itself if few enough are late. Otherwise the longest that could be on time for one of
 * those, which needs at least as many samples as it does now. */
static uint32_t next_to_try(const uint32_t *durations, size_t count, uint32_t period,
                            uint32_t latency, size_t most_late) {
    size_t late = 0;
    uint64_t next = 0;
    for (size_t i = 0; i < count && late <= most_late; i++)
        if (overshoot(durations[i], period) > latency) {
            const uint64_t fitting =
                ((uint64_t)durations[i] + latency) / (durations[i] / period + 1);
            next = fitting > next ? fitting : next;
            late++;
        }
    return late <= most_late ? period : (uint32_t)next;
}

/* A period of 1 is never late, so there always is an answer. */
static msense_status search(const uint32_t *durations, size_t count, uint32_t latency,
                            uint32_t longest, size_t most_late, uint32_t *period,
                            msense_error *error) {
    MSENSE_REQUIRE(count > 0, "durations: a period needs at least one");
    for (size_t i = 0; i < count; i++) {
        MSENSE_REQUIRE(durations[i] > 0, "durations: number %zu is shorter than a tick", i);
        longest = durations[i] < longest ? durations[i] : longest;
    }
    do {
        *period = longest;
        longest = next_to_try(durations, count, longest, latency, most_late);
    } while (longest < *period);
    return MSENSE_OK;
}

msense_status msense_sensor_period(const uint32_t *durations, size_t duration_count,
                                   uint32_t latency, uint32_t *period, msense_error *error) {
    return search(durations, duration_count, latency, UINT32_MAX, 0, period, error);
}

msense_status msense_sensor_period_for_share(const uint32_t *durations, size_t duration_count,
                                             uint32_t latency, double share, uint32_t *period,
                                             msense_error *error) {
    MSENSE_REQUIRE(share > 0 && share <= 1, "share must be above 0, and at most 1");
    /* Of the ticks in a period, latency + 1 are near enough to its end. The nudges keep whole
     * numbers from rounding down. */
    const double longest = ((double)latency + 1) / share + 1e-6;
    const size_t most_late = (size_t)((1 - share) * (double)duration_count + 1e-6);
    return search(durations, duration_count, latency,
                  longest < UINT32_MAX ? (uint32_t)longest : UINT32_MAX, most_late, period, error);
}

msense_status msense_replay_trace(const msense_activity *trace, size_t activity_count,
                                  const uint32_t *periods, size_t period_count,
                                  msense_replay *replay, msense_error *error) {
    msense_replay totals = {0};
    uint32_t asleep = 0; /* how far into the next activity */
    for (size_t i = 0; i < activity_count; i++) {
        MSENSE_REQUIRE(trace[i].label < period_count && periods[trace[i].label] > 0,
                       "trace: activity %zu has no period", i);
        MSENSE_REQUIRE(trace[i].duration > 0, "trace: activity %zu is shorter than a tick", i);
        if (asleep >= trace[i].duration) {
            asleep -= trace[i].duration;
            totals.unseen++;
            continue;
        }
        const uint32_t period = periods[trace[i].label];
        const uint32_t left = trace[i].duration - asleep;
        asleep = overshoot(left, period);
        totals.transmissions += left / period + (asleep > 0);
        totals.lateness += asleep;
        totals.worst = asleep > totals.worst ? asleep : totals.worst;
        totals.late += asleep > trace[i].latency;
    }
    *replay = totals;
    return MSENSE_OK;
}
