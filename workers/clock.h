/* The best clock that a process has, for msense_stream_config and msense_worker_config. */
#ifndef MSENSE_WORKERS_CLOCK_H
#define MSENSE_WORKERS_CLOCK_H

#include <msense.h>
#include <time.h>

#define PROCESS_TICK MSENSE_TICK_NANOSECOND

static uint32_t process_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000000000U + (uint32_t)now.tv_nsec;
}

#endif
