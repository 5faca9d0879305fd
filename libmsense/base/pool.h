/* Allocations that are released together, so that code with many buffers has one way out. */
#ifndef MSENSE_BASE_POOL_H
#define MSENSE_BASE_POOL_H

#include "base/error.h"
#include "msense/context.h"

typedef struct msense_pool {
    msense_allocator allocator;
    void *newest;
    bool failed; /* stays set, so that one check can follow several allocations */
} msense_pool;

/* Zeroed and aligned; NULL on failure. */
void *msense_pool_take(msense_pool *pool, uint64_t count, size_t size);
/* For large blocks that may be only partly used: memory that is never touched costs nothing. */
void *msense_pool_take_unzeroed(msense_pool *pool, uint64_t count, size_t size);
void msense_pool_release(msense_pool *pool);

#define MSENSE_TAKE(pool, type, count) ((type *)msense_pool_take(pool, count, sizeof(type)))

/* `block` may be NULL. */
static inline void msense_release(msense_allocator allocator, void *block) {
    if (block)
        allocator.release(allocator.user, block);
}

/* Returns a block of at least `needed` bytes that starts with the first `used` bytes of `block`,
 * and releases `block` if that is another. On failure returns NULL and leaves `block` alone. */
void *msense_grow(msense_allocator allocator, void *block, size_t used, size_t needed,
                  size_t *capacity);

#endif
