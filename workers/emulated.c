/* The worker for the boards in boards/, and a pattern for one on real hardware. */
#include "boards/board.h"

#include <msense.h>

#ifndef MEMORY_BYTES
#define MEMORY_BYTES 8192
#endif

#if defined(__hexagon__)
#define TICK MSENSE_TICK_PACKET
#else
#define TICK MSENSE_TICK_INSTRUCTION
#endif

static bool read_input(void *user, void *data, size_t size) {
    (void)user;
    return board_read(data, size);
}

static bool write_output(void *user, const void *data, size_t size) {
    (void)user;
    return board_write(data, size);
}

static size_t stack_peak(void) {
    const size_t peak = board_stack_peak();
    board_forget_stack();
    return peak;
}

int main(void) {
    static BOARD_UNINITIALIZED uint8_t memory[MEMORY_BYTES];
    const msense_worker_config config = {.kinds = msense_all_stages,
                                         .memory = memory,
                                         .memory_size = sizeof memory,
                                         .clock = board_clock,
                                         .tick = TICK,
                                         .stack_peak = stack_peak};
    return msense_serve((msense_link){read_input, write_output, NULL}, &config) != MSENSE_OK;
}
