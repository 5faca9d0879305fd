/* Turning a builder's stages into a model file. */
#include "model/format.h"
#include "model/load.h"

/* Without `bytes` it only counts. */
typedef struct writer {
    uint8_t *bytes;
    uint64_t next_word;
    uint64_t next_table;
} writer;

static void write_word(writer *out, uint64_t value) {
    const uint32_t word = (uint32_t)value;
    if (out->bytes)
        memcpy(out->bytes + out->next_word, &word, sizeof word);
    out->next_word += sizeof word;
}

static void write_table(writer *out, msense_table table) {
    out->next_table =
        msense_round_up(out->next_table, table.size >= MSENSE_ALIGNMENT ? MSENSE_ALIGNMENT : 4);
    write_word(out, out->next_table);
    write_word(out, table.size);
    if (out->bytes && table.size > 0)
        memcpy(out->bytes + out->next_table, table.data, table.size);
    out->next_table += table.size;
}

/* Trailing zero settings and empty tables are left out, and read back as such. That lets a later
 * release give a kind new ones without changing the files that exist. */
static void write_stage(writer *out, const msense_stage *stage) {
    size_t settings = MSENSE_MAX_SETTINGS;
    while (settings > 0 && stage->setting[settings - 1].count == 0)
        settings--;
    size_t tables = MSENSE_MAX_TABLES;
    while (tables > 0 && stage->table[tables - 1].size == 0)
        tables--;

    write_word(out, stage->kind->id);
    write_word(out, stage->input[0]);
    write_word(out, stage->input[1]);
    write_word(out, settings);
    for (size_t i = 0; i < settings; i++)
        write_word(out, stage->setting[i].count);
    write_word(out, tables);
    for (size_t i = 0; i < tables; i++)
        write_table(out, stage->table[i]);
}

static void write_records(writer *out, const msense_builder *builder) {
    out->next_word = MSENSE_HEADER_WORDS * sizeof(uint32_t);
    for (size_t i = 0; i < builder->stage_count; i++)
        write_stage(out, &builder->stages[i]);
    for (size_t i = 0; i < builder->output_count; i++) {
        write_word(out, builder->outputs[i].value);
        write_word(out, builder->outputs[i].label_type);
        write_word(out, builder->outputs[i].labels);
        write_table(out, builder->outputs[i].text);
    }
}

static void write_header(uint8_t *bytes, size_t size, const msense_builder *builder) {
    uint32_t header[MSENSE_HEADER_WORDS] = {
        [MSENSE_MAGIC_WORD] = MSENSE_MAGIC,
        [MSENSE_VERSION_WORD] = MSENSE_FORMAT_VERSION,
        [MSENSE_SIZE_WORD] = (uint32_t)size,
        [MSENSE_WIDTH_WORD] = builder->input.width,
        [MSENSE_RATE_WORD] = (msense_setting){.real = builder->input.rate}.count,
        [MSENSE_AUDIO_WORD] = builder->audio,
        [MSENSE_STAGES_WORD] = (uint32_t)builder->stage_count,
        [MSENSE_OUTPUTS_WORD] = (uint32_t)builder->output_count};
    memcpy(header + MSENSE_DIMENSION_WORDS, builder->dimensions, sizeof builder->dimensions);
    memcpy(bytes, header, sizeof header);
    header[MSENSE_CHECKSUM_WORD] = msense_checksum(bytes, size);
    memcpy(bytes, header, sizeof header);
}

static msense_status write_and_open(const msense_builder *builder, msense_model **model,
                                    msense_error *error) {
    writer records = {0};
    write_records(&records, builder);
    writer whole = {.next_table = records.next_word};
    write_records(&whole, builder);
    MSENSE_REQUIRE(whole.next_table <= INT32_MAX, "a model must be smaller than 2 GiB");

    const size_t size = (size_t)whole.next_table;
    msense_model_block block;
    MSENSE_TRY(msense_new_model_block(
        builder->pool.allocator, msense_model_memory(builder->stage_count, builder->output_count),
        size, &block, error));
    memset(block.bytes, 0, size);
    write_records(&(writer){.bytes = block.bytes, .next_table = records.next_word}, builder);
    write_header(block.bytes, size, builder);
    return msense_open_model_block(block, model, error);
}

msense_status msense_builder_finish(msense_builder *builder, msense_model **model,
                                    msense_error *error) {
    if (builder->output_count > 0)
        return write_and_open(builder, model, error);
    MSENSE_TRY(msense_add_output(builder, "features", NULL, 0, MSENSE_LABEL_TEXT, error));
    const msense_status status = write_and_open(builder, model, error);
    builder->output_count = 0; /* so that more stages can follow */
    return status;
}
