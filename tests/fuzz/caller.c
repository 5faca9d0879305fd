/* An input is a model, a word that chooses how it is placed, and all that its worker replies. */
#include "support.h"

#include "model/format.h"

/* 0 if there is no room for a whole one and the word. */
static size_t model_size(const uint8_t *data, size_t size) {
    return size >= 4 * (size_t)MSENSE_HEADER_WORDS && word_at(data, MSENSE_SIZE_WORD) <= size - 4
               ? word_at(data, MSENSE_SIZE_WORD)
               : 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const size_t at = model_size(data, size);
    msense_model *model;
    if (msense_model_load(data, at, capped_heap(), &model, nullptr) != MSENSE_OK)
        return 0;
    wire end = {.in = data + at + 4, .in_size = size - at - 4};
    const msense_link link = link_over(&end);
    run_session(model, &link, (dice){word_at(data + at, 0)});
    free(end.out);
    msense_heap().release(nullptr, model);
    return 0;
}

/* The model is left alone: it is the caller's own. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    dice choices = {seed};
    const size_t at = model_size(data, size);
    if (roll(&choices, 2))
        return at + LLVMFuzzerMutate(data + at, size - at, most - at);
    mutate_word(data + at, size - at, &choices);
    return size;
}
