/* What a program without an operating system or a C library gets from an emulated board. It starts
 * at `int main(void)`, whose result is the emulator's exit status. */
#ifndef MSENSE_BOARD_H
#define MSENSE_BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For a large array that start-up need not zero. */
#define BOARD_UNINITIALIZED __attribute__((section(".noinit")))

/* Move exactly `size` bytes from the emulator's standard input, or to its standard output. */
bool board_read(void *data, size_t size);
bool board_write(const void *data, size_t size);

/* Reads `size` bytes, or fewer where the input ends, and returns how many. */
size_t board_read_some(void *data, size_t size);

/* Instructions so far, or on Hexagon packets. It wraps around. */
uint32_t board_clock(void);

/* The most bytes of stack in use since start-up, or since board_forget_stack. */
size_t board_stack_peak(void);
void board_forget_stack(void);

#endif
