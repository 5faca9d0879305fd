/* Schedules the workloads on its input, on an emulated board, and says how many ticks each took. */
#include "board.h"

#include <msense.h>

enum { MOST_APPS = 64, MOST_WAYS = 4096, MEMORY_BYTES = 32768 };

static msense_way ways[MOST_WAYS];
static uint32_t jobs[MOST_APPS];
static float capacity_ms[MSENSE_MAX_SITES];
static float wake_mj[MSENSE_MAX_SITES];
static int32_t counts[MOST_WAYS];
static uint8_t memory[MEMORY_BYTES];

int main(void) {
    for (uint32_t sizes[3]; board_read(sizes, sizeof sizes);) {
        const msense_workload workload = {ways,        sizes[0], jobs,    sizes[1],
                                          capacity_ms, wake_mj,  sizes[2]};
        if (sizes[0] > MOST_WAYS || sizes[1] > MOST_APPS || sizes[2] > MSENSE_MAX_SITES ||
            !board_read(ways, sizes[0] * sizeof *ways) ||
            !board_read(jobs, sizes[1] * sizeof *jobs) ||
            !board_read(capacity_ms, sizes[2] * sizeof(float)) ||
            !board_read(wake_mj, sizes[2] * sizeof(float)))
            return 1;
        const uint32_t start = board_clock();
        const msense_status status =
            msense_schedule(&workload, memory, sizeof memory, counts, sizes[0], NULL);
        const uint32_t reply[] = {board_clock() - start, status};
        if (!board_write(reply, sizeof reply) || !board_write(counts, sizes[0] * sizeof *counts))
            return 1;
    }
    return 0;
}
