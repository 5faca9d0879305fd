/* How many rows a step should have where speed matters more than memory. */
#include "model/stream.h"
#include "msense/batch.h"

/* The rows that a value has for each input row, in the long run. */
static float rows_per_input(const msense_model *model, size_t value) {
    const msense_stream_config long_step = {.step_rows = MSENSE_MAX_WIDTH, .step_clips = 1};
    return (float)msense_extent_of(model, &long_step, value).step_rows / MSENSE_MAX_WIDTH;
}

/* A step should stay in the second-level cache, and yet fill whole tiles of rows. */
static size_t best_step(const msense_model *model) {
    enum { STEP_FLOATS = 32768, ROW_MULTIPLE = 192, MOST_LANES = 16 };
    float widest = 1; /* floats for each input row */
    float pace = 1;   /* of that value */
    for (size_t value = 0; value <= model->stage_count; value++) {
        const float floats =
            rows_per_input(model, value) * (float)msense_shape_of(model, value)->width;
        pace = floats > widest ? rows_per_input(model, value) : pace;
        widest = floats > widest ? floats : widest;
    }
    const size_t fitting = (size_t)((float)STEP_FLOATS / widest);
    const size_t frames = (size_t)((float)fitting * pace);
    if (pace < 0.5F && frames >= MOST_LANES / 2) /* each of which takes a lane */
        return (size_t)((float)msense_round_up(frames, MOST_LANES) / pace);
    if (fitting >= ROW_MULTIPLE / 4)
        return (size_t)msense_round_up(fitting, ROW_MULTIPLE);
    /* Weights that do not stay in cache are worth sharing among more rows than do. */
    const size_t sharing = model->size > 4 * sizeof(float) * STEP_FLOATS ? 4 : 1;
    return sharing * fitting >= ROW_MULTIPLE / 6 ? ROW_MULTIPLE / 4 : sharing * fitting + 1;
}

msense_stream_config msense_batch_config(const msense_model *model, size_t clips, size_t rows,
                                         size_t longest_clip) {
    enum { MOST_CLIPS = 96 };
    size_t step_rows = best_step(model);
    /* A clip that the only stage takes whole is better left where it lies than gathered. */
    if (model->stage_count == 1 && model->stages[0].kind->pace == MSENSE_WHOLE_WINDOW)
        step_rows = msense_max(step_rows, msense_min(longest_clip, MSENSE_MAX_WIDTH));
    return (msense_stream_config){.rate = model->input.rate,
                                  .longest_clip = longest_clip,
                                  .step_rows = msense_max(msense_min(step_rows, rows), 1),
                                  .step_clips = msense_max(msense_min(clips, MOST_CLIPS), 1)};
}
