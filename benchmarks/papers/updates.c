/* Lets a learner take its pending steps in idle periods, on an emulated board.
 *
 * It reads the ticks of an idle period, the size of a state, and that state. For each period it
 * writes the ticks that learning took, and after a 0 the new state. */
#include <board.h>
#include <msense.h>

enum { MEMORY_BYTES = 256 << 10 };

static uint8_t state[MEMORY_BYTES] BOARD_UNINITIALIZED;
static uint8_t memory[MEMORY_BYTES] BOARD_UNINITIALIZED;

static bool write_ticks(uint32_t ticks) {
    return board_write(&ticks, sizeof ticks);
}

static bool write_state(void *user, const void *data, size_t size) {
    (void)user;
    return board_write(data, size);
}

int main(void) {
    struct {
        uint32_t idle, state_size;
    } given;
    msense_learner *learner;
    if (!board_read(&given, sizeof given) || given.state_size > sizeof state ||
        !board_read(state, given.state_size) ||
        msense_learner_load(state, given.state_size, MSENSE_SIMD_BEST, memory, sizeof memory,
                            &learner, NULL))
        return 1;
    /* With no guess at a step's length, the learner has only its clock to go by. */
    for (uint32_t start = board_clock();
         msense_learner_learn_within(learner, given.idle, 1, board_clock) > 0;
         start = board_clock())
        write_ticks(board_clock() - start);
    return !write_ticks(0) || msense_learner_write(learner, write_state, NULL, NULL);
}
