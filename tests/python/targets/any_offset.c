/* Reads a row of 64 and a model. For each offset of the model, writes a status and a score. */
#include "board.h"

#include <msense.h>

enum { WIDTH = 64, ROOM = 1 << 16 };

static msense_status decide(const void *bytes, size_t size, const float *row, float *score) {
    static uint8_t memory[ROOM];
    static uint8_t workspace[ROOM];
    const msense_stream_config config = msense_stream_defaults(0);
    const msense_model *model;
    msense_stream *stream;
    msense_decision decision = {0};
    msense_status status =
        msense_model_open(bytes, size, msense_all_stages, memory, ROOM, &model, NULL);
    if (status == MSENSE_OK)
        status = msense_stream_open(model, &config, workspace, ROOM, &stream, NULL);
    if (status == MSENSE_OK)
        status = msense_push(stream, (msense_matrix){row, 1, WIDTH},
                             msense_decision_sink(&decision), NULL);
    *score = decision.score;
    return status;
}

int main(void) {
    static _Alignas(MSENSE_ALIGNMENT) uint8_t bytes[ROOM + MSENSE_ALIGNMENT];
    float row[WIDTH];
    board_read(row, sizeof row);
    const size_t size = board_read_some(bytes, ROOM);
    for (size_t offset = 0; offset < MSENSE_ALIGNMENT; offset++) {
        float result[2];
        result[0] = (float)decide(bytes + offset, size, row, &result[1]);
        board_write(result, sizeof result);
        __builtin_memmove(bytes + offset + 1, bytes + offset, size);
    }
    return 0;
}
