#include "base/builder.h"

msense_status msense_builder_new(msense_allocator allocator, size_t width, float rate,
                                 msense_builder **builder, msense_error *error) {
    MSENSE_REQUIRE(msense_input_is_valid(width, rate),
                   "width must be from 1 to %zu, and rate from 0 to 1e8 Hz",
                   (size_t)MSENSE_MAX_WIDTH);
    msense_pool pool = {.allocator = allocator};
    *builder = MSENSE_TAKE(&pool, msense_builder, 1);
    if (!*builder)
        return msense_out_of_memory(error);
    (*builder)->pool = pool;
    (*builder)->input = (msense_shape){.width = (uint32_t)width, .rate = rate};
    return MSENSE_OK;
}

void msense_builder_release(msense_builder *builder) {
    if (!builder)
        return;
    msense_pool pool = builder->pool;
    msense_release(pool.allocator, builder->stages);
    msense_pool_release(&pool);
}

msense_status msense_builder_set_dimensions(msense_builder *builder, const int32_t *dimensions,
                                            size_t rank, msense_error *error) {
    MSENSE_REQUIRE(rank <= MSENSE_MAX_DIMENSIONS, "dimensions: there are at most %zu",
                   (size_t)MSENSE_MAX_DIMENSIONS);
    uint64_t count = 1;
    for (size_t i = 0; i < MSENSE_MAX_DIMENSIONS; i++) {
        builder->dimensions[i] = i < rank ? (uint32_t)dimensions[i] : 0;
        count = msense_width(count * (i < rank ? builder->dimensions[i] : 1));
    }
    MSENSE_REQUIRE(count == builder->input.width, "dimensions must multiply to the input's width");
    return MSENSE_OK;
}

size_t msense_builder_value(const msense_builder *builder) {
    return builder->current;
}

msense_status msense_builder_select(msense_builder *builder, size_t value, msense_error *error) {
    MSENSE_TRY(msense_require_value(builder, "value", value, error));
    builder->current = value;
    return MSENSE_OK;
}

size_t msense_builder_width(const msense_builder *builder) {
    return msense_current_shape(builder)->width;
}

float msense_builder_rate(const msense_builder *builder) {
    return msense_current_shape(builder)->rate;
}

void *msense_new_table(msense_builder *builder, msense_stage *stage, size_t slot, uint64_t count) {
    builder->pool.failed |= count > INT32_MAX / 4;
    void *data = msense_pool_take(&builder->pool, count, 4);
    stage->table[slot] =
        (msense_table){data, msense_count(count > INT32_MAX ? count : count * 4).count};
    return data;
}

void msense_copy_table(msense_builder *builder, msense_stage *stage, size_t slot,
                       const void *source, uint64_t count) {
    void *data = msense_new_table(builder, stage, slot, count);
    if (data && count > 0)
        memcpy(data, source, (size_t)count * 4);
}

msense_status msense_append(msense_builder *builder, msense_stage stage, msense_error *error) {
    const size_t index = builder->stage_count;
    MSENSE_REQUIRE(index < MSENSE_MAX_STAGES, "a model has at most %zu stages",
                   (size_t)MSENSE_MAX_STAGES);
    for (size_t slot = 0; slot < MSENSE_MAX_TABLES; slot++)
        MSENSE_REQUIRE(stage.table[slot].size <= INT32_MAX, "a model must be smaller than 2 GiB");
    msense_stage *stages =
        msense_grow(builder->pool.allocator, builder->stages, index * sizeof stage,
                    (index + 1) * sizeof stage, &builder->stage_capacity);
    if (stages)
        builder->stages = stages;
    if (!stages || builder->pool.failed)
        return msense_out_of_memory(error);

    stage.input[0] = (uint16_t)builder->current;
    stages[index] = stage;
    const char *problem = msense_stage_connect(stages, index, builder->input);
    MSENSE_REQUIRE(!problem, "%s: %s", stage.kind->name, problem);
    builder->current = ++builder->stage_count;
    return MSENSE_OK;
}

msense_status msense_append_copy(msense_builder *builder, msense_stage stage, size_t first,
                                 size_t second, msense_error *error) {
    builder->current = first;
    stage.input[1] = (uint16_t)second;
    for (size_t slot = 0; slot < MSENSE_MAX_TABLES; slot++)
        if (stage.table[slot].size > 0)
            msense_copy_table(builder, &stage, slot, stage.table[slot].data,
                              stage.table[slot].size / 4);
    return msense_append(builder, stage, error);
}

static char *append_text(char *to, const char *text) {
    const size_t size = strlen(text) + 1;
    return (char *)memcpy(to, text, size) + size;
}

/* Gives the room for its text to be written to. */
static msense_status append_output(msense_builder *builder, msense_output output, const char *name,
                                   char **text, msense_error *error) {
    MSENSE_REQUIRE(builder->output_count < MSENSE_MAX_OUTPUTS, "a model has at most %zu outputs",
                   (size_t)MSENSE_MAX_OUTPUTS);
    for (size_t i = 0; i < builder->output_count; i++)
        MSENSE_REQUIRE(!msense_same_text(builder->outputs[i].text.data, name),
                       "name: there is already an output \"%s\"", name);
    output.text.data = *text = MSENSE_TAKE(&builder->pool, char, output.text.size);
    if (!*text)
        return msense_out_of_memory(error);
    builder->outputs[builder->output_count++] = output;
    return MSENSE_OK;
}

msense_status msense_copy_output(msense_builder *builder, msense_output output, size_t value,
                                 msense_error *error) {
    output.value = (uint32_t)value;
    char *text;
    MSENSE_TRY(append_output(builder, output, output.text.data, &text, error));
    memcpy(text, output.text.data, output.text.size);
    return MSENSE_OK;
}

msense_status msense_add_output(msense_builder *builder, const char *name,
                                const char *const *labels, size_t label_count,
                                msense_label_type label_type, msense_error *error) {
    const size_t width = msense_builder_width(builder);
    MSENSE_REQUIRE(msense_current_shape(builder)->int8_count == 0,
                   "an int8 value must be dequantized to be an output");
    MSENSE_REQUIRE((unsigned)label_type <= MSENSE_LABEL_BOOLEAN, "label_type is unknown");
    MSENSE_REQUIRE(label_count == 0 || label_count == width,
                   "labels: %zu were given for %zu columns", label_count, width);
    MSENSE_REQUIRE(label_count <= MSENSE_MAX_LABELS, "an output has at most %zu labels",
                   (size_t)MSENSE_MAX_LABELS);
    size_t size = 0;
    for (size_t i = 0; i <= label_count; i++) {
        const size_t length = strlen(i == 0 ? name : labels[i - 1]);
        MSENSE_REQUIRE(length <= MSENSE_MAX_LABEL_BYTES,
                       "a label or a name can have %zu bytes, and one has %zu",
                       (size_t)MSENSE_MAX_LABEL_BYTES, length);
        size += length + 1;
    }

    const msense_output output = {
        (uint32_t)builder->current, label_type, (uint32_t)label_count, {.size = (uint32_t)size}};
    char *text;
    MSENSE_TRY(append_output(builder, output, name, &text, error));
    text = append_text(text, name);
    for (size_t i = 0; i < label_count; i++)
        text = append_text(text, labels[i]);
    return MSENSE_OK;
}

msense_status msense_require_matrix(const char *name, msense_matrix matrix, size_t rows,
                                    size_t width, msense_error *error) {
    MSENSE_REQUIRE(matrix.rows == rows && matrix.width == width,
                   "%s must be %zu x %zu, not %zu x %zu", name, rows, width, matrix.rows,
                   matrix.width);
    for (size_t i = 0; i < rows * width; i++)
        MSENSE_REQUIRE(isfinite(matrix.data[i]), "%s has a NaN or an infinity in row %zu", name,
                       i / width);
    return MSENSE_OK;
}

msense_status msense_rows_in(const msense_builder *builder, const char *name, float ms,
                             size_t *rows, msense_error *error) {
    const double rate = msense_builder_rate(builder);
    MSENSE_REQUIRE(rate > 0, "%s needs samples with a rate", name);
    /* The nudge keeps a duration that is a whole number of samples from rounding down. */
    const double exact = rate * ms / 1000 * (1 + 2e-7);
    MSENSE_REQUIRE(exact >= 1 && exact <= MSENSE_MAX_WIDTH, "%s must span from 1 to %zu samples",
                   name, (size_t)MSENSE_MAX_WIDTH);
    *rows = (size_t)exact;
    return MSENSE_OK;
}
