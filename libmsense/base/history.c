#include "base/history.h"

msense_needs msense_history_needs(const msense_stage *stage, msense_reach reach, uint64_t rows) {
    const uint64_t row_bytes = stage->in[0].width * sizeof(float);
    return (msense_needs){.state = sizeof(msense_history) + reach.span * row_bytes,
                          .scratch = (rows + reach.span + reach.trail) * row_bytes};
}

/* Writes `count` copies of a row, or of zeros if it is NULL, and returns their end. */
static float *make_up(float *to, const float *row, size_t count, size_t width) {
    if (!row)
        memset(to, 0, count * width * sizeof *to);
    for (size_t i = 0; row && i < count; i++)
        msense_copy(to + i * width, row, width);
    return to + count * width;
}

msense_matrix msense_history_extend(const msense_call *call, msense_reach reach) {
    msense_history *history = call->state;
    const size_t width = call->stage->in[0].width;
    float *const start = call->scratch;
    float *end = start + history->held * width;
    msense_copy(start, history->rows, history->held * width);

    const size_t skipped = msense_min(history->skip, call->rows);
    history->skip -= (uint32_t)skipped;
    if (call->rows > skipped) {
        if (!history->started)
            end = make_up(end, reach.repeat ? call->in[0] : NULL, reach.lead, width);
        history->started = true;
        msense_copy(end, call->in[0] + skipped * width, (call->rows - skipped) * width);
        end += (call->rows - skipped) * width;
    }
    if (call->last && end > start)
        end = make_up(end, reach.repeat ? end - width : NULL, reach.trail, width);
    return (msense_matrix){start, (size_t)(end - start) / width, width};
}

void msense_history_keep(const msense_call *call, msense_matrix extended, size_t used) {
    msense_history *history = call->state;
    const size_t dropped = msense_min(used, extended.rows);
    history->skip += (uint32_t)(used - dropped);
    history->held = (uint32_t)(extended.rows - dropped);
    msense_copy(history->rows, extended.data + dropped * extended.width,
                history->held * extended.width);
}
