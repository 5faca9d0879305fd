/* AddressSanitizer sees only overruns of a whole block from malloc. With MSENSE_GUARDS, which the
 * sanitized tests define, it is also told of the gaps between the pieces of a block. */
#ifndef MSENSE_BASE_GUARD_H
#define MSENSE_BASE_GUARD_H

#if defined(MSENSE_GUARDS)
#include <sanitizer/asan_interface.h>
#define MSENSE_GUARD_BYTES 128
#define MSENSE_FORBID(start, size) __asan_poison_memory_region(start, size)
#define MSENSE_ALLOW(start, size) __asan_unpoison_memory_region(start, size)
#else
#define MSENSE_GUARD_BYTES 0
#define MSENSE_FORBID(start, size) ((void)0)
#define MSENSE_ALLOW(start, size) ((void)0)
#endif

#endif
