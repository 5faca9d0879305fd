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
