/* An input is a learner's saved state. Whatever loads is used, and must load again afterwards. */
#include "support.h"

#include "model/format.h"

enum { SIZE_WORD = 2, ROWS = 10 };

/* As mend_model. The checksum is a state's last word. */
static dice mend_state(uint8_t *bytes, size_t size) {
    if (size < 4 * (size_t)(SIZE_WORD + 2))
        return (dice){0};
    uint8_t *checksum = bytes + size - 4;
    const dice choices = {word_at(checksum, 0)};
    set_word(bytes, SIZE_WORD, (uint32_t)size);
    set_word(checksum, 0, msense_adler(1, bytes, size - 4));
    return choices;
}

static void check_saving(const msense_learner *learner, size_t memory_size) {
    const size_t size = msense_learner_describe(learner).state_size;
    void *state = malloc(size);
    void *memory = malloc(memory_size);
    msense_learner *again;
    CHECK(msense_learner_save(learner, state, size, nullptr) == MSENSE_OK);
    CHECK(msense_learner_load(state, size, MSENSE_SIMD_BEST, memory, memory_size, &again,
                              nullptr) == MSENSE_OK);
    free(memory);
    free(state);
}

static void observe(msense_learner *learner, msense_matrix rows, uint32_t wearer) {
    uint32_t wearers[ROWS];
    msense_verdict verdicts[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        wearers[i] = wearer;
    if (msense_learner_observe_pooled(learner, rows, wearers, ROWS, verdicts, ROWS, nullptr) ==
        MSENSE_OK)
        for (size_t i = 0; i < ROWS; i++)
            CHECK(msense_learner_name(learner, verdicts[i].label));
}

static void teach(msense_learner *learner, msense_matrix rows) {
    const int32_t labels[ROWS] = {0, 1, 0, 1, 1};
    const msense_examples examples = {.rows = rows, .labels = labels, .count = ROWS, .classes = 2};
    const msense_context context = {.allocator = capped_heap(), .threads = 1};
    msense_learner_teach(learner, &examples, (const char *[]){"walk", "7"}, 2, &context, nullptr);
}

static void run_snapshot(const msense_learner *learner, msense_matrix rows) {
    const msense_context context = {.allocator = capped_heap(), .threads = 1};
    msense_rows out = msense_rows_new(capped_heap(), 0);
    msense_builder *builder;
    CHECK(msense_builder_new(capped_heap(), rows.width, 0, &builder, nullptr) == MSENSE_OK);
    if (msense_add_learner(builder, learner, nullptr) == MSENSE_OK)
        msense_builder_run(builder, &rows, 1, &context, &out, nullptr);
    msense_builder_release(builder);
    msense_rows_release(&out);
}

static void act(msense_learner *learner, dice *choices) {
    const msense_learner_info info = msense_learner_describe(learner);
    const size_t width = info.config.width;
    float *values = some_rows(choices, ROWS, width);
    const size_t axis = roll(choices, width);
    for (size_t row = 0; row < ROWS; row++) /* a cluster, where the noise is low */
        values[row * width + axis] -= 10;
    const msense_matrix rows = {values, ROWS, width};
    const size_t label = roll(choices, info.classes + 1);
    switch (roll(choices, 12)) {
    case 0:
        teach(learner, rows);
        break;
    case 1:
        msense_learner_merge(learner, label, roll(choices, info.classes + 1), nullptr);
        break;
    case 2:
        msense_learner_forget(learner, label, nullptr);
        break;
    case 3:
        msense_learner_rename(learner, label, "new 1", nullptr);
        msense_learner_vector(learner, label, values, width, &(msense_vector_info){0}, nullptr);
        break;
    case 4:
        run_snapshot(learner, rows);
        break;
    case 5:
    case 6:
        msense_learner_learn(learner, roll(choices, 40));
        break;
    case 7:
    case 8:
        msense_learner_discover(learner);
        break;
    default:
        observe(learner, rows, (uint32_t)roll(choices, 4) - 1);
    }
    free(values);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *bytes = copy_of(data, size);
    dice choices = mend_state(bytes, size);
    size_t needed;
    if (msense_state_needs(bytes, size, &needed, nullptr) == MSENSE_OK && needed <= MOST_BYTES) {
        CHECK(msense_newer_state(bytes, data, size));
        void *memory = malloc(needed);
        msense_learner *learner;
        if (msense_learner_load(bytes, size, some_simd(&choices), memory, needed, &learner,
                                nullptr) == MSENSE_OK) {
            for (size_t actions = roll(&choices, 12); actions > 0; actions--)
                act(learner, &choices);
            check_saving(learner, needed);
        }
        free(memory);
    }
    free(bytes);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    enum { HEAD_BYTES = 112 }; /* with the settings */
    dice choices = {seed};
    const size_t way = roll(&choices, 6);
    if (way == 0 || size < HEAD_BYTES)
        return LLVMFuzzerMutate(data, size, most);
    if (way == 1)
        mutate_word(data + size - 4, 4, &choices);
    else
        mutate_word(data, way == 2 ? HEAD_BYTES : size, &choices);
    return size;
}
