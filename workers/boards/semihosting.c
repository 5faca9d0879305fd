/* Streams and exit by Arm's semihosting, which emulators and debug probes answer. */
#include "port.h"

enum { SYS_OPEN = 0x01, SYS_WRITE = 0x05, SYS_READ = 0x06, SYS_EXIT_EXTENDED = 0x20 };
enum { APPLICATION_EXIT = 0x20026 };

/* The console is opened as "r", "w" or "a", which are the modes 0, 4 and 8. No handle is 0. */
static uintptr_t handle_of(int stream) {
    static uintptr_t handles[3];
    if (handles[stream] == 0)
        handles[stream] =
            board_semihost(SYS_OPEN, (uintptr_t[]){(uintptr_t)":tt", 4 * (uintptr_t)stream, 3});
    return handles[stream];
}

size_t board_transfer(int stream, uintptr_t data, size_t size) {
    const uintptr_t left = board_semihost(stream == BOARD_INPUT ? SYS_READ : SYS_WRITE,
                                          (uintptr_t[]){handle_of(stream), data, size});
    return left < size ? size - left : 0;
}

void board_exit(int status) {
    for (;;)
        board_semihost(SYS_EXIT_EXTENDED, (uintptr_t[]){APPLICATION_EXIT, (uintptr_t)status});
}
