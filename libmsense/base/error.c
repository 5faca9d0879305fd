/* vsnprintf would do, but it is larger than the whole library on a microcontroller. */
#include "base/error.h"

#include <stdarg.h>

/* Writes the digits so that they end at `end`, and returns where they start. */
static const char *decimal(size_t number, char *end) {
    *end = '\0';
    do
        *--end = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    return end;
}

void msense_explain(msense_error *error, const char *format, ...) {
    if (!error)
        return;
    char *next = error->message;
    const char *const end = next + sizeof error->message - 1;
    va_list arguments;
    va_start(arguments, format);
    while (*format && next < end) {
        if (*format != '%') {
            *next++ = *format++;
            continue;
        }
        char digits[24];
        const bool is_text = format[1] == 's';
        const char *text = is_text ? va_arg(arguments, const char *)
                                   : decimal(va_arg(arguments, size_t), &digits[23]);
        while (*text && next < end)
            *next++ = *text++;
        format += is_text ? 2 : 3;
    }
    *next = '\0';
    va_end(arguments);
}
