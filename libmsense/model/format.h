/* The model file, as docs/format.md specifies it: little-endian 32-bit words, then the tables. */
#ifndef MSENSE_MODEL_FORMAT_H
#define MSENSE_MODEL_FORMAT_H

#include "base/portable.h"

#define MSENSE_MAGIC 0x736e736dU /* "msns" */
#define MSENSE_FORMAT_VERSION 1

/* The words of the header. The checksum covers everything after itself. */
enum {
    MSENSE_MAGIC_WORD,
    MSENSE_VERSION_WORD,
    MSENSE_SIZE_WORD,
    MSENSE_CHECKSUM_WORD,
    MSENSE_WIDTH_WORD,
    MSENSE_RATE_WORD,
    MSENSE_AUDIO_WORD,
    MSENSE_STAGES_WORD,
    MSENSE_OUTPUTS_WORD,
    MSENSE_DIMENSION_WORDS
};
enum { MSENSE_HEADER_WORDS = MSENSE_DIMENSION_WORDS + MSENSE_MAX_DIMENSIONS };

/* Continues an Adler-32 checksum, which starts at 1. */
uint32_t msense_adler(uint32_t so_far, const void *data, size_t size);

/* Adler-32 of a file of at least a header's size. */
uint32_t msense_checksum(const void *file, size_t size);

#endif
