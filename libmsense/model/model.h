/* An open model. Value 0 is its input, and value n is what stage n - 1 writes. */
#ifndef MSENSE_MODEL_MODEL_H
#define MSENSE_MODEL_MODEL_H

#include "base/builder.h"

struct msense_model {
    const void *bytes;
    size_t size;
    msense_shape input;
    uint32_t dimensions[MSENSE_MAX_DIMENSIONS];
    bool audio;
    msense_stage *stages;
    size_t stage_count;
    msense_output *outputs;
    size_t output_count;

    /* Values whose lives do not overlap take turns in one buffer of the workspace. */
    uint16_t *buffer_of; /* per value */
    size_t buffer_count;
};

static inline const msense_shape *msense_shape_of(const msense_model *model, size_t value) {
    return msense_value_shape(model->stages, value, &model->input);
}

/* Whether a stage takes a clip whole, so that a stream must know the longest. */
static inline bool msense_holds_clips(const msense_model *model) {
    for (size_t i = 0; i < model->stage_count; i++)
        if (model->stages[i].kind->pace == MSENSE_WHOLE_WINDOW &&
            model->stages[i].in[0].cutter == 0)
            return true;
    return false;
}

/* As msense_model_size, for a model that is not written yet. */
size_t msense_model_memory(size_t stages, size_t outputs);

/* At least that, as a constant. Each of its four parts, and the whole, may need padding. */
#define MSENSE_MODEL_MEMORY(stages, outputs)                                                       \
    (sizeof(msense_model) + (stages) * sizeof(msense_stage) + (outputs) * sizeof(msense_output) +  \
     ((stages) + 1) * sizeof(uint16_t) + 5 * sizeof(uint64_t))

/* Fills in `buffer_of` and `buffer_count`. */
void msense_assign_buffers(msense_model *model);

#endif
