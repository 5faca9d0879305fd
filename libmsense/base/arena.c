#include "base/guard.h"
#include "base/portable.h"
#include "msense/context.h"

static void *allocate(void *user, size_t size) {
    msense_arena *arena = user;
    uint8_t *next = (uint8_t *)arena->memory + arena->used;
    const size_t padding = -(uintptr_t)next % MSENSE_ALIGNMENT;
    const size_t left = arena->size - arena->used;
    if (padding > left || size > left - padding)
        return NULL;
    arena->used += padding + size;
    MSENSE_ALLOW(next + padding, size);
    return next + padding;
}

static void release(void *user, void *block) {
    (void)user;
    (void)block;
}

msense_allocator msense_arena_allocator(msense_arena *arena) {
    return (msense_allocator){allocate, release, arena};
}
