/* An input is all that a caller sends. A worker must answer it with nothing but whole replies. */
#include "support.h"

#include "remote/protocol.h"

enum {
    HEADER_BYTES = sizeof(msense_header),
    MODEL_AT = HEADER_BYTES + sizeof(msense_open_request)
};

/* Of the message at `at`, with its header; 0 if it is cut off. */
static size_t message_size(const uint8_t *bytes, size_t size, size_t at) {
    return size - at >= HEADER_BYTES && word_at(bytes + at, 1) <= size - at - HEADER_BYTES
               ? HEADER_BYTES + word_at(bytes + at, 1)
               : 0;
}

/* A model that would take long to run on the rest of the input is spoilt instead. */
static void mend_request(uint8_t *bytes, size_t size, size_t rest) {
    mend_model(bytes, size);
    msense_model *model;
    if (msense_model_load(bytes, size, capped_heap(), &model, nullptr) != MSENSE_OK)
        return;
    if (!is_affordable(model, 1 + rest / sizeof(float) / msense_model_describe(model).width))
        bytes[0] = 0;
    msense_heap().release(nullptr, model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *bytes = copy_of(data, size);
    for (size_t at = 0, length; (length = message_size(bytes, size, at)) > 0; at += length)
        if (word_at(bytes + at, 0) == MSENSE_OPEN && length > MODEL_AT)
            mend_request(bytes + at + MODEL_AT, length - MODEL_AT, size - at - length);
    wire end = {.in = bytes, .in_size = size};
    serve(&end);
    for (size_t at = 0, length; at < end.out_size && end.out_size < MOST_BYTES / 2; at += length) {
        length = message_size(end.out, end.out_size, at);
        CHECK(length > 0);
        const uint32_t type = word_at(end.out + at, 0);
        CHECK(type == MSENSE_ROWS || type == MSENSE_DONE || type == MSENSE_FAILED);
    }
    free(end.out);
    free(bytes);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    dice choices = {seed};
    const size_t first = message_size(data, size, 0);
    const size_t way = roll(&choices, 4);
    if (way == 0 || first <= MODEL_AT)
        return LLVMFuzzerMutate(data, size, most);
    mutate_word(data, way == 1 ? MODEL_AT : way == 2 ? msense_min(first, 256) : size, &choices);
    return size;
}
