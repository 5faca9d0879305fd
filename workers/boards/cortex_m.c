/* qemu's Cortex-M boards: microbit (M0), mps2-an385 (M3), mps2-an386 (M4) and mps3-an547 (M55). */
#include "port.h"

#if defined(__thumb__)

#define REGISTER(address) (*(volatile uint32_t *)(address))

/* SysTick has only 24 bits, so each board's own timer is read. */
#if __ARM_ARCH == 6
#define TICKS_PER_MICROSECOND 16
enum { TIMER = 0x40008000, START = 0, CAPTURE = 0x40, BITS = 0x508, PRESCALE = 0x510, CC = 0x540 };

static void start_timer(void) {
    REGISTER(TIMER + BITS) = 3; /* 32 */
    REGISTER(TIMER + PRESCALE) = 0;
    REGISTER(TIMER + START) = 1;
}

static uint32_t read_timer(void) {
    REGISTER(TIMER + CAPTURE) = 1;
    return REGISTER(TIMER + CC);
}
#else
#define TICKS_PER_MICROSECOND (__ARM_ARCH == 7 ? 25 : 20)
#define FPGA_COUNTER (__ARM_ARCH == 7 ? 0x40028018 : 0x49302018)

static void start_timer(void) {}

static uint32_t read_timer(void) {
    return REGISTER(FPGA_COUNTER);
}
#endif

/* Under `-icount shift=7` an instruction takes 128 ns. That is over two ticks, so rounding each
 * interval gives its instructions exactly. */
uint32_t board_clock(void) {
    static uint32_t ticks;
    static uint32_t instructions;
    const uint32_t per_tick = (1000 << 16) / (128 * TICKS_PER_MICROSECOND); /* in 65536ths */
    const uint32_t elapsed = read_timer() - ticks;
    ticks += elapsed;
    instructions += (elapsed >> 16) * per_tick + (((elapsed & 0xffff) * per_tick + 0x8000) >> 16);
    return instructions;
}

uintptr_t board_semihost(uintptr_t operation, const uintptr_t *arguments) {
    register uintptr_t result __asm__("r0") = operation;
    register const uintptr_t *block __asm__("r1") = arguments;
    __asm__ volatile("bkpt 0xab" : "+r"(result) : "r"(block) : "memory");
    return result;
}

void board_reset(void) {
#if defined(__ARM_FP)
    REGISTER(0xe000ed88) |= 0xf << 20; /* CPACR: the FPU starts switched off */
    __asm__ volatile("dsb; isb" ::: "memory");
#endif
    start_timer();
    board_start();
}

/* The stack may be what failed, so this starts it afresh. */
__attribute__((naked)) static void fault(void) {
    __asm__(
        "ldr r0, =board_stack_top; mov sp, r0; ldr r0, =1f; bl board_fail;"
        "1: .asciz \"the processor faulted, perhaps because the stack overflowed\\n\"; .align 2");
}

/* No other exception is enabled, so all faults come to HardFault. */
__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*reset)(void);
    void (*nmi)(void);
    void (*hard_fault)(void);
} vectors = {board_stack_top, board_reset, fault, fault};

#endif
