/* A model that owns its bytes: one block holds the open model, and after it the file. */
#ifndef MSENSE_MODEL_LOAD_H
#define MSENSE_MODEL_LOAD_H

#include "model/model.h"

typedef struct msense_model_block {
    msense_allocator allocator;
    uint8_t *start;
    uint8_t *bytes; /* for the caller to fill */
    size_t size;
} msense_model_block;

msense_status msense_new_model_block(msense_allocator allocator, size_t memory_size, size_t size,
                                     msense_model_block *block, msense_error *error);

/* Releases the block if its bytes do not open. */
msense_status msense_open_model_block(msense_model_block block, msense_model **model,
                                      msense_error *error);

#endif
