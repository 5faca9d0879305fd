/* The least firmware that reaches all inference code, to show that it links without a C library. */
#include <msense.h>

static uint8_t memory[8192];

static bool read_uart(void *user, void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)data)[i] = *(volatile uint8_t *)user;
    return true;
}

static bool write_uart(void *user, const void *data, size_t size) {
    for (size_t i = 0; i < size; i++)
        *(volatile uint8_t *)user = ((const uint8_t *)data)[i];
    return true;
}

void reset(void) { /* NOLINT(misc-use-internal-linkage): the entry point */
    uint8_t uart = 0;
    const msense_worker_config config = {msense_all_stages, memory, sizeof memory, NULL,
                                         MSENSE_TICK_NONE};
    msense_serve((msense_link){read_uart, write_uart, &uart}, &config);
}
