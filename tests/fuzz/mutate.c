/* Mutations that know the model file, but no kind of stage. Changing bytes alone would hardly ever
 * resize a table or put two stages together. */
#include "support.h"

#include "base/stage.h"
#include "model/format.h"

enum { MOST_STAGES = 64 };

typedef struct table {
    const uint8_t *data; /* which is repeated or cut off to fill `size` */
    uint32_t data_size;
    uint32_t size;
} table;

typedef struct record {
    uint32_t kind;
    uint32_t input[2];
    uint32_t setting[MSENSE_MAX_SETTINGS];
    table table[MSENSE_MAX_TABLES];
} record;

typedef struct draft {
    uint32_t header[MSENSE_HEADER_WORDS];
    record stages[MOST_STAGES];
    uint32_t count;
} draft;

static uint32_t changed(uint32_t word, dice *choices) {
    static const uint32_t edges[] = {0x10000,    0x10001,    0xffffff,   0x1000000,  0x20000000,
                                     0x40000000, 0x7fffffff, 0x80000000, 0x3f800000, 0x7f7fffff,
                                     0x7f800000, 0x7fc00000, 0xbf800000, 0xfffffffe, 0xffffffff};
    switch (roll(choices, 8)) {
    case 0:
        return edges[roll(choices, COUNT(edges))];
    case 1:
        return (uint32_t)roll(choices, 4);
    case 2:
        return (uint32_t)roll(choices, 70);
    case 3:
        return word + (uint32_t)roll(choices, 5) - 2;
    case 4:
        return roll(choices, 2) ? word * 2 : word / 2;
    case 5: /* which a 32-bit product may lose */
        return word + (1U << (16 + roll(choices, 16)));
    default: /* this knows what the library compared it with */
        LLVMFuzzerMutate((uint8_t *)&word, sizeof word, sizeof word);
        return word;
    }
}

void mutate_word(uint8_t *data, size_t size, dice *choices) {
    if (size < 4)
        return;
    const size_t index = roll(choices, size / 4);
    set_word(data, index, changed(word_at(data, index), choices));
}

static uint32_t next_word(const uint8_t *data, size_t size, size_t *index) {
    return ++*index <= size / 4 ? word_at(data, *index - 1) : UINT32_MAX;
}

static bool read_record(const uint8_t *data, size_t size, size_t *index, record *stage) {
    *stage = (record){.kind = next_word(data, size, index)};
    for (size_t i = 0; i < 2; i++)
        stage->input[i] = next_word(data, size, index);
    const uint32_t settings = next_word(data, size, index);
    for (size_t i = 0; i < settings && i < MSENSE_MAX_SETTINGS; i++)
        stage->setting[i] = next_word(data, size, index);
    const uint32_t tables = next_word(data, size, index);
    for (size_t i = 0; i < tables && i < MSENSE_MAX_TABLES; i++) {
        const uint32_t offset = next_word(data, size, index);
        const uint32_t length = next_word(data, size, index);
        if (offset > size || length > size - offset)
            return false;
        stage->table[i] = (table){data + offset, length, length};
    }
    return settings <= MSENSE_MAX_SETTINGS && tables <= MSENSE_MAX_TABLES;
}

static bool read_draft(const uint8_t *data, size_t size, draft *model) {
    size_t index = 0;
    for (size_t i = 0; i < MSENSE_HEADER_WORDS; i++)
        model->header[i] = next_word(data, size, &index);
    model->count = model->header[MSENSE_STAGES_WORD];
    bool whole = model->header[MSENSE_MAGIC_WORD] == MSENSE_MAGIC && model->count > 0 &&
                 model->count < MOST_STAGES;
    for (size_t i = 0; whole && i < model->count; i++)
        whole = read_record(data, size, &index, &model->stages[i]);
    return whole;
}

/* The outputs are the last value and perhaps another, without names or labels. */
static size_t write_draft(const draft *model, uint8_t *out, size_t most, dice *choices) {
    enum { RECORD_WORDS = 5 + MSENSE_MAX_SETTINGS + 2 * MSENSE_MAX_TABLES, OUTPUT_WORDS = 5 };
    const uint32_t outputs = 1 + (roll(choices, 4) == 0);
    const uint32_t name =
        4 * (MSENSE_HEADER_WORDS + model->count * RECORD_WORDS + outputs * OUTPUT_WORDS);
    uint64_t end = name + 4;
    if (end > most)
        return 0;
    uint32_t *words = calloc(most, 1);
    CHECK(words);
    memcpy(words, model->header, sizeof model->header);
    words[MSENSE_STAGES_WORD] = model->count;
    words[MSENSE_OUTPUTS_WORD] = outputs;
    uint32_t *next = words + MSENSE_HEADER_WORDS;
    for (const record *stage = model->stages; stage < model->stages + model->count; stage++) {
        *next++ = stage->kind;
        *next++ = stage->input[0];
        *next++ = stage->input[1];
        *next++ = MSENSE_MAX_SETTINGS;
        for (size_t i = 0; i < MSENSE_MAX_SETTINGS; i++)
            *next++ = stage->setting[i];
        *next++ = MSENSE_MAX_TABLES;
        for (const table *t = stage->table; t < stage->table + MSENSE_MAX_TABLES; t++) {
            end = msense_round_up(end, t->size >= MSENSE_ALIGNMENT ? MSENSE_ALIGNMENT : 4);
            *next++ = (uint32_t)end;
            *next++ = t->size;
            for (size_t i = 0; t->data_size > 0 && i < t->size && end + t->size <= most;
                 i += t->data_size)
                memcpy((uint8_t *)words + end + i, t->data, msense_min(t->data_size, t->size - i));
            end += t->size;
        }
    }
    for (size_t i = 0; i < outputs; i++, next += OUTPUT_WORDS) {
        const uint32_t value = i == 0 ? model->count : (uint32_t)roll(choices, model->count);
        memcpy(next, (uint32_t[OUTPUT_WORDS]){value, 0, 0, name, 1}, OUTPUT_WORDS * sizeof *next);
    }
    const size_t size = end <= most ? (size_t)end : 0;
    memcpy(out, words, size);
    free(words);
    return size;
}

/* Later stages read the new one's value in place of the one before it. */
static void insert_stage(draft *model, record stage, dice *choices) {
    const uint32_t at = (uint32_t)roll(choices, model->count + 1);
    for (uint32_t i = model->count++; i > at; i--) {
        model->stages[i] = model->stages[i - 1];
        for (size_t side = 0; side < 2; side++)
            model->stages[i].input[side] += model->stages[i].input[side] >= at;
    }
    stage.input[0] = at;
    stage.input[1] = (uint32_t)roll(choices, at + 1);
    model->stages[at] = stage;
}

static void remove_stage(draft *model, uint32_t at) {
    for (uint32_t i = at; i + 1 < model->count; i++) {
        model->stages[i] = model->stages[i + 1];
        for (size_t side = 0; side < 2; side++)
            model->stages[i].input[side] -= model->stages[i].input[side] > at;
    }
    model->count--;
}

/* Changes a size along with much of what may depend on it. */
static void resize(draft *model, record *stage, uint32_t *number, dice *choices) {
    const uint32_t old = *number;
    const uint32_t fresh = changed(old, choices);
    uint32_t *width = &model->header[MSENSE_WIDTH_WORD];
    if (old > 0 && *width % old == 0 && roll(choices, 4) > 0)
        *width = *width / old * fresh;
    for (size_t i = 0; i < MSENSE_MAX_SETTINGS; i++)
        if (old > 0 && stage->setting[i] == old && roll(choices, 4) > 0)
            stage->setting[i] = fresh;
    for (table *t = stage->table; t < stage->table + MSENSE_MAX_TABLES; t++) {
        const uint32_t padding = t->size > 64 && roll(choices, 2) ? 64 : 0; /* of panels */
        if (old > 0 && (t->size - padding) % old == 0 && roll(choices, 4) > 0)
            t->size = (t->size - padding) / old * fresh + padding;
    }
    *number = fresh;
}

size_t mutate_stages(uint8_t *data, size_t size, size_t most, dice *choices) {
    draft model;
    if (!read_draft(data, size, &model))
        return 0;
    const uint32_t at = (uint32_t)roll(choices, model.count);
    record *stage = &model.stages[at];
    uint32_t *setting = &stage->setting[roll(choices, 1 + roll(choices, MSENSE_MAX_SETTINGS))];
    table *t = &stage->table[roll(choices, 1 + roll(choices, MSENSE_MAX_TABLES))];
    const size_t edge = msense_min(t->data_size, 64); /* where tables keep shapes */
    switch (roll(choices, 12)) {
    case 0:
        resize(&model, stage, &model.header[MSENSE_WIDTH_WORD], choices);
        break;
    case 1:
    case 2:
        resize(&model, stage, setting, choices);
        break;
    case 3:
        t->size = 4 * changed(t->size / 4, choices);
        break;
    case 4:
        mutate_word((uint8_t *)t->data, t->data_size, choices);
        break;
    case 5:
    case 6:
        if (edge > 0)
            mutate_word((uint8_t *)t->data + roll(choices, 2) * (t->data_size - edge), edge,
                        choices);
        break;
    case 7:
        stage->input[roll(choices, 2)] = (uint32_t)roll(choices, at + 1);
        break;
    case 8:
        remove_stage(&model, at);
        break;
    case 9:
        model.header[MSENSE_CHECKSUM_WORD] = (uint32_t)roll(choices, INT32_MAX);
        break;
    default:
        *setting = changed(*setting, choices);
    }
    return model.count > 0 ? write_draft(&model, data, most, choices) : 0;
}

size_t cross_stages(const uint8_t *data, size_t size, const uint8_t *other, size_t other_size,
                    uint8_t *out, size_t most, dice *choices) {
    draft model;
    draft donor;
    if (!read_draft(data, size, &model) || !read_draft(other, other_size, &donor))
        return 0;
    insert_stage(&model, donor.stages[roll(choices, donor.count)], choices);
    return write_draft(&model, out, most, choices);
}
