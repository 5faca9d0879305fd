/* Divides a bank of mixtures by class. Each class's score keeps its bits. */
#include "classifiers/gmm.h"
#include "model/cut.h"
#include "msense/classifiers.h"
#include "msense/offload.h"
#include "msense/signal.h"

typedef struct division {
    const msense_model *whole;
    size_t stage;
    const int32_t *counts;
    size_t banks;
} division;

static msense_table share_of(msense_table table, size_t first, size_t count, size_t classes) {
    const size_t each = table.size / classes;
    return (msense_table){(const uint8_t *)table.data + first * each, (uint32_t)(count * each)};
}

/* Whether the scores go to the next stage alone, which sums them. A place can then send back one
 * row for a window, in place of one for each frame. */
static bool is_summed(const msense_model *model, size_t stage) {
    const size_t scores = stage + 1;
    bool summed = scores < model->stage_count && model->stages[scores].input[0] == scores &&
                  model->stages[scores].kind == &msense_total_stage;
    for (size_t i = scores + 1; i < model->stage_count; i++)
        summed &= model->stages[i].input[0] != scores && model->stages[i].input[1] != scores;
    for (size_t i = 0; i < model->output_count; i++)
        summed &= model->outputs[i].value != scores;
    return summed;
}

static msense_status add_banks(msense_builder *builder, const division *d, bool summed,
                               msense_error *error) {
    const msense_stage *bank = &d->whole->stages[d->stage];
    for (size_t i = 0, first = 0; i < d->banks; first += (size_t)d->counts[i++]) {
        msense_stage stage = *bank;
        stage.setting[MSENSE_MIXTURES].count = (uint32_t)d->counts[i];
        for (size_t slot = MSENSE_GMM_CONSTANTS; slot <= MSENSE_GMM_TERMS; slot++)
            stage.table[slot] =
                share_of(bank->table[slot], first, (size_t)d->counts[i], bank->out.width);
        MSENSE_TRY(msense_append_copy(builder, stage, bank->input[0], 0, error));
        MSENSE_TRY(summed ? msense_add_total(builder, error) : MSENSE_OK);
    }
    const size_t each = summed ? 2 : 1;
    builder->current = d->stage + each;
    for (size_t i = 1; i < d->banks; i++)
        MSENSE_TRY(msense_add_join(builder, d->stage + (i + 1) * each, error));
    return MSENSE_OK;
}

static size_t moved(const division *d, size_t value, size_t added) {
    return value <= d->stage ? value : value + added;
}

static msense_status divide(msense_builder *builder, const division *d, msense_error *error) {
    const msense_model *whole = d->whole;
    const bool summed = is_summed(whole, d->stage);
    MSENSE_TRY(msense_add_part(builder, whole, 0, d->stage, error));
    MSENSE_TRY(add_banks(builder, d, summed, error));
    const size_t rest = d->stage + 1 + summed;
    const size_t added = builder->stage_count - rest;
    for (size_t i = rest; i < whole->stage_count; i++) {
        const uint16_t *input = whole->stages[i].input;
        MSENSE_TRY(msense_append_copy(builder, whole->stages[i], moved(d, input[0], added),
                                      moved(d, input[1], added), error));
    }
    for (size_t i = 0; i < whole->output_count; i++)
        MSENSE_TRY(msense_copy_output(builder, whole->outputs[i],
                                      moved(d, whole->outputs[i].value, added), error));
    return MSENSE_OK;
}

msense_status msense_divide_mixtures(const msense_model *whole, size_t stage, const int32_t *counts,
                                     size_t banks, msense_allocator allocator, msense_model **model,
                                     msense_error *error) {
    MSENSE_REQUIRE(stage < whole->stage_count && whole->stages[stage].kind == &msense_gmm_stage,
                   "stage %zu is not a bank of mixtures", stage);
    uint64_t total = 0;
    for (size_t i = 0; i < banks; i++) {
        MSENSE_REQUIRE(counts[i] > 0, "each bank needs at least one class");
        total += (uint64_t)counts[i];
    }
    MSENSE_REQUIRE(total == whole->stages[stage].out.width,
                   "the classes must add up to %zu, not %zu",
                   (size_t)whole->stages[stage].out.width, (size_t)total);

    msense_builder *builder;
    MSENSE_TRY(
        msense_builder_new(allocator, whole->input.width, whole->input.rate, &builder, error));
    msense_status status = divide(builder, &(division){whole, stage, counts, banks}, error);
    if (status == MSENSE_OK)
        status = msense_builder_finish(builder, model, error);
    msense_builder_release(builder);
    return status;
}
