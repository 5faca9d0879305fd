/* The part of a C library that msense needs. The compiler's own stand-ins move single bytes, which
 * would inflate every count. */
#include <stddef.h>
#include <stdint.h>

/* Or these loops would be compiled into calls to themselves. */
#if defined(__clang__)
#define AS_WRITTEN __attribute__((no_builtin))
#else
#define AS_WRITTEN __attribute__((optimize("no-tree-loop-distribute-patterns")))
#endif

#if defined(__hexagon__) || defined(__aarch64__)
typedef uint64_t __attribute__((may_alias)) wide;
#else
typedef uint32_t __attribute__((may_alias)) wide;
#endif
typedef uint32_t __attribute__((may_alias)) word;

/* Most sizes are small, and an unrolled loop is slow to start. */
#define ONE_BY_ONE _Pragma("GCC unroll 1")

/* Moves groups of four `type`s while both pointers are aligned for them. */
#define MOVE_GROUPS(type)                                                                          \
    if (((uintptr_t)to | (uintptr_t)from) % sizeof(type) == 0)                                     \
        for (; size >= 4 * sizeof(type); size -= 4 * sizeof(type)) {                               \
            const type *in = (const type *)from;                                                   \
            const type four[] = {in[0], in[1], in[2], in[3]};                                      \
            ((type *)to)[0] = four[0], ((type *)to)[1] = four[1];                                  \
            ((type *)to)[2] = four[2], ((type *)to)[3] = four[3];                                  \
            from += 4 * sizeof(type), to += 4 * sizeof(type);                                      \
        }

/* Goes upwards, which memmove relies on. */
AS_WRITTEN void *memcpy(void *destination, const void *source, size_t size) {
    uint8_t *to = destination;
    const uint8_t *from = source;
    MOVE_GROUPS(wide)
    MOVE_GROUPS(word)
    if (((uintptr_t)to | (uintptr_t)from) % sizeof(word) == 0)
        ONE_BY_ONE
    for (; size >= sizeof(word); size -= sizeof(word), from += sizeof(word), to += sizeof(word))
        *(word *)to = *(const word *)from;
    ONE_BY_ONE
    while (size-- > 0)
        *to++ = *from++;
    return destination;
}

AS_WRITTEN void *memmove(void *destination, const void *source, size_t size) {
    if ((uintptr_t)destination - (uintptr_t)source >= size)
        return memcpy(destination, source, size);
    ONE_BY_ONE
    while (size-- > 0)
        ((uint8_t *)destination)[size] = ((const uint8_t *)source)[size];
    return destination;
}

AS_WRITTEN void *memset(void *destination, int byte, size_t size) {
    uint8_t *to = destination;
    ONE_BY_ONE
    for (; size > 0 && (uintptr_t)to % sizeof(wide) != 0; size--)
        *to++ = (uint8_t)byte;
    ONE_BY_ONE
    for (; size >= sizeof(wide); size -= sizeof(wide), to += sizeof(wide))
        *(wide *)to = (wide)-1 / 255 * (uint8_t)byte;
    ONE_BY_ONE
    while (size-- > 0)
        *to++ = (uint8_t)byte;
    return destination;
}

AS_WRITTEN int memcmp(const void *a, const void *b, size_t size) {
    for (const uint8_t *x = a, *y = b; size-- > 0; x++, y++)
        if (*x != *y)
            return *x - *y;
    return 0;
}

AS_WRITTEN size_t strlen(const char *text) {
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}
