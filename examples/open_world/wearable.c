/* A wearable that rejects, clusters and learns activities on a Cortex-M4, without a heap.
 *
 * It reads float samples, writes a line with the verdict on each window, and ends with an empty
 * line and its state. run.py trains it, builds it and feeds it. */
#include <board.h>
#include <msense.h>

/* In flash: the model from samples to an embedding for each window, and the learner's last state.
 */
extern const uint8_t model_bytes[], state_bytes[];
extern const size_t model_size, state_size;

enum { CHANNELS = 12, RATE = 25 };
enum { WINDOWS_BETWEEN_SEARCHES = 30 };

/* In instructions: how long the processor is free after a window, and a step of learning at most.
 */
enum { IDLE = 500000, STEP = 100000 };

static uint8_t model_memory[4 << 10];
static uint8_t workspace[48 << 10];
static uint8_t learner_memory[72 << 10];

static bool write_line(const char *text) {
    return board_write(text, __builtin_strlen(text)) && board_write("\n", 1);
}

static bool write_state(void *user, const void *data, size_t size) {
    (void)user; /* A real device would program the older of two slots in its flash here. */
    return board_write(data, size);
}

static msense_status on_window(void *learner, const msense_result *result, msense_error *error) {
    msense_verdict verdict;
    if (result->rows.rows == 0)
        return MSENSE_OK;
    const msense_status status = msense_learner_observe(learner, result->rows, &verdict, 1, error);
    if (status != MSENSE_OK)
        return status;
    write_line(msense_learner_name(learner, verdict.label));

    if ((result->window + 1) % WINDOWS_BETWEEN_SEARCHES == 0)
        msense_learner_discover(learner);
    msense_learner_learn_within(learner, IDLE, STEP, board_clock);
    return MSENSE_OK;
}

static msense_status sense(const msense_model *model, msense_learner *learner,
                           msense_error *error) {
    const msense_stream_config config = msense_stream_defaults(RATE);
    const msense_sink sink = {on_window, learner};
    msense_stream *stream;
    msense_status status =
        msense_stream_open(model, &config, workspace, sizeof workspace, &stream, error);
    for (float sample[CHANNELS]; status == MSENSE_OK && board_read(sample, sizeof sample);)
        status = msense_push(stream, (msense_matrix){sample, 1, CHANNELS}, sink, error);
    return status;
}

int main(void) {
    const msense_model *model;
    msense_learner *learner;
    msense_error error;
    if (msense_model_open(model_bytes, model_size, msense_all_stages, model_memory,
                          sizeof model_memory, &model, &error) ||
        msense_learner_load(state_bytes, state_size, MSENSE_SIMD_BEST, learner_memory,
                            sizeof learner_memory, &learner, &error) ||
        sense(model, learner, &error) || !write_line("") ||
        msense_learner_write(learner, write_state, NULL, &error)) {
        write_line(error.message);
        return 1;
    }
    return 0;
}
