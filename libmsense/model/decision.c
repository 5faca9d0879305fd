#include "base/portable.h"
#include "msense/stream.h"

static msense_status decide(void *user, const msense_result *result, msense_error *error) {
    (void)error;
    msense_decision *decision = user;
    const msense_matrix rows = result->rows;
    if (result->output == decision->output && rows.rows > 0) {
        const float *latest = rows.data + (rows.rows - 1) * rows.width;
        decision->count += rows.rows;
        decision->best = msense_best_class(latest, rows.width);
        decision->score = latest[decision->best];
    }
    return MSENSE_OK;
}

msense_sink msense_decision_sink(msense_decision *decision) {
    return (msense_sink){decide, decision};
}

msense_span msense_row_span(const msense_model *model, size_t output, uint64_t window, uint64_t row,
                            uint64_t pushed) {
    const msense_output_info info = msense_model_output(model, output);
    if (info.window_length > 0) {
        const uint64_t start = window * info.window_hop;
        return (msense_span){start, start + info.window_length, info.window_rate};
    }
    if (info.per_window)
        return (msense_span){0, pushed, msense_model_describe(model).rate};
    return (msense_span){row, row + 1, info.rate};
}
