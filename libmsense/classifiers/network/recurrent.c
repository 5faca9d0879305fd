/* LSTM and GRU layers, over a sequence in each row or step by step as rows come. */
#include "classifiers/network/recurrent.h"

msense_rnn msense_rnn_of(const msense_stage *stage) {
    const msense_setting *setting = stage->setting;
    const msense_recurrence recurrence = {
        (msense_cell)setting[MSENSE_CELL].count, setting[MSENSE_STEPS].count,
        setting[MSENSE_ALL_STEPS].count != 0, setting[MSENSE_BACKWARDS].count != 0};
    const size_t units = setting[MSENSE_UNITS].count;
    return (msense_rnn){recurrence, stage->in[0].width / msense_max(recurrence.steps, 1), units,
                        units * msense_gate_count(recurrence.cell)};
}

/* The input's weights are number 0, and the state's number 1. */
static msense_weights weights_of(const msense_stage *stage, size_t number) {
    const msense_rnn rnn = msense_rnn_of(stage);
    return number == 0 ? (msense_weights){stage, MSENSE_WEIGHTS, rnn.inputs, rnn.gates}
                       : (msense_weights){stage, MSENSE_STATE_WEIGHTS, rnn.units, rnn.gates};
}

static const char *check(msense_stage *stage) {
    if (stage->setting[MSENSE_CELL].count > MSENSE_GRU ||
        !msense_width(stage->setting[MSENSE_UNITS].count))
        return "its cell or its units are out of range";
    const msense_rnn rnn = msense_rnn_of(stage);
    const size_t steps = rnn.recurrence.steps;
    if (stage->kind->pace == MSENSE_FLOWING
            ? steps > 0 || rnn.recurrence.backwards || !rnn.recurrence.all_steps
            : steps == 0 || stage->in[0].width % steps != 0)
        return "its steps must divide its rows; without steps it goes forwards and gives all";
    if (!msense_weights_fit(weights_of(stage, 0)) || !msense_weights_fit(weights_of(stage, 1)) ||
        !msense_table_holds(stage, MSENSE_BIAS, 2 * (uint64_t)rnn.gates))
        return MSENSE_WRONG_TABLE;
    stage->out.width =
        msense_width((uint64_t)rnn.units * (rnn.recurrence.all_steps ? msense_max(steps, 1) : 1));
    return NULL;
}

/* Sequences that step together, and steps whose inputs are multiplied at once: both let one pass
 * over the weights serve many rows. */
static size_t block_size(size_t lanes) {
    return lanes <= 2 ? 1 : 12;
}

/* The scratch starts with that of the products. */
static uint64_t product_scratch(const msense_stage *stage, size_t lanes) {
    return msense_weights_scratch(weights_of(stage, 0), lanes) +
           msense_weights_scratch(weights_of(stage, 1), lanes);
}

static float *own_scratch(const msense_call *call) {
    return (float *)call->scratch + product_scratch(call->stage, call->kernels->lanes) / 4;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    const msense_rnn rnn = msense_rnn_of(stage);
    const bool flowing = rnn.recurrence.steps == 0;
    const uint64_t block = block_size(lanes);
    const uint64_t sequences = flowing ? 1 : rows < block ? rows : block;
    const uint64_t state = 2 * sequences * rnn.units * sizeof(float);
    return (msense_needs){flowing ? state : 0,
                          product_scratch(stage, lanes) + state +
                              sequences * (block + 1) * rnn.gates * sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    const msense_rnn rnn = msense_rnn_of(stage);
    return (uint64_t)msense_max(rnn.recurrence.steps, 1) *
           (msense_weights_work(weights_of(stage, 0)) + msense_weights_work(weights_of(stage, 1)) +
            24 * (uint64_t)rnn.gates);
}

/* Multiplies rows by the input's weights (side 0) or by the state's (side 1). */
static void to_gates(const msense_call *call, const msense_rnn *rnn, size_t side, const float *in,
                     size_t rows, float *out) {
    const msense_weights weights = {call->stage, side == 0 ? MSENSE_WEIGHTS : MSENSE_STATE_WEIGHTS,
                                    side == 0 ? rnn->inputs : rnn->units, rnn->gates};
    const float *bias = (const float *)call->stage->table[MSENSE_BIAS].data + side * rnn->gates;
    msense_apply_weights(
        call->kernels, weights,
        &(msense_packed_product){{in, rows, weights.depth}, bias, false, out, call->scratch});
}

/* `state` has the outputs of all sequences, and then their memories. */
static void run_sequences(const msense_call *call, const msense_rnn *rnn, const float *in,
                          size_t count, size_t steps, float *state, float *out) {
    const size_t block = block_size(call->kernels->lanes);
    const size_t units = rnn->units;
    float *state_gates = own_scratch(call) + 2 * count * units;
    float *input_gates = state_gates + count * rnn->gates;
    for (size_t done = 0; done < steps; done += block) {
        const size_t length = msense_min(block, steps - done);
        const size_t first = rnn->recurrence.backwards ? steps - done - length : done;
        for (size_t s = 0; s < count; s++)
            to_gates(call, rnn, 0, in + (s * steps + first) * rnn->inputs, length,
                     input_gates + s * block * rnn->gates);
        for (size_t i = 0; i < length; i++) {
            const size_t step = rnn->recurrence.backwards ? length - 1 - i : i;
            to_gates(call, rnn, 1, state, count, state_gates);
            for (size_t s = 0; s < count; s++) {
                float *output = state + s * units;
                float *memory = output + count * units;
                call->kernels->step_cell(&(msense_cell_step){
                    rnn->recurrence.cell, units, input_gates + (s * block + step) * rnn->gates,
                    state_gates + s * rnn->gates, output, memory, output, memory});
                if (rnn->recurrence.all_steps)
                    msense_copy(out + (s * steps + first + step) * units, output, units);
            }
        }
    }
    if (!rnn->recurrence.all_steps)
        msense_copy(out, state, count * units);
}

static size_t run_rows(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const msense_rnn rnn = msense_rnn_of(stage);
    const size_t block = block_size(call->kernels->lanes);
    for (size_t first = 0; first < call->rows; first += block) {
        const size_t count = msense_min(block, call->rows - first);
        memset(own_scratch(call), 0, 2 * count * rnn.units * sizeof(float));
        run_sequences(call, &rnn, call->in[0] + first * stage->in[0].width, count,
                      rnn.recurrence.steps, own_scratch(call),
                      call->out + first * stage->out.width);
    }
    return call->rows;
}

static size_t run_steps(const msense_call *call) {
    const msense_rnn rnn = msense_rnn_of(call->stage);
    run_sequences(call, &rnn, call->in[0], 1, call->rows, call->state, call->out);
    return call->rows;
}

const msense_stage_kind msense_recurrent_stage = {
    .id = MSENSE_RECURRENT_ID,
    .name = "recurrent",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .weights = weights_of,
    .run = run_rows,
};

const msense_stage_kind msense_stepping_stage = {
    .id = MSENSE_STEPPING_ID,
    .name = "stepping",
    .pace = MSENSE_FLOWING,
    .check = check,
    .needs = needs,
    .work = work,
    .weights = weights_of,
    .run = run_steps,
};

msense_status msense_add_recurrent(msense_builder *builder, const msense_recurrence *recurrence,
                                   msense_matrix input_weights, msense_matrix state_weights,
                                   msense_matrix bias, msense_error *error) {
    const size_t units = state_weights.rows;
    const size_t gates = units * msense_gate_count(recurrence->cell);
    const size_t inputs = msense_builder_width(builder) / msense_max(recurrence->steps, 1);
    MSENSE_TRY(msense_require_matrix("input_weights", input_weights, inputs, gates, error));
    MSENSE_TRY(msense_require_matrix("state_weights", state_weights, units, gates, error));
    MSENSE_TRY(msense_require_matrix("bias", bias, 2, gates, error));
    msense_stage stage = {.kind = recurrence->steps > 0 ? &msense_recurrent_stage
                                                        : &msense_stepping_stage,
                          .setting = {[MSENSE_CELL] = msense_count(recurrence->cell),
                                      [MSENSE_UNITS] = msense_count(units),
                                      [MSENSE_STEPS] = msense_count(recurrence->steps),
                                      [MSENSE_ALL_STEPS] = msense_count(recurrence->all_steps),
                                      [MSENSE_BACKWARDS] = msense_count(recurrence->backwards)}};
    msense_new_panels(builder, &stage, MSENSE_WEIGHTS, input_weights);
    msense_new_panels(builder, &stage, MSENSE_STATE_WEIGHTS, state_weights);
    msense_copy_table(builder, &stage, MSENSE_BIAS, bias.data, 2 * (uint64_t)gates);
    return msense_append(builder, stage, error);
}
