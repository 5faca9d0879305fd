#include "compress/rewrite.h"

#include "model/checks.h"

static msense_status rewrite(msense_rewrite *r, msense_rewriter rewriter, msense_model **result,
                             msense_error *error) {
    const msense_model *model = r->model;
    r->places = MSENSE_TAKE(&r->pool, size_t, model->stage_count + 1);
    if (!r->places)
        return msense_out_of_memory(error);
    MSENSE_TRY(msense_add_part(r->builder, model, 0, 0, error)); /* for what it says of its input */
    MSENSE_TRY(rewriter.begin ? rewriter.begin(r, error) : MSENSE_OK);
    for (size_t i = 0; i < model->stage_count; i++) {
        if (rewriter.stage) {
            r->builder->current = r->places[model->stages[i].input[0]];
            MSENSE_TRY(rewriter.stage(r, i, error));
            msense_pool_release(&r->scratch);
        }
        r->places[i + 1] = r->builder->current;
    }
    for (size_t i = 0; i < model->output_count; i++)
        MSENSE_TRY(msense_copy_output(r->builder, model->outputs[i],
                                      r->places[model->outputs[i].value], error));
    return msense_builder_finish(r->builder, result, error);
}

msense_status msense_rewrite_model(const msense_model *model, msense_rewriter rewriter, void *job,
                                   const msense_context *context, msense_model **result,
                                   msense_error *error) {
    msense_rewrite r = {.model = model,
                        .context = context,
                        .job = job,
                        .pool.allocator = context->allocator,
                        .scratch.allocator = context->allocator};
    MSENSE_TRY(msense_find_kernels(context->simd, &r.kernels, error));
    MSENSE_TRY(msense_builder_new(context->allocator, model->input.width, model->input.rate,
                                  &r.builder, error));
    const msense_status status = rewrite(&r, rewriter, result, error);
    msense_pool_release(&r.scratch);
    msense_pool_release(&r.pool);
    msense_builder_release(r.builder);
    return status;
}

msense_status msense_keep_stage(msense_rewrite *r, size_t index, msense_error *error) {
    const msense_stage *stage = &r->model->stages[index];
    return msense_append_copy(r->builder, *stage, r->builder->current, r->places[stage->input[1]],
                              error);
}

bool msense_is_chosen(const msense_model *model, msense_choice choice, size_t index) {
    bool named = choice.count == 0;
    for (size_t i = 0; i < choice.count; i++)
        named |= (size_t)choice.numbers[i] == index;
    return named && choice.suits(&model->stages[index]);
}

msense_status msense_check_choice(const msense_model *model, msense_choice choice,
                                  msense_error *error) {
    for (size_t i = 0; i < choice.count; i++) {
        const size_t index = (size_t)choice.numbers[i];
        MSENSE_REQUIRE(index < model->stage_count, "stages: the model has %zu, numbered from 0",
                       model->stage_count);
        MSENSE_REQUIRE(choice.suits(&model->stages[index]), "stage %zu is no %s", index,
                       choice.suitable);
    }
    for (size_t i = 0; i < model->stage_count; i++)
        if (msense_is_chosen(model, choice, i))
            return MSENSE_OK;
    return MSENSE_FAIL(error, MSENSE_BAD_ARGUMENT, "the model has no %s", choice.suitable);
}

size_t msense_reader_count(const msense_model *model, size_t value) {
    size_t count = 0;
    for (size_t i = value; i < model->stage_count; i++)
        count += model->stages[i].input[0] == value || model->stages[i].input[1] == value;
    for (size_t i = 0; i < model->output_count; i++)
        count += model->outputs[i].value == value;
    return count;
}

msense_status msense_require_rows(const msense_model *model, const msense_matrix *rows,
                                  const msense_context *context, msense_error *error) {
    MSENSE_REQUIRE(msense_model_describe(model).rowwise && model->output_count == 1 &&
                       model->outputs[0].value == model->stage_count,
                   "the model must turn each row into one output: take its classifier out first");
    const msense_kernels *kernels;
    MSENSE_TRY(msense_find_kernels(context->simd, &kernels, error));
    MSENSE_REQUIRE(rows->rows > 0, "rows: there must be at least one");
    return msense_check_chunk((msense_gauge){model, kernels, SIZE_MAX, 0}, *rows, error);
}
