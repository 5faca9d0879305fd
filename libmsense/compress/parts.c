/* Taking a model's classifier out, and putting another in. */
#include "compress/rewrite.h"
#include "msense/features.h"

/* The classifier leads from one value to the other. */
typedef struct span {
    size_t from;
    size_t to;
} span;

static bool classifies(const msense_stage *stage) {
    const msense_stage_kind *kind = stage->kind;
    return kind->weights || kind == &msense_gmm_stage || kind == &msense_forest_stage ||
           kind == &msense_small_forest_stage || kind == &msense_quantize_stage;
}

/* Whether no later stage reads an earlier value that is `since` or after. */
static bool is_cut(const msense_model *model, size_t since, size_t value) {
    for (size_t i = value; i < model->stage_count; i++)
        for (size_t side = 0; side < 2; side++)
            if (model->stages[i].input[side] >= since && model->stages[i].input[side] < value)
                return false;
    return true;
}

static msense_status find_span(const msense_model *model, span *s, msense_error *error) {
    size_t first = 0;
    while (first < model->stage_count && !classifies(&model->stages[first]))
        first++;
    MSENSE_REQUIRE(first < model->stage_count, "the model has no classifier");
    *s = (span){first, first};
    /* Scaling goes with what it is for. */
    while (!is_cut(model, 0, s->from) ||
           (s->from > 0 && model->stages[s->from - 1].kind == &msense_scale_stage))
        s->from--;
    for (size_t end = s->from;
         end < model->stage_count && model->stages[end].kind->pace == MSENSE_EACH_ROW;)
        s->to = is_cut(model, s->from, ++end) ? end : s->to;
    bool whole = s->to > first;
    for (size_t i = 0; i < model->output_count; i++)
        whole &= model->outputs[i].value <= s->from || model->outputs[i].value >= s->to;
    MSENSE_REQUIRE(whole, "this needs one classifier that takes a row at a time; compress models "
                          "before joining them or making them stepwise");
    return MSENSE_OK;
}

static msense_status add_part(msense_builder *builder, const msense_model *model, span s,
                              msense_error *error) {
    MSENSE_TRY(msense_add_part(builder, model, s.from, s.to, error));
    for (size_t i = 0; i < model->output_count; i++)
        if (model->outputs[i].value == s.to)
            return msense_copy_output(builder, model->outputs[i], builder->current, error);
    return MSENSE_OK;
}

msense_status msense_model_part(const msense_model *model, msense_part part,
                                const msense_context *context, msense_model **result,
                                msense_error *error) {
    MSENSE_REQUIRE((unsigned)part <= MSENSE_CLASSIFIER, "part is unknown");
    span s;
    MSENSE_TRY(find_span(model, &s, error));
    if (part == MSENSE_FRONT_END)
        s = (span){0, s.from};
    const msense_shape *input = msense_shape_of(model, s.from);
    msense_builder *builder;
    MSENSE_TRY(msense_builder_new(context->allocator, input->width, s.from == 0 ? input->rate : 0,
                                  &builder, error));
    msense_status status = add_part(builder, model, s, error);
    if (status == MSENSE_OK)
        status = msense_builder_finish(builder, result, error);
    msense_builder_release(builder);
    return status;
}

typedef struct exchange {
    span span;
    const msense_model *classifier;
} exchange;

static msense_status exchange_stage(msense_rewrite *r, size_t index, msense_error *error) {
    const exchange *job = r->job;
    if (index < job->span.from || index >= job->span.to)
        return msense_keep_stage(r, index, error);
    if (index + 1 < job->span.to)
        return MSENSE_OK;
    r->builder->current = r->places[job->span.from];
    MSENSE_TRY(msense_add_model(r->builder, job->classifier, false, error));
    memcpy(r->builder->dimensions, r->model->dimensions, sizeof r->model->dimensions);
    return MSENSE_OK;
}

msense_status msense_with_classifier(const msense_model *model, const msense_model *classifier,
                                     const msense_context *context, msense_model **result,
                                     msense_error *error) {
    exchange job = {.classifier = classifier};
    MSENSE_TRY(find_span(model, &job.span, error));
    const size_t width = msense_shape_of(model, job.span.to)->width;
    MSENSE_REQUIRE(msense_model_output(classifier, 0).width == width,
                   "classifier: it must give rows of %zu", width);
    return msense_rewrite_model(model, (msense_rewriter){.stage = exchange_stage}, &job, context,
                                result, error);
}
