/* A model under Huffman codes, for storage and transfer. It is unpacked before it is opened, which
 * msense_model_load does by itself. Nothing here allocates; reading takes 5 KB of stack, and
 * writing 32 KB. */
#ifndef MSENSE_CONTAINER_H
#define MSENSE_CONTAINER_H

#include "msense/model.h"

MSENSE_BEGIN_DECLARATIONS

size_t msense_container_size(const msense_model *model);
msense_status msense_container_write(const msense_model *model, void *out, size_t out_size,
                                     msense_error *error);

bool msense_is_container(const void *bytes, size_t size);

/* The size of the model inside, which is never more than 8 times the container's. */
msense_status msense_container_content(const void *bytes, size_t size, size_t *needed,
                                       msense_error *error);

/* Damage that goes unnoticed here fails the model's checksum when it is opened. */
msense_status msense_container_read(const void *bytes, size_t size, void *out, size_t out_size,
                                    msense_error *error);

MSENSE_END_DECLARATIONS

#endif
