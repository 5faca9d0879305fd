#include "support.h"

#include "base/guard.h"
#include "model/format.h"
#include "model/stream.h"

size_t roll(dice *choices, size_t sides) {
    choices->state = choices->state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (size_t)(choices->state >> 33) % sides;
}

static void *allocate_capped(void *user, size_t size) {
    return size <= MOST_BYTES ? msense_heap().allocate(user, size) : nullptr;
}

msense_allocator capped_heap(void) {
    return (msense_allocator){allocate_capped, msense_heap().release, nullptr};
}

uint8_t *copy_of(const uint8_t *data, size_t size) {
    uint8_t *copy = malloc(msense_max(size, 1));
    CHECK(copy);
    return size > 0 ? memcpy(copy, data, size) : copy;
}

float *some_rows(dice *choices, size_t rows, size_t width) {
    static const float levels[] = {0.1F, 0.1F, 0.1F, 10, 10, 1e-40F, 1e18F, 3e38F};
    const float level = levels[roll(choices, COUNT(levels))];
    float *values = malloc(msense_max(rows * width * sizeof *values, 1));
    CHECK(values);
    for (size_t i = 0; i < rows * width; i++) {
        const bool silent = i >= rows / 3 * width && i < rows / 2 * width;
        values[i] = silent ? 0 : ((float)roll(choices, 2048) / 1024 - 1) * level;
    }
    return values;
}

msense_simd some_simd(dice *choices) {
    const msense_simd simd = (msense_simd)roll(choices, MSENSE_SIMD_COUNT);
    return msense_simd_available(simd) ? simd : MSENSE_SIMD_SCALAR;
}

dice mend_model(uint8_t *bytes, size_t size) {
    if (size < 4 * (size_t)MSENSE_HEADER_WORDS)
        return (dice){0};
    const dice choices = {word_at(bytes, MSENSE_CHECKSUM_WORD)};
    set_word(bytes, MSENSE_SIZE_WORD, (uint32_t)size);
    set_word(bytes, MSENSE_CHECKSUM_WORD, msense_checksum(bytes, size));
    return choices;
}

bool is_affordable(const msense_model *model, size_t rows) {
    const msense_stream_config at_once = {.longest_clip = rows, .step_rows = rows, .step_clips = 1};
    double work = 0;
    for (size_t value = 0; value <= model->stage_count; value++) {
        work += 8 * (double)msense_extent_of(model, &at_once, value).step_rows *
                (msense_shape_of(model, value)->width + 8);
        const msense_stage_info stage = msense_model_stage(model, value);
        work +=
            (double)msense_extent_of(model, &at_once, stage.input).step_rows * (double)stage.work;
    }
    return work <= MOST_WORK;
}

void inspect(const msense_model *model) {
    const msense_model_info info = msense_model_describe(model);
    for (size_t i = 0; i < info.stages; i++) {
        CHECK(msense_model_stage(model, i).width > 0);
        CHECK(msense_model_form(model, i).coding <= MSENSE_XNOR);
    }
    for (size_t i = 0; i < info.outputs; i++) {
        const msense_output_info output = msense_model_output(model, i);
        CHECK(strlen(output.name) < info.size);
        CHECK(output.labels == 0 ||
              strlen(msense_model_label(model, i, output.width - 1)) < info.size);
    }
}

static msense_status receive(void *user, const msense_result *result, msense_error *) {
    const msense_matrix rows = result->rows;
    CHECK(rows.width > 0 && rows.width == msense_model_output(user, result->output).width);
    for (size_t i = 0; i < rows.rows * rows.width; i++)
        CHECK(isfinite(rows.data[i]));
    return MSENSE_OK;
}

msense_sink inspecting_sink(const msense_model *model) {
    return (msense_sink){receive, (void *)model};
}

static bool read_wire(void *user, void *data, size_t size) {
    wire *end = user;
    if (size > end->in_size)
        return false;
    memcpy(data, end->in, size);
    end->in += size;
    end->in_size -= size;
    return true;
}

static bool write_wire(void *user, const void *data, size_t size) {
    enum { GROWTH = 16384 };
    wire *end = user;
    if (end->out_size + size > MOST_BYTES)
        return false;
    if (end->out_size + size > msense_round_up(end->out_size, GROWTH)) {
        uint8_t *larger = realloc(end->out, (size_t)msense_round_up(end->out_size + size, GROWTH));
        CHECK(larger);
        end->out = larger;
    }
    memcpy(end->out + end->out_size, data, size);
    end->out_size += size;
    return true;
}

msense_link link_over(wire *end) {
    return (msense_link){read_wire, write_wire, end};
}

void serve(wire *end) {
    static uint8_t memory[1 << 17]; /* as on a microcontroller */
    MSENSE_FORBID(memory, sizeof memory);
    const msense_worker_config config = {
        .kinds = msense_all_stages, .memory = memory, .memory_size = sizeof memory};
    msense_serve(link_over(end), &config);
}
