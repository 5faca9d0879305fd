#include "model/load.h"

#include "msense/container.h"

msense_status msense_new_model_block(msense_allocator allocator, size_t memory_size, size_t size,
                                     msense_model_block *block, msense_error *error) {
    const size_t offset = (size_t)msense_round_up(memory_size, MSENSE_ALIGNMENT);
    uint8_t *start = allocator.allocate(allocator.user, offset + size);
    if (!start)
        return msense_out_of_memory(error);
    *block = (msense_model_block){allocator, start, start + offset, size};
    return MSENSE_OK;
}

msense_status msense_open_model_block(msense_model_block block, msense_model **model,
                                      msense_error *error) {
    const msense_model *opened;
    const msense_status status =
        msense_model_open(block.bytes, block.size, msense_all_stages, block.start,
                          (size_t)(block.bytes - block.start), &opened, error);
    if (status == MSENSE_OK)
        *model = (msense_model *)block.start; /* which is aligned, so `opened` lies there */
    else
        msense_release(block.allocator, block.start);
    return status;
}

static msense_status load_plain(const void *bytes, size_t size, msense_allocator allocator,
                                msense_model **model, msense_error *error) {
    size_t memory_size;
    msense_model_block block;
    MSENSE_TRY(msense_model_size(bytes, size, &memory_size, error));
    MSENSE_TRY(msense_new_model_block(allocator, memory_size, size, &block, error));
    memcpy(block.bytes, bytes, size);
    return msense_open_model_block(block, model, error);
}

msense_status msense_model_load(const void *bytes, size_t size, msense_allocator allocator,
                                msense_model **model, msense_error *error) {
    if (!msense_is_container(bytes, size))
        return load_plain(bytes, size, allocator, model, error);
    size_t needed;
    MSENSE_TRY(msense_container_content(bytes, size, &needed, error));
    void *content = allocator.allocate(allocator.user, needed);
    if (!content)
        return msense_out_of_memory(error);
    msense_status status = msense_container_read(bytes, size, content, needed, error);
    if (status == MSENSE_OK)
        status = load_plain(content, needed, allocator, model, error);
    msense_release(allocator, content);
    return status;
}
