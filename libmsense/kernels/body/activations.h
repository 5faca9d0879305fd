/* The elementwise parts of networks. */
#pragma once
#include "kernels/body/math.h"

INLINE vf vsigmoid(vf x) {
    return 1 / (1 + vexp(-x, MAY_FUSE));
}

INLINE vf vtanh(vf x) {
    return 1 - 2 / (1 + vexp(x + x, MAY_FUSE));
}

/* Formula 7.1.26 of Abramowitz and Stegun, which is within 1.5e-7. */
INLINE vf verf(vf x) {
    const vf t = 1 / (1 + vabs(x) * 0.3275911F);
    const vf series =
        ((((t * 1.061405429F - 1.453152027F) * t + 1.421413741F) * t - 0.284496736F) * t +
         0.254829592F) *
        t;
    const vf size = 1 - series * vexp(-x * x, MAY_FUSE);
    return vselect(x < 0, -size, size);
}

INLINE vf activated(msense_activation activation, vf x) {
    switch (activation) {
    case MSENSE_RELU:
        return vmax(vsplat(0), x);
    case MSENSE_RELU6:
        return vmin(vsplat(6), vmax(vsplat(0), x));
    case MSENSE_SIGMOID:
        return vsigmoid(x);
    case MSENSE_TANH:
        return vtanh(x);
    case MSENSE_ELU:
        return vselect(x < 0, vexp(x, MAY_FUSE) - 1, x);
    case MSENSE_ERF:
        return verf(x);
    default:
        return x;
    }
}

static void activate(msense_activation activation, float *values, size_t count) {
    size_t i = 0;
    for (; activation == MSENSE_RELU && i + LANES <= count; i += LANES) /* too cheap to branch in */
        vstore(values + i, activated(MSENSE_RELU, vload(values + i)));
    for (; activation != MSENSE_IDENTITY && i < count; i += LANES)
        vstore_up_to(values + i, activated(activation, vload_up_to(values + i, count - i)),
                     count - i);
}

static void affine(msense_matrix rows, msense_matrix terms, float *out) {
    const size_t width = rows.width;
    for (size_t start = 0; start < rows.rows * width; start += width)
        for (size_t i = 0; i < width; i += LANES) {
            const size_t left = width - i;
            vf y = vfma(vload_up_to(rows.data + start + i, left), vload_up_to(terms.data + i, left),
                        vload_up_to(terms.data + width + i, left));
            if (terms.rows > 2)
                y = vselect(y < 0, y * vload_up_to(terms.data + 2 * width + i, left), y);
            vstore_up_to(out + start + i, y, left);
        }
}

static void combine(msense_operation operation, const float *a, const float *b, size_t count,
                    float *out) {
    for (size_t i = 0; i < count; i += LANES) {
        vf x = vload_up_to(a + i, count - i);
        if (operation == MSENSE_ADD)
            x += vload_up_to(b + i, count - i);
        else
            x *= vload_up_to(b + i, count - i);
        vstore_up_to(out + i, x, count - i);
    }
}

/* Rows are usually much narrower than a vector, so only the costly part is done in vectors, across
 * the ends of rows. */
static void softmax(msense_matrix rows, float *out, float *log_sums) {
    const size_t count = rows.rows * rows.width;
    for (size_t row = 0, start = 0; row < rows.rows; row++, start += rows.width) {
        float peak = rows.data[start];
        for (size_t i = start + 1; i < start + rows.width; i++)
            peak = rows.data[i] > peak ? rows.data[i] : peak;
        for (size_t i = start; i < start + rows.width; i++)
            out[i] = rows.data[i] - peak;
        if (log_sums)
            log_sums[row] = peak;
    }
    for (size_t i = 0; i < count; i += LANES)
        vstore_up_to(out + i, vexp(vload_up_to(out + i, count - i), MAY_FUSE), count - i);
    for (size_t row = 0, start = 0; row < rows.rows; row++, start += rows.width) {
        float sum = 0;
        for (size_t i = start; i < start + rows.width; i++)
            sum += out[i];
        const float share = 1 / sum;
        for (size_t i = start; i < start + rows.width; i++)
            out[i] *= share;
        if (log_sums)
            log_sums[row] += vlane(vlog(vsplat(sum)), 0);
    }
}

/* Gate `index` of the units from `unit` on. */
INLINE vf gate_at(const float *gates, size_t units, size_t index, size_t unit) {
    return vload_up_to(gates + index * units + unit, units - unit);
}

INLINE vf set_gate(float *gates, size_t units, size_t index, size_t unit, vf value) {
    vstore_up_to(gates + index * units + unit, value, units - unit);
    return value;
}

static void step_cell(const msense_cell_step *step) {
    const msense_cell_step s = *step;
    for (size_t unit = 0; unit < s.units; unit += LANES) {
        vf gates[4] = {0};
        UNROLL
        for (size_t i = 0; i < 4; i++) {
            if (s.cell == MSENSE_GRU && i == 3)
                continue;
            vf from_state = gate_at(s.state_gates, s.units, i, unit);
            if (s.cell == MSENSE_GRU && i == 2)
                from_state *= gates[0];
            gates[i] = activated(i == 2 ? MSENSE_TANH : MSENSE_SIGMOID,
                                 gate_at(s.input_gates, s.units, i, unit) + from_state);
        }
        UNROLL
        for (size_t i = 0; i < 3; i++)
            set_gate(s.input_gates, s.units, i, unit, gates[i]);
        if (s.cell == MSENSE_GRU) {
            set_gate(s.output, s.units, 0, unit,
                     gates[2] +
                         gates[1] * (gate_at(s.previous_output, s.units, 0, unit) - gates[2]));
            continue;
        }
        const vf memory =
            set_gate(s.memory, s.units, 0, unit,
                     gates[1] * gate_at(s.previous_memory, s.units, 0, unit) + gates[0] * gates[2]);
        set_gate(s.output, s.units, 0, unit,
                 set_gate(s.input_gates, s.units, 3, unit, gates[3]) * vtanh(memory));
    }
}
