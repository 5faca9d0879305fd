/* Putting a model's stages back into a builder. */
#include "classifiers/network/layers.h"
#include "model/model.h"
#include "msense/signal.h"

/* Where a model's values go: `from` is the builder's `start`, and later ones follow `before`. */
typedef struct placement {
    size_t from;
    size_t start;
    size_t before;
} placement;

static size_t place_of(placement p, size_t value) {
    return value == p.from ? p.start : p.before + value - p.from;
}

msense_status msense_add_part(msense_builder *builder, const msense_model *model, size_t from,
                              size_t to, msense_error *error) {
    MSENSE_REQUIRE(from <= to && to <= model->stage_count, "the model has no values %zu to %zu",
                   from, to);
    const msense_shape *wanted = msense_shape_of(model, from);
    const float rate = msense_builder_rate(builder);
    MSENSE_REQUIRE(wanted->width == msense_builder_width(builder),
                   "the model takes rows of %zu, and would be given rows of %zu",
                   (size_t)wanted->width, msense_builder_width(builder));
    MSENSE_REQUIRE(from > 0 || wanted->rate == 0 || wanted->rate == rate,
                   "the model takes %zu Hz, and would be given %zu Hz", (size_t)wanted->rate,
                   (size_t)rate);
    builder->audio |= from == 0 && model->audio;
    if (from == 0 && builder->current == 0)
        memcpy(builder->dimensions, model->dimensions, sizeof model->dimensions);

    const placement p = {from, builder->current, builder->stage_count};
    for (size_t i = from; i < to; i++) {
        const uint16_t *input = model->stages[i].input;
        MSENSE_REQUIRE(input[0] >= from && input[1] >= from, "stage %zu reads a value before %zu",
                       i, from);
        MSENSE_TRY(msense_append_copy(builder, model->stages[i], place_of(p, input[0]),
                                      place_of(p, input[1]), error));
    }
    return MSENSE_OK;
}

static msense_status add_outputs(msense_builder *builder, const msense_model *model, placement p,
                                 msense_error *error) {
    for (size_t i = 0; i < model->output_count; i++)
        MSENSE_TRY(msense_copy_output(builder, model->outputs[i],
                                      place_of(p, model->outputs[i].value), error));
    return MSENSE_OK;
}

msense_status msense_add_model(msense_builder *builder, const msense_model *model,
                               bool with_outputs, msense_error *error) {
    const placement p = {0, builder->current, builder->stage_count};
    MSENSE_TRY(msense_add_part(builder, model, 0, model->stage_count, error));
    builder->current = place_of(p, model->outputs[0].value);
    return with_outputs ? add_outputs(builder, model, p, error) : MSENSE_OK;
}

msense_status msense_add_stepwise(msense_builder *builder, const msense_model *model,
                                  msense_error *error) {
    size_t first = 0; /* of the stages that take whole sequences, and the one after them */
    size_t end = 0;
    for (size_t i = 0; i < model->stage_count; i++) {
        first = model->stages[i].kind == &msense_stack_stage ? i + 1 : first;
        end = model->stages[i].kind == &msense_recurrent_stage ? i + 1 : end;
    }
    MSENSE_REQUIRE(end > first, "the model has no recurrent layer");
    MSENSE_TRY(first > 0 ? msense_add_part(builder, model, 0, first - 1, error) : MSENSE_OK);
    for (size_t i = first; i < end; i++) {
        msense_stage stage = model->stages[i];
        const bool recurs = stage.kind == &msense_recurrent_stage;
        const bool suits = recurs ? !stage.setting[MSENSE_BACKWARDS].count
                                  : stage.kind == &msense_scale_stage ||
                                        stage.kind == &msense_affine_stage ||
                                        stage.kind == &msense_activate_stage;
        MSENSE_REQUIRE(suits && stage.input[0] == i, "stage %zu (%s) needs a whole sequence", i,
                       stage.kind->name);
        if (recurs) {
            stage.kind = &msense_stepping_stage;
            stage.setting[MSENSE_STEPS].count = 0;
            stage.setting[MSENSE_ALL_STEPS].count = true;
        }
        MSENSE_TRY(msense_append_copy(builder, stage, builder->current, 0, error));
    }
    const placement p = {end, builder->current, builder->stage_count};
    for (size_t i = 0; i < model->output_count; i++)
        MSENSE_REQUIRE(model->outputs[i].value >= end, "an output comes before a recurrent layer");
    MSENSE_TRY(msense_add_part(builder, model, end, model->stage_count, error));
    return add_outputs(builder, model, p, error);
}
