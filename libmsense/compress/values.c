#include "compress/values.h"

enum { BATCH_ROWS = 16 };

msense_status msense_watch_values(msense_rewrite *r, msense_matrix rows, msense_watcher *watch,
                                  void *user, msense_error *error) {
    const msense_model *model = r->model;
    const float **values = MSENSE_TAKE(&r->scratch, const float *, model->stage_count + 1);
    uint64_t most_scratch = 0;
    for (size_t i = 0; values && i < model->stage_count; i++) {
        const msense_stage *stage = &model->stages[i];
        values[i + 1] =
            MSENSE_TAKE(&r->scratch, float, msense_padded(BATCH_ROWS, stage->out.width));
        const uint64_t needed =
            stage->kind->needs ? stage->kind->needs(stage, BATCH_ROWS, r->kernels->lanes).scratch
                               : 0;
        most_scratch = needed > most_scratch ? needed : most_scratch;
    }
    void *scratch = MSENSE_TAKE(&r->scratch, uint8_t, most_scratch);
    if (!values || !scratch)
        return msense_out_of_memory(error);

    for (size_t first = 0; first < rows.rows; first += BATCH_ROWS) {
        const size_t count = msense_min(BATCH_ROWS, rows.rows - first);
        values[0] = rows.data + first * rows.width;
        watch(user, 0, first, (msense_matrix){values[0], count, rows.width});
        for (size_t i = 0; i < model->stage_count; i++) {
            const msense_stage *stage = &model->stages[i];
            stage->kind->run(
                &(msense_call){.stage = stage,
                               .kernels = r->kernels,
                               .in = {values[stage->input[0]], values[stage->input[1]]},
                               .rows = count,
                               .out = (float *)values[i + 1],
                               .scratch = scratch});
            watch(user, i + 1, first, (msense_matrix){values[i + 1], count, stage->out.width});
        }
        MSENSE_TRY(msense_report(r->context, first, rows.rows, error));
    }
    return MSENSE_OK;
}
