/* Start-up, streams and the watch on the stack, for every board. */
#include "port.h"

int main(void);

extern uint32_t board_data_image[], board_data_start[], board_data_end[];
extern uint32_t board_bss_start[], board_bss_end[];

/* Stack words that still hold this were never used. */
#define PAINT 0x5afe57acU

static size_t transfer_all(int stream, uintptr_t data, size_t size) {
    size_t done = 0;
    for (size_t moved = 1; done < size && moved > 0; done += moved)
        moved = board_transfer(stream, data + done, size - done);
    return done;
}

size_t board_read_some(void *data, size_t size) {
    return transfer_all(BOARD_INPUT, (uintptr_t)data, size);
}

bool board_read(void *data, size_t size) {
    return board_read_some(data, size) == size;
}

bool board_write(const void *data, size_t size) {
    return transfer_all(BOARD_OUTPUT, (uintptr_t)data, size) == size;
}

size_t board_stack_peak(void) {
    const uint32_t *word = board_stack_bottom;
    while (*word == PAINT)
        word++;
    return (uintptr_t)board_stack_top - (uintptr_t)word;
}

__attribute__((noinline)) void board_forget_stack(void) {
    const uintptr_t below_this_frame = (uintptr_t)__builtin_frame_address(0) - 64;
    for (volatile uint32_t *word = board_stack_bottom; (uintptr_t)word < below_this_frame; word++)
        *word = PAINT;
}

static void report(const char *text) {
    transfer_all(BOARD_ERRORS, (uintptr_t)text, __builtin_strlen(text));
}

void board_fail(const char *message) {
    report(message);
    board_exit(1);
}

static void report_stack(size_t bytes) {
    char text[] = "stack: 00000000 bytes\n";
    for (char *digit = &text[14]; bytes > 0; bytes /= 10)
        *digit-- = (char)('0' + bytes % 10);
    report(text);
}

void board_start(void) {
    const uint32_t *image = board_data_image;
    for (volatile uint32_t *word = board_data_start; word < board_data_end; word++)
        *word = *image++;
    for (volatile uint32_t *word = board_bss_start; word < board_bss_end; word++)
        *word = 0;
    board_forget_stack();
    const int status = main();
    if (board_stack_bottom[0] != PAINT)
        board_fail("the stack overflowed\n");
    report_stack(board_stack_peak());
    board_exit(status);
}
