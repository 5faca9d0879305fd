/* What the fuzzers share. They are C, so that they build quickly for 32-bit targets too. */
#ifndef MSENSE_FUZZ_SUPPORT_H
#define MSENSE_FUZZ_SUPPORT_H

#include <msense.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

MSENSE_BEGIN_DECLARATIONS

#define CHECK(holds) ((holds) ? (void)0 : (fputs("failed: " #holds "\n", stderr), abort()))
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* An input that needs more than this is only opened, so that none stalls the search. */
enum { MOST_BYTES = 1 << 22, MOST_WORK = 1 << 23 };

/* Choices that an input makes, by the word in its checksum's place. */
typedef struct dice {
    uint64_t state;
} dice;

size_t roll(dice *choices, size_t sides);

static inline uint32_t word_at(const uint8_t *bytes, size_t index) {
    uint32_t word;
    memcpy(&word, bytes + 4 * index, sizeof word);
    return word;
}

static inline void set_word(uint8_t *bytes, size_t index, uint32_t word) {
    memcpy(bytes + 4 * index, &word, sizeof word);
}

/* The heap, up to MOST_BYTES a block. */
msense_allocator capped_heap(void);

/* These are freed with `free`. The rows are noise at some level, with a stretch of silence. */
uint8_t *copy_of(const uint8_t *data, size_t size);
float *some_rows(dice *choices, size_t rows, size_t width);

msense_simd some_simd(dice *choices);

/* Puts a model's size and checksum right, so that damage reaches the checks behind them. */
dice mend_model(uint8_t *bytes, size_t size);

bool is_affordable(const msense_model *model, size_t rows);

/* Reads all that a user can ask of a model, or is given by its stream. */
void inspect(const msense_model *model);
msense_sink inspecting_sink(const msense_model *model);

/* One end of a link: it reads from `in`, and appends to `out`, which is freed with `free`. */
typedef struct wire {
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t out_size;
} wire;

msense_link link_over(wire *end);

/* A worker's answers to all of `end->in`. */
void serve(wire *end);

/* session.c: runs clips through a model, all or part of which lies behind the link if there is one.
 * The dice choose among a remote, a split, a share and a fallback. */
void run_session(const msense_model *model, const msense_link *link, dice choices);

/* libFuzzer's names. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *data, size_t size, const uint8_t *other,
                                 size_t other_size, uint8_t *out, size_t most, unsigned seed);

/* mutate.c. Each but the first returns the new size, or 0 where it cannot help. */
void mutate_word(uint8_t *data, size_t size, dice *choices);
size_t mutate_stages(uint8_t *data, size_t size, size_t most, dice *choices);
size_t cross_stages(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                    uint8_t *out, size_t most, dice *choices);

MSENSE_END_DECLARATIONS

#endif
