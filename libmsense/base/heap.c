/* The only file that names malloc's family, so that firmware can leave it out. */
#include "base/guard.h"
#include "base/portable.h"
#include "msense/context.h"

#if __STDC_HOSTED__
#include <stdlib.h>

/* aligned_alloc is several times slower than malloc in common C libraries, and fragments their
 * heaps. The byte before each block says how far it lies from what malloc gave. */
static void *allocate(void *user, size_t size) {
    (void)user;
    uint8_t *start = size < SIZE_MAX - MSENSE_ALIGNMENT ? malloc(size + MSENSE_ALIGNMENT) : NULL;
    if (!start)
        return NULL;
    const size_t shift = MSENSE_ALIGNMENT - (uintptr_t)start % MSENSE_ALIGNMENT;
    start[shift - 1] = (uint8_t)shift;
    MSENSE_FORBID(start + shift + size, MSENSE_ALIGNMENT - shift);
    return start + shift;
}

static void release(void *user, void *block) {
    (void)user;
    uint8_t *bytes = block;
    if (bytes)
        free(bytes - bytes[-1]);
}

msense_allocator msense_heap(void) {
    return (msense_allocator){allocate, release, NULL};
}

msense_context msense_context_defaults(void) {
    return (msense_context){.allocator = msense_heap(), .threads = 1};
}
#endif
