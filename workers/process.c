/* msense-worker: serves models over its standard input and output. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */

#include "clock.h"

#include <stdio.h>
#include <stdlib.h>

/* Pages that no model touches cost nothing. */
enum { MEMORY_BYTES = 1 << 29 };

/* Replies are buffered until the worker next has to wait. */
static bool read_input(void *user, void *data, size_t size) {
    (void)user;
    return fflush(stdout) == 0 && fread(data, 1, size, stdin) == size;
}

static bool write_output(void *user, const void *data, size_t size) {
    (void)user;
    return fwrite(data, 1, size, stdout) == size;
}

int main(void) {
    const msense_worker_config config = {.kinds = msense_all_stages,
                                         .memory = malloc(MEMORY_BYTES),
                                         .memory_size = MEMORY_BYTES,
                                         .clock = process_clock,
                                         .tick = PROCESS_TICK};
    const bool served = config.memory && msense_serve((msense_link){read_input, write_output, NULL},
                                                      &config) == MSENSE_OK;
    free(config.memory);
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}
