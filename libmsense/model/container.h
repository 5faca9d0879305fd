/* The Huffman container, as docs/format.md specifies it. */
#ifndef MSENSE_MODEL_CONTAINER_H
#define MSENSE_MODEL_CONTAINER_H

#include "base/layout.h"
#include "msense/container.h"

#define MSENSE_CONTAINER_MAGIC 0x7a6e736dU /* "msnz" */
#define MSENSE_CONTAINER_VERSION 1

/* The bytes of a float or a half differ in kind, so each place can have its own codes. */
enum { MSENSE_MOST_PLANES = 4, MSENSE_LONGEST_CODE = 11, MSENSE_LENGTH_BITS = 4 };

/* The canonical codes for 256 lengths, each with its first bit lowest. Returns false if the lengths
 * allow no such codes. */
bool msense_assign_codes(const uint8_t *lengths, uint16_t *codes);

#endif
