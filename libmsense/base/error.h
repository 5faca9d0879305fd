/* Failing: a status for the program, and a message for its user. */
#ifndef MSENSE_BASE_ERROR_H
#define MSENSE_BASE_ERROR_H

#include "base/portable.h"

/* Writes the message if there is an error to write to. Only %s and %zu are known. */
__attribute__((format(printf, 2, 3))) void msense_explain(msense_error *error, const char *format,
                                                          ...);

/* `return MSENSE_FAIL(error, status, format, ...)`. A macro, so that analysers see the status. */
#define MSENSE_FAIL(error, status, ...) (msense_explain(error, __VA_ARGS__), status)

/* Returns from the calling function if `call` fails. */
#define MSENSE_TRY(call)                                                                           \
    do {                                                                                           \
        const msense_status tried = (call);                                                        \
        if (tried != MSENSE_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

/* Returns MSENSE_BAD_ARGUMENT from a function with an `error` parameter, unless `holds`. */
#define MSENSE_REQUIRE(holds, ...)                                                                 \
    do {                                                                                           \
        if (!(holds))                                                                              \
            return MSENSE_FAIL(error, MSENSE_BAD_ARGUMENT, __VA_ARGS__);                           \
    } while (0)

static inline msense_status msense_out_of_memory(msense_error *error) {
    return MSENSE_FAIL(error, MSENSE_NO_MEMORY, "out of memory");
}

#endif
