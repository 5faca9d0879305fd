/* All that msense takes from the C library, apart from the optional heap. */
#ifndef MSENSE_BASE_FREESTANDING_H
#define MSENSE_BASE_FREESTANDING_H

#include <stddef.h>

#define INFINITY __builtin_inff()
#define isfinite(x) __builtin_isfinite(x)

void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int memcmp(const void *a, const void *b, size_t size);
size_t strlen(const char *text);

/* Only for building models. */
double cos(double x);
double sin(double x);
double exp(double x);
double log(double x);
double pow(double x, double y);
double sqrt(double x);
double fabs(double x);
double floor(double x);

#endif
