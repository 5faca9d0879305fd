/* qemu's `virt` board. As a whole machine it counts instructions, which qemu-user cannot. */
#include "port.h"

#if defined(__aarch64__)

#define SET(name, value) __asm__ volatile("msr " name ", %0; isb" ::"r"((uint64_t)(value)))

uint32_t board_clock(void) {
    uint64_t instructions;
    __asm__ volatile("mrs %0, pmevcntr0_el0" : "=r"(instructions));
    return (uint32_t)instructions;
}

uintptr_t board_semihost(uintptr_t operation, const uintptr_t *arguments) {
    register uintptr_t result __asm__("x0") = operation;
    register const uintptr_t *block __asm__("x1") = arguments;
    __asm__ volatile("hlt 0xf000" : "+r"(result) : "r"(block) : "memory");
    return result;
}

/* Without translation all memory counts as a device's, which takes no unaligned access. So the
 * second GiB, where RAM is, is mapped to itself as ordinary memory. */
static void map_memory(void) {
    static const _Alignas(64) uint64_t blocks[4] = {[1] = 0x40000000 | 0x701};
    SET("mair_el1", 0xff);
    SET("tcr_el1", 1 << 23 | 32); /* one table, for 32-bit addresses */
    SET("ttbr0_el1", blocks);
    SET("sctlr_el1", 0x30d01805); /* translation and caches on */
}

__attribute__((used)) static void prepare(void) {
    map_memory();
    SET("pmevtyper0_el0", 8); /* instructions retired */
    SET("pmcntenset_el0", 1);
    SET("pmcr_el0", 1);
    board_start();
}

/* Vector registers are switched on first. Faults land 0x200 after the start of the vectors. */
__asm__(".section .vectors, \"ax\"; .global board_reset; board_reset:;"
        "mov x0, 3 << 20; msr cpacr_el1, x0; adr x0, board_reset; msr vbar_el1, x0; isb;"
        "ldr x0, =board_stack_top; mov sp, x0; b prepare;"
        ".org 0x200; ldr x0, =board_stack_top; mov sp, x0; adr x0, 1f; b board_fail;"
        "1: .asciz \"the processor faulted\\n\"; .align 3; .ltorg; .text");

#endif
