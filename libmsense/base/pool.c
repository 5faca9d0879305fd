#include "base/pool.h"

/* Each block starts with a link to the one before, padded so that the rest stays aligned. */
enum { LINK_BYTES = MSENSE_ALIGNMENT };

void *msense_pool_take_unzeroed(msense_pool *pool, uint64_t count, size_t size) {
    void **block = NULL;
    if (!pool->failed && count <= SIZE_MAX / 2 / size)
        block = (void **)pool->allocator.allocate(pool->allocator.user,
                                                  LINK_BYTES + (size_t)count * size);
    if (!block) {
        pool->failed = true;
        return NULL;
    }
    *block = pool->newest;
    pool->newest = (void *)block;
    return (uint8_t *)block + LINK_BYTES;
}

void *msense_pool_take(msense_pool *pool, uint64_t count, size_t size) {
    void *block = msense_pool_take_unzeroed(pool, count, size);
    return block ? memset(block, 0, (size_t)count * size) : NULL;
}

void msense_pool_release(msense_pool *pool) {
    while (pool->newest) {
        void *block = pool->newest;
        pool->newest = *(void **)block;
        pool->allocator.release(pool->allocator.user, block);
    }
}

void *msense_grow(msense_allocator allocator, void *block, size_t used, size_t needed,
                  size_t *capacity) {
    if (block && needed <= *capacity)
        return block;
    const size_t size = msense_max(needed, msense_min(*capacity, SIZE_MAX / 2) * 2);
    void *larger = allocator.allocate(allocator.user, size);
    if (!larger)
        return NULL;
    if (block) {
        memcpy(larger, block, used);
        allocator.release(allocator.user, block);
    }
    *capacity = size;
    return larger;
}
