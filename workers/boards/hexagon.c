/* qemu-hexagon, which runs Linux programs. */
#include "port.h"

#if defined(__hexagon__)

enum { SYS_READ = 63, SYS_WRITE = 64, SYS_EXIT_GROUP = 94 };

static long system_call(long number, uintptr_t first, uintptr_t second, uintptr_t third) {
    register long r6 __asm__("r6") = number;
    register uintptr_t r0 __asm__("r0") = first;
    register uintptr_t r1 __asm__("r1") = second;
    register uintptr_t r2 __asm__("r2") = third;
    __asm__ volatile("trap0(#1)" : "+r"(r0) : "r"(r6), "r"(r1), "r"(r2) : "memory");
    return (long)r0;
}

size_t board_transfer(int stream, uintptr_t data, size_t size) {
    const long moved =
        system_call(stream == BOARD_INPUT ? SYS_READ : SYS_WRITE, (uintptr_t)stream, data, size);
    return moved > 0 ? (size_t)moved : 0;
}

void board_exit(int status) {
    for (;;)
        system_call(SYS_EXIT_GROUP, (uintptr_t)status, 0, 0);
}

/* qemu counts packets in control register 20, which real chips lack and assemblers refuse to name.
 * The word is "r0 = c20". */
__attribute__((noinline)) uint32_t board_clock(void) {
    register uint32_t packets __asm__("r0");
    __asm__ volatile(".word 0x6a14c000" : "=r"(packets));
    return packets;
}

__asm__(".section .vectors, \"ax\"; .global board_reset\n"
        "board_reset: r29 = ##board_stack_top\n jump board_start\n .text");

#endif
