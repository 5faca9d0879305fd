/* Training LSTM and GRU layers by back-propagation through time. */
#include "classifiers/network/recurrent.h"
#include "train/network/layer.h"

/* All but `transposed` are sequences x steps, by the steps' places in the input. */
typedef struct history {
    msense_rnn rnn;
    float *input_gates;
    float *state_gates;
    float *outputs_before;
    float *outputs;
    float *memories;
    float *zeros;
    float *carried; /* gradients of each sequence's output, then of its memory */
    float *transposed;
} history;

static uint64_t prepare(msense_layer *layer, const msense_setup *setup) {
    msense_pool *pool = setup->pool;
    const msense_table *table = layer->stage->table;
    const msense_rnn rnn = msense_rnn_of(layer->stage);
    const uint64_t steps = (uint64_t)setup->rows * rnn.recurrence.steps;
    history h = {.rnn = rnn};
    h.input_gates = MSENSE_TAKE(pool, float, msense_padded(steps, rnn.gates));
    h.state_gates = MSENSE_TAKE(pool, float, msense_padded(steps, rnn.gates));
    h.outputs_before = MSENSE_TAKE(pool, float, steps * rnn.units);
    h.outputs = MSENSE_TAKE(pool, float, steps * rnn.units);
    h.memories = MSENSE_TAKE(pool, float, steps * rnn.units);
    h.zeros = MSENSE_TAKE(pool, float, rnn.units);
    h.carried = MSENSE_TAKE(pool, float, 2 * (uint64_t)setup->rows * rnn.units);
    h.transposed =
        MSENSE_TAKE(pool, float, msense_padded(rnn.gates, msense_max(rnn.inputs, rnn.units)));
    msense_parameters *parts = layer->parts;
    parts[MSENSE_WEIGHT_PART] = msense_new_parameters(pool, (uint64_t)rnn.inputs * rnn.gates);
    parts[MSENSE_STATE_PART] = msense_new_parameters(pool, (uint64_t)rnn.units * rnn.gates);
    parts[MSENSE_BIAS_PART] = msense_new_parameters(pool, 2 * (uint64_t)rnn.gates);
    layer->own = MSENSE_TAKE(pool, history, 1);
    if (!layer->own)
        return 0;
    *(history *)layer->own = h;
    msense_load_weights(layer, MSENSE_WEIGHT_PART);
    msense_load_weights(layer, MSENSE_STATE_PART);
    msense_copy(parts[MSENSE_BIAS_PART].values, table[MSENSE_BIAS].data, 2 * rnn.gates);
    msense_initialize(&parts[MSENSE_WEIGHT_PART], rnn.inputs + rnn.gates, 1, setup->random);
    /* A new layer starts out remembering: its second gate, which keeps the past, leans open. */
    const bool is_new =
        msense_initialize(&parts[MSENSE_STATE_PART], rnn.units + rnn.gates, 1, setup->random);
    for (size_t unit = 0; is_new && unit < rnn.units; unit++)
        parts[MSENSE_BIAS_PART].values[rnn.units + unit] = 1;
    return 0;
}

/* Where in the input the step that is taken `order`-th lies. */
static size_t place_of(const msense_rnn *rnn, size_t order) {
    return rnn->recurrence.backwards ? rnn->recurrence.steps - 1 - order : order;
}

static msense_cell_step step_of(const history *h, size_t sequence, size_t order) {
    const msense_rnn *rnn = &h->rnn;
    const size_t start = sequence * rnn->recurrence.steps;
    const size_t at = start + place_of(rnn, order);
    return (msense_cell_step){
        rnn->recurrence.cell,
        rnn->units,
        h->input_gates + at * rnn->gates,
        h->state_gates + at * rnn->gates,
        h->outputs_before + at * rnn->units,
        order > 0 ? h->memories + (start + place_of(rnn, order - 1)) * rnn->units : h->zeros,
        h->outputs + at * rnn->units,
        h->memories + at * rnn->units};
}

static void forward(msense_layer *layer, const msense_pass *pass) {
    const history *h = layer->own;
    const msense_rnn *rnn = &h->rnn;
    const size_t steps = rnn->recurrence.steps;
    const float *bias = layer->parts[MSENSE_BIAS_PART].values;
    pass->kernels->multiply(&(msense_product){
        .rows = pass->rows * steps,
        .depth = rnn->inputs,
        .columns = rnn->gates,
        .left = msense_by_rows(layer->in[0], rnn->inputs),
        .right = msense_row_major(layer->parts[MSENSE_WEIGHT_PART].values, rnn->gates),
        .bias = bias,
        .out = h->input_gates,
        .out_stride = rnn->gates});
    for (size_t order = 0; order < steps; order++) {
        const size_t place = place_of(rnn, order);
        pass->kernels->multiply(&(msense_product){
            .rows = pass->rows,
            .depth = rnn->units,
            .columns = rnn->gates,
            .left = msense_by_rows(h->outputs_before + place * rnn->units, steps * rnn->units),
            .right = msense_row_major(layer->parts[MSENSE_STATE_PART].values, rnn->gates),
            .bias = bias + rnn->gates,
            .out = h->state_gates + place * rnn->gates,
            .out_stride = steps * rnn->gates});
        for (size_t s = 0; s < pass->rows; s++) {
            const msense_cell_step step = step_of(h, s, order);
            pass->kernels->step_cell(&step);
            if (order + 1 < steps)
                msense_copy(h->outputs_before + (s * steps + place_of(rnn, order + 1)) * rnn->units,
                            step.output, rnn->units);
            else if (!rnn->recurrence.all_steps)
                msense_copy(layer->out + s * rnn->units, step.output, rnn->units);
        }
    }
    if (rnn->recurrence.all_steps)
        msense_copy(layer->out, h->outputs, pass->rows * steps * rnn->units);
}

/* Turns the gates of every step into their gradients. */
static void unwind(const msense_layer *layer, const msense_pass *pass) {
    const history *h = layer->own;
    const msense_rnn *rnn = &h->rnn;
    const msense_kernels *kernels = pass->kernels;
    const size_t steps = rnn->recurrence.steps;
    memset(h->carried, 0, 2 * pass->rows * rnn->units * sizeof(float));
    if (!rnn->recurrence.all_steps)
        msense_copy(h->carried, layer->gradients, pass->rows * rnn->units);
    kernels->transpose(
        (msense_matrix){layer->parts[MSENSE_STATE_PART].values, rnn->units, rnn->gates},
        h->transposed);
    for (size_t order = steps; order-- > 0;) {
        const size_t place = place_of(rnn, order);
        for (size_t s = 0; s < pass->rows; s++) {
            float *carried = h->carried + s * rnn->units;
            if (rnn->recurrence.all_steps)
                kernels->combine(MSENSE_ADD, carried,
                                 layer->gradients + (s * steps + place) * rnn->units, rnn->units,
                                 carried);
            const msense_cell_step step = step_of(h, s, order);
            kernels->training->step_cell_back(&step, carried, carried + pass->rows * rnn->units);
        }
        const msense_product_back product = {{NULL, pass->rows, rnn->units},
                                             h->state_gates + place * rnn->gates,
                                             rnn->gates,
                                             steps * rnn->gates};
        msense_to_inputs(kernels, product, h->transposed, true, h->carried);
    }
}

static void backward(msense_layer *layer, const msense_pass *pass, float *const *in_gradients) {
    const history *h = layer->own;
    const msense_rnn *rnn = &h->rnn;
    const size_t rows = pass->rows * rnn->recurrence.steps;
    const msense_product_back products[] = {
        {{layer->in[0], rows, rnn->inputs}, h->input_gates, rnn->gates, rnn->gates},
        {{h->outputs_before, rows, rnn->units}, h->state_gates, rnn->gates, rnn->gates}};
    unwind(layer, pass);
    for (size_t side = 0; layer->learns && side < 2; side++) {
        msense_to_weights(
            pass->kernels, products[side], false,
            layer->parts[side == 0 ? MSENSE_WEIGHT_PART : MSENSE_STATE_PART].gradients);
        msense_sum_columns(pass->kernels,
                           (msense_matrix){products[side].gradients, rows, rnn->gates},
                           layer->parts[MSENSE_BIAS_PART].gradients + side * rnn->gates);
    }
    if (!in_gradients[0])
        return;
    pass->kernels->transpose(
        (msense_matrix){layer->parts[MSENSE_WEIGHT_PART].values, rnn->inputs, rnn->gates},
        h->transposed);
    msense_to_inputs(pass->kernels, products[0], h->transposed, false, in_gradients[0]);
}

static msense_status emit(const msense_layer *layer, msense_builder *builder, msense_error *error) {
    const msense_rnn *rnn = &((const history *)layer->own)->rnn;
    return msense_add_recurrent(
        builder, &rnn->recurrence,
        (msense_matrix){layer->parts[MSENSE_WEIGHT_PART].values, rnn->inputs, rnn->gates},
        (msense_matrix){layer->parts[MSENSE_STATE_PART].values, rnn->units, rnn->gates},
        (msense_matrix){layer->parts[MSENSE_BIAS_PART].values, 2, rnn->gates}, error);
}

const msense_layer_kind msense_recurrent_layer = {prepare, forward, backward, emit, false};
