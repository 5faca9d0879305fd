#include "base/stage.h"

const char *msense_stage_connect(msense_stage *stages, size_t index, msense_shape input) {
    msense_stage *stage = &stages[index];
    if (!stage->kind->reads_two)
        stage->input[1] = stage->input[0];
    for (size_t i = 0; i < 2; i++) {
        if (stage->input[i] > index)
            return "it reads a value that does not exist yet";
        stage->in[i] = *msense_value_shape(stages, stage->input[i], &input);
        if ((stage->in[i].int8_count > 0) != stage->kind->reads_int8)
            return stage->kind->reads_int8 ? "it needs an int8 value"
                                           : "it cannot read an int8 value";
    }
    const bool in_step = stage->in[0].pacer == stage->in[1].pacer;
    const bool whole = stage->kind->reads_two && stage->kind->pace == MSENSE_WHOLE_WINDOW;
    const bool by_window = (whole || stage->in[0].per_window) && stage->in[1].per_window &&
                           stage->in[0].cutter == stage->in[1].cutter;
    if (!by_window && (whole || !in_step))
        return "the rows of its two inputs do not come together";
    if (stage->kind->remembers && !stage->in[0].per_window)
        return "it needs one row for each window";

    stage->out = stage->in[0];
    stage->out.meaning = MSENSE_FEATURES;
    if (stage->kind->pace != MSENSE_EACH_ROW || !in_step)
        stage->out.pacer = (uint16_t)(index + 1);
    const char *problem = stage->kind->check ? stage->kind->check(stage) : NULL;
    if (stage->cut.length > 0)
        stage->out.cutter = (uint16_t)(index + 1);
    if (!problem && msense_width(stage->out.width) == 0)
        return "its rows would be empty or wider than MSENSE_MAX_WIDTH";
    if (!problem && !msense_input_is_valid(1, stage->out.rate))
        return "its rate is out of range";
    return problem;
}

bool msense_table_is_below(const msense_stage *stage, size_t slot, uint32_t limit) {
    const uint32_t *numbers = stage->table[slot].data;
    for (size_t i = 0; i < stage->table[slot].size / 4; i++)
        if (numbers[i] >= limit)
            return false;
    return true;
}

void msense_give_one_row(msense_stage *stage, uint64_t width) {
    stage->out.width = msense_width(width);
    stage->out.rate = 0;
    stage->out.per_window = true;
}

uint64_t msense_one_row(const msense_stage *stage, uint64_t rows) {
    (void)stage;
    (void)rows;
    return 1;
}

const char *msense_give_int8(msense_stage *stage, uint64_t count, float scale, uint32_t zero) {
    stage->out.int8_count = msense_width(count);
    stage->out.width = (stage->out.int8_count + 3) / 4;
    stage->out.scale = scale;
    stage->out.zero = (uint8_t)zero;
    return zero <= UINT8_MAX ? NULL : "its zero is out of range";
}
