/* Between runtime.c, which all boards share, and the file of each processor. */
#ifndef MSENSE_BOARD_PORT_H
#define MSENSE_BOARD_PORT_H

#include "board.h"

enum { BOARD_INPUT, BOARD_OUTPUT, BOARD_ERRORS };

/* From the linker script. */
extern uint32_t board_stack_bottom[], board_stack_top[];

/* The processor's `board_reset` calls this once there is a stack. */
_Noreturn void board_start(void);
_Noreturn void board_fail(const char *message);

/* Reads from BOARD_INPUT, or writes to another stream. Returns the bytes moved; 0 at the end. */
size_t board_transfer(int stream, uintptr_t data, size_t size);
_Noreturn void board_exit(int status);

/* On Arm, semihosting.c makes those two of this call to the emulator or debugger. */
uintptr_t board_semihost(uintptr_t operation, const uintptr_t *arguments);

#endif
