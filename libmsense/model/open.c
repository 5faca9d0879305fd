/* Reading a model file. Nothing in it is trusted until it has been checked here or by its kind. */
#include "base/layout.h"
#include "model/format.h"
#include "model/model.h"

#if defined(__hexagon__)
enum { REQUIRED_ALIGNMENT = MSENSE_ALIGNMENT }; /* misaligned vector loads give wrong values */
#else
enum { REQUIRED_ALIGNMENT = 4 };
#endif

/* Reads past the end give zeros and set `broken`, so that one check can follow many reads. */
typedef struct reader {
    const uint8_t *bytes;
    size_t size;
    size_t at;
    bool broken;
} reader;

static uint32_t read_word(reader *in) {
    uint32_t word = 0;
    if (in->size - in->at < sizeof word) {
        in->broken = true;
        return 0;
    }
    memcpy(&word, in->bytes + in->at, sizeof word);
    in->at += sizeof word;
    return word;
}

static uint32_t read_up_to(reader *in, size_t most) {
    const uint32_t word = read_word(in);
    in->broken |= word > most;
    return word > most ? 0 : word;
}

static msense_table read_table(reader *in) {
    const uint32_t offset = read_up_to(in, in->size);
    const uint32_t size = read_up_to(in, in->size - offset);
    in->broken |= offset % (size >= MSENSE_ALIGNMENT ? MSENSE_ALIGNMENT : 4) != 0;
    return (msense_table){in->bytes + offset, size};
}

static msense_status damaged(const char *part, msense_error *error) {
    return MSENSE_FAIL(error, MSENSE_BAD_MODEL, "the model is damaged: %s", part);
}

static msense_status read_header(reader *in, uint32_t *header, msense_error *error) {
    for (size_t i = 0; i < MSENSE_HEADER_WORDS; i++)
        header[i] = read_word(in);
    if (header[MSENSE_MAGIC_WORD] != MSENSE_MAGIC)
        return MSENSE_FAIL(error, MSENSE_BAD_MODEL, "these bytes are not an msense model");
    if (in->broken)
        return damaged("it ends within its header", error);
    if (header[MSENSE_VERSION_WORD] != MSENSE_FORMAT_VERSION)
        return MSENSE_FAIL(error, MSENSE_UNSUPPORTED,
                           "the model has format version %zu, and this msense reads version %zu",
                           (size_t)header[MSENSE_VERSION_WORD], (size_t)MSENSE_FORMAT_VERSION);
    if (header[MSENSE_SIZE_WORD] != in->size)
        return MSENSE_FAIL(error, MSENSE_BAD_MODEL, "the model has %zu bytes, and should have %zu",
                           in->size, (size_t)header[MSENSE_SIZE_WORD]);
    if (in->size > INT32_MAX)
        return damaged("it is not smaller than 2 GiB", error);
    if (header[MSENSE_STAGES_WORD] > MSENSE_MAX_STAGES || header[MSENSE_OUTPUTS_WORD] == 0 ||
        header[MSENSE_OUTPUTS_WORD] > MSENSE_MAX_OUTPUTS)
        return damaged("its counts of stages and outputs are out of range", error);
    return MSENSE_OK;
}

static msense_status read_stage(reader *in, const msense_stage_kind *const *kinds,
                                msense_model *model, size_t index, msense_error *error) {
    msense_stage *stage = &model->stages[index];
    *stage = (msense_stage){0};
    const uint32_t id = read_word(in);
    stage->input[0] = (uint16_t)read_up_to(in, index);
    stage->input[1] = (uint16_t)read_up_to(in, index);
    for (size_t i = 0, count = read_up_to(in, MSENSE_MAX_SETTINGS); i < count; i++)
        stage->setting[i].count = read_word(in);
    for (size_t i = 0, count = read_up_to(in, MSENSE_MAX_TABLES); i < count; i++)
        stage->table[i] = read_table(in);
    if (in->broken)
        return damaged("a stage is out of bounds", error);

    while (*kinds && (*kinds)->id != id)
        kinds++;
    if (!*kinds)
        return MSENSE_FAIL(error, MSENSE_UNSUPPORTED,
                           "stage %zu is of kind %zu, which this program was built without", index,
                           (size_t)id);
    stage->kind = *kinds;
    const char *problem = msense_stage_connect(model->stages, index, model->input);
    if (problem)
        return MSENSE_FAIL(error, MSENSE_BAD_MODEL, "stage %zu (%s): %s", index, stage->kind->name,
                           problem);
    return MSENSE_OK;
}

/* 0 unless each ends in time. */
static size_t count_strings(msense_table table) {
    const char *text = table.data;
    size_t strings = 0;
    size_t length = 0;
    for (size_t i = 0; i < table.size && length <= MSENSE_MAX_LABEL_BYTES; i++) {
        length = text[i] == '\0' ? 0 : length + 1;
        strings += length == 0;
    }
    return length == 0 ? strings : 0;
}

static msense_status read_output(reader *in, const msense_model *model, msense_output *output,
                                 msense_error *error) {
    output->value = read_up_to(in, model->stage_count);
    output->label_type = read_up_to(in, MSENSE_LABEL_BOOLEAN);
    output->labels = read_up_to(in, MSENSE_MAX_LABELS);
    output->text = read_table(in);
    const msense_shape *shape = msense_shape_of(model, output->value);
    if (in->broken || shape->int8_count > 0 || count_strings(output->text) != output->labels + 1 ||
        (output->labels != 0 && output->labels != shape->width))
        return damaged("an output does not fit its value or its labels", error);
    return MSENSE_OK;
}

static bool dimensions_fit(const msense_model *model) {
    uint64_t width = 1;
    for (size_t i = 0; i < MSENSE_MAX_DIMENSIONS; i++)
        width = msense_width(width * msense_max(model->dimensions[i], 1));
    return model->dimensions[0] == 0 ? width == 1 : width == model->input.width;
}

static msense_model *lay_out(msense_layout *layout, size_t stages, size_t outputs) {
    msense_model *model = msense_layout_take(layout, sizeof *model);
    msense_model parts = {.stage_count = stages, .output_count = outputs};
    parts.stages = msense_layout_take(layout, stages * sizeof *parts.stages);
    parts.outputs = msense_layout_take(layout, outputs * sizeof *parts.outputs);
    parts.buffer_of = msense_layout_take(layout, (stages + 1) * sizeof *parts.buffer_of);
    if (model)
        *model = parts;
    return model;
}

size_t msense_model_memory(size_t stages, size_t outputs) {
    msense_layout layout = msense_layout_over(NULL, sizeof(uint64_t));
    lay_out(&layout, stages, outputs);
    return (size_t)layout.used + layout.alignment;
}

msense_status msense_model_size(const void *bytes, size_t size, size_t *needed,
                                msense_error *error) {
    reader in = {.bytes = bytes, .size = bytes ? size : 0};
    uint32_t header[MSENSE_HEADER_WORDS];
    MSENSE_TRY(read_header(&in, header, error));
    *needed = msense_model_memory(header[MSENSE_STAGES_WORD], header[MSENSE_OUTPUTS_WORD]);
    return MSENSE_OK;
}

msense_status msense_model_open(const void *bytes, size_t size,
                                const msense_stage_kind *const *kinds, void *memory,
                                size_t memory_size, const msense_model **model,
                                msense_error *error) {
    reader in = {.bytes = bytes, .size = bytes ? size : 0};
    uint32_t header[MSENSE_HEADER_WORDS];
    MSENSE_TRY(read_header(&in, header, error));
    const size_t stages = header[MSENSE_STAGES_WORD];
    const size_t outputs = header[MSENSE_OUTPUTS_WORD];
    MSENSE_REQUIRE((uintptr_t)bytes % REQUIRED_ALIGNMENT == 0,
                   "bytes must be aligned to a multiple of %zu", (size_t)REQUIRED_ALIGNMENT);
    MSENSE_TRY(msense_check_memory("memory", memory, memory_size,
                                   msense_model_memory(stages, outputs), error));
    if (header[MSENSE_CHECKSUM_WORD] != msense_checksum(bytes, size))
        return damaged("its checksum is wrong", error);

    msense_layout layout = msense_layout_over(memory, sizeof(uint64_t));
    msense_model *opened = lay_out(&layout, stages, outputs);
    opened->bytes = bytes;
    opened->size = size;
    memcpy(opened->dimensions, header + MSENSE_DIMENSION_WORDS, sizeof opened->dimensions);
    opened->audio = header[MSENSE_AUDIO_WORD] != 0;
    opened->input = (msense_shape){.width = header[MSENSE_WIDTH_WORD],
                                   .rate = (msense_setting){header[MSENSE_RATE_WORD]}.real};
    if (!msense_input_is_valid(opened->input.width, opened->input.rate) || !dimensions_fit(opened))
        return damaged("its input's width, dimensions or rate are out of range", error);
    for (size_t i = 0; i < stages; i++)
        MSENSE_TRY(read_stage(&in, kinds, opened, i, error));
    for (size_t i = 0; i < outputs; i++)
        MSENSE_TRY(read_output(&in, opened, &opened->outputs[i], error));
    msense_assign_buffers(opened);
    *model = opened;
    return MSENSE_OK;
}
