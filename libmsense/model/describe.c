/* Answering questions about an open model. */
#include "classifiers/weights.h"
#include "model/model.h"

msense_model_info msense_model_describe(const msense_model *model) {
    bool rowwise = true;
    for (size_t i = 0; i < model->stage_count; i++)
        rowwise &= model->stages[i].kind->pace == MSENSE_EACH_ROW;
    return (msense_model_info){.bytes = model->bytes,
                               .size = model->size,
                               .memory =
                                   msense_model_memory(model->stage_count, model->output_count),
                               .width = model->input.width,
                               .rate = model->input.rate,
                               .audio = model->audio,
                               .stages = model->stage_count,
                               .outputs = model->output_count,
                               .rowwise = rowwise};
}

size_t msense_model_dimension(const msense_model *model, size_t index) {
    return index < MSENSE_MAX_DIMENSIONS ? model->dimensions[index] : 0;
}

static size_t shortest_by_first_inputs(const msense_model *model, size_t value) {
    uint64_t rows = 1;
    for (; value > 0 && rows <= UINT32_MAX; value = model->stages[value - 1].input[0]) {
        const msense_stage *stage = &model->stages[value - 1];
        if (stage->kind->least_input)
            rows = stage->kind->least_input(stage, rows);
    }
    return msense_count(rows).count;
}

/* A stage that pairs its inputs gives no row until both have one. */
static size_t shortest_input(const msense_model *model, size_t value) {
    uint8_t needed[MSENSE_MAX_STAGES / 8 + 1] = {0}; /* a bit for each value */
    size_t rows = shortest_by_first_inputs(model, value);
    for (needed[value / 8] = (uint8_t)(1U << value % 8); value > 0; value--) {
        const msense_stage *stage = &model->stages[value - 1];
        const size_t inputs = stage->kind->reads_two && !stage->kind->reads_either ? 2 : 1;
        for (size_t i = 0; i < inputs && (needed[value / 8] >> value % 8 & 1); i++) {
            needed[stage->input[i] / 8] |= (uint8_t)(1U << stage->input[i] % 8);
            if (i == 1)
                rows = msense_max(rows, shortest_by_first_inputs(model, stage->input[1]));
        }
    }
    return rows;
}

msense_output_info msense_model_output(const msense_model *model, size_t output) {
    if (output >= model->output_count)
        return (msense_output_info){0};
    const msense_output *record = &model->outputs[output];
    const msense_shape *shape = msense_shape_of(model, record->value);
    const msense_stage *cutter = shape->cutter > 0 ? &model->stages[shape->cutter - 1] : NULL;
    /* Naming the columns is what makes plain numbers, such as a last layer's, into scores. */
    const bool named = record->labels > 0 && shape->meaning == MSENSE_FEATURES;
    return (msense_output_info){.name = record->text.data,
                                .width = shape->width,
                                .rate = shape->gated ? 0 : shape->rate,
                                .window_length = cutter ? cutter->cut.length : 0,
                                .window_hop = cutter ? cutter->cut.hop : 0,
                                .window_rate = cutter ? cutter->out.rate : 0,
                                .meaning = named ? MSENSE_SCORES : (msense_meaning)shape->meaning,
                                .labels = record->labels,
                                .label_type = (msense_label_type)record->label_type,
                                .per_window = shape->per_window,
                                .shortest = shortest_input(model, record->value)};
}

const char *msense_model_label(const msense_model *model, size_t output, size_t index) {
    if (output >= model->output_count || index >= model->outputs[output].labels)
        return NULL;
    const char *text = model->outputs[output].text.data;
    for (size_t skipped = 0; skipped <= index; skipped++)
        text += strlen(text) + 1;
    return text;
}

msense_stage_info msense_model_stage(const msense_model *model, size_t stage) {
    if (stage >= model->stage_count)
        return (msense_stage_info){0};
    const msense_stage *record = &model->stages[stage];
    size_t bytes = 0;
    for (size_t slot = 0; slot < MSENSE_MAX_TABLES; slot++)
        bytes += record->table[slot].size;
    return (msense_stage_info){.kind = record->kind->name,
                               .input = record->input[0],
                               .second_input = record->input[1],
                               .width = msense_number_count(&record->out),
                               .bytes = bytes,
                               .work = record->kind->work ? record->kind->work(record) : 0};
}

msense_form msense_model_form(const msense_model *model, size_t stage) {
    const msense_stage *record = stage < model->stage_count ? &model->stages[stage] : NULL;
    if (!record || !record->kind->weights || !record->kind->weights(record, 0).stage)
        return (msense_form){0};
    const msense_weights weights = record->kind->weights(record, 0);
    const msense_packing packing = msense_packing_of(weights);
    return (msense_form){(msense_structure)packing.structure,
                         (float)packing.steps / (float)weights.depth, (msense_coding)packing.coding,
                         packing.levels};
}
