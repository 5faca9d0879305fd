/* Making a model of some of another model's stages. */
#ifndef MSENSE_MODEL_CUT_H
#define MSENSE_MODEL_CUT_H

#include "model/model.h"

/* In rows, or 0 if the model cuts no sliding windows. A stream whose steps are at least this long
 * holds each window back until it is whole, and then takes it through all stages in one step. */
static inline size_t msense_longest_window(const msense_model *model) {
    size_t longest = 0;
    for (size_t i = 0; i < model->stage_count; i++)
        longest = msense_max(longest, model->stages[i].cut.length);
    return longest;
}

/* The stages from `first` up to `end` that descend from values with this cutter. Values with
 * different cutters never meet, so the slices of a range of stages need nothing from each other. */
typedef struct msense_slice {
    size_t first;
    size_t end;
    size_t cutter;
} msense_slice;

/* The cutter of the slice that a stage belongs to, in a range that starts at `first`. */
static inline size_t msense_slice_cutter(const msense_model *model, size_t first, size_t stage) {
    const size_t cutter = model->stages[stage].in[0].cutter;
    return cutter <= first ? cutter : 0;
}

/* A stage that remembers must tell windows from clips, which a slice after their cutter cannot. It
 * then needs a slice to itself, whose model cuts the windows again from records of one length. */
static inline bool msense_stands_alone(const msense_model *model, size_t first, size_t stage) {
    return model->stages[stage].kind->remembers && msense_slice_cutter(model, first, stage) != 0;
}

/* A slice as a model, and how that is wired to the values of the whole. */
typedef struct msense_cutout {
    /* From the pool's allocator; NULL if nothing reads what the slice writes. */
    msense_model *model;

    /* Values that move in step are neighbours here, and lie side by side in one channel's rows. */
    uint16_t *inputs;
    size_t input_count;
    bool in_records; /* as signal/receive.h has them; otherwise the one input is fed as it is */
    size_t record_length; /* for a stage that stands alone, or else 0; zeros pad each window */

    uint16_t outputs[MSENSE_MAX_OUTPUTS]; /* 0 for one that repeats an earlier one */
} msense_cutout;

msense_status msense_cut_slice(const msense_model *whole, msense_slice slice, msense_pool *pool,
                               msense_cutout *cutout, msense_error *error);

/* The inputs that share a channel. */
typedef struct msense_channel {
    const uint16_t *values;
    size_t count;
    size_t width; /* of them all, as floats */
} msense_channel;

msense_channel msense_channel_at(const msense_model *whole, const msense_cutout *cutout,
                                 size_t first_input);

#endif
