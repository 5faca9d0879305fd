/* Making a model of some of another model's stages. */
#ifndef MSENSE_MODEL_CUT_H
#define MSENSE_MODEL_CUT_H

#include "model/model.h"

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

/* A slice as a model, and how that is wired to the values of the whole. */
typedef struct msense_cutting {
    msense_model
        *model; /* from the pool's allocator; NULL if nothing reads what the slice writes */

    /* Values that move in step are neighbours here, and lie side by side in one channel's rows. */
    uint16_t *inputs;
    size_t input_count;
    bool in_records; /* as signal/receive.h has them; otherwise the one input is fed as it is */

    uint16_t outputs[MSENSE_MAX_OUTPUTS]; /* 0 for one that repeats an earlier one */
} msense_cutting;

msense_status msense_cut_slice(const msense_model *whole, msense_slice slice, msense_pool *pool,
                               msense_cutting *cutting, msense_error *error);

/* The inputs that share a channel. */
typedef struct msense_channel {
    const uint16_t *values;
    size_t count;
    size_t width; /* of them all, as floats */
} msense_channel;

msense_channel msense_channel_at(const msense_model *whole, const msense_cutting *cutting,
                                 size_t first_input);

/* Appends a copy of an output, which is to deliver that value here. */
msense_status msense_copy_output(msense_builder *builder, msense_output output, size_t value,
                                 msense_error *error);

#endif
