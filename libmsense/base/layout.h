/* Cutting a caller's memory into pieces. The same code runs once without memory, to learn the
 * size, and once with it, so the two cannot disagree. */
#ifndef MSENSE_BASE_LAYOUT_H
#define MSENSE_BASE_LAYOUT_H

#include "base/error.h"
#include "base/guard.h"

/* No machine has this much, and sums of thousands of such sizes still fit in 64 bits. */
#define MSENSE_TOO_MANY_BYTES ((uint64_t)1 << 48)

typedef struct msense_layout {
    uint8_t *start; /* NULL while only measuring */
    uint64_t used;
    size_t alignment; /* of every piece; a power of two */
} msense_layout;

static inline msense_layout msense_layout_over(void *memory, size_t alignment) {
    uint8_t *start = memory ? (uint8_t *)memory + (-(uintptr_t)memory & (alignment - 1)) : NULL;
    return (msense_layout){start, 0, alignment};
}

static inline void *msense_layout_take(msense_layout *layout, uint64_t size) {
    void *piece = layout->start ? layout->start + layout->used : NULL;
    const uint64_t mask = layout->alignment - 1;
    layout->used += size < MSENSE_TOO_MANY_BYTES ? (size + mask) & ~mask : MSENSE_TOO_MANY_BYTES;
    return piece;
}

/* For a piece that the library alone uses from now on: see guard.h. */
static inline void *msense_layout_take_guarded(msense_layout *layout, uint64_t size) {
    uint8_t *piece = msense_layout_take(layout, size + MSENSE_GUARD_BYTES);
    if (piece) {
        MSENSE_ALLOW(piece, (size_t)size);
        MSENSE_FORBID(piece + size, (size_t)(layout->start + layout->used - piece) - (size_t)size);
    }
    return piece;
}

/* The bytes to ask the caller for, whatever their alignment. */
static inline msense_status msense_layout_size(const msense_layout *layout, size_t *needed,
                                               msense_error *error) {
    const uint64_t size = layout->used + layout->alignment;
    if (size >= MSENSE_TOO_MANY_BYTES || size > SIZE_MAX / 2)
        return MSENSE_FAIL(error, MSENSE_NO_MEMORY, "this needs more memory than can be addressed");
    *needed = (size_t)size;
    return MSENSE_OK;
}

static inline msense_status msense_check_memory(const char *name, const void *memory, size_t size,
                                                size_t needed, msense_error *error) {
    if (!memory || size < needed)
        return MSENSE_FAIL(error, MSENSE_NO_MEMORY, "%s has %zu bytes, and %zu are needed", name,
                           memory ? size : 0, needed);
    return MSENSE_OK;
}

#endif
