/* The best clock that a process has, for msense_stream_config and msense_worker_config. */
#ifndef MSENSE_WORKERS_CLOCK_H
#define MSENSE_WORKERS_CLOCK_H

#include <msense.h>

#if defined(__hexagon__)

#define PROCESS_TICK MSENSE_TICK_PACKET

/* qemu counts packets in control register 20, which real chips lack and assemblers refuse to name.
 * The word is "r0 = c20". */
__attribute__((noinline)) static uint32_t process_clock(void) {
    register uint32_t packets __asm__("r0");
    __asm__ volatile(".word 0x6a14c000" : "=r"(packets));
    return packets;
}

#else

#include <time.h>

#define PROCESS_TICK MSENSE_TICK_NANOSECOND

static uint32_t process_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint32_t)now.tv_sec * 1000000000U + (uint32_t)now.tv_nsec;
}

#endif
#endif
