/* In place of zig's division for cores without an FPU, which rounds denormal results wrongly. */
#include <stdint.h>

#if defined(__arm__) && !defined(__ARM_FP)

enum {
    DIGITS = 24,
    ONE = 1 << (DIGITS - 1),
    INFINITE = 0xff * ONE,
    QUIET_NAN = INFINITE | ONE / 2
};

/* Of a positive, finite float's bits, with a leading 1 even for a denormal. */
static uint32_t significand(uint32_t bits, int *exponent) {
    *exponent = (int)(bits / ONE);
    if (*exponent > 0)
        return bits % ONE + ONE;
    for (*exponent = 1; bits < ONE; bits *= 2)
        --*exponent;
    return bits;
}

static uint32_t quotient_of(uint32_t a, uint32_t b) {
    if (a > INFINITE || b > INFINITE || (a == b && (a == 0 || a == INFINITE)))
        return QUIET_NAN;
    if (a == 0 || b == INFINITE)
        return 0;
    if (b == 0 || a == INFINITE)
        return INFINITE;
    int above;
    int below;
    uint32_t rest = significand(a, &above);
    const uint32_t divisor = significand(b, &below);
    int exponent = above - below + 127;
    if (rest < divisor) {
        rest *= 2;
        exponent--;
    }
    if (exponent >= 0xff)
        return INFINITE;

    /* Long division, to one digit more than is kept. A denormal keeps fewer. */
    uint32_t digits = 0;
    for (int count = DIGITS + (exponent < 1 ? exponent : 1); count > 0; count--, rest *= 2) {
        digits *= 2;
        if (rest >= divisor) {
            rest -= divisor;
            digits++;
        }
    }
    const uint32_t rounded = digits / 2 + (digits % 2 == 1 && (rest != 0 || digits & 2));
    return (exponent < 1 ? 0 : (uint32_t)(exponent - 1) * ONE) + rounded;
}

/* Floats come and go in integer registers here. */
uint32_t __aeabi_fdiv(uint32_t a, uint32_t b) {
    return ((a ^ b) & ~(uint32_t)INT32_MAX) | quotient_of(a & INT32_MAX, b & INT32_MAX);
}

#endif
