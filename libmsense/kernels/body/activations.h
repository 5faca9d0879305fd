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

/* Gate `index` of the units from `unit` on. */
INLINE vf gate_at(const float *gates, size_t units, size_t index, size_t unit) {
    return vload_up_to(gates + index * units + unit, units - unit);
}

INLINE vf set_gate(float *gates, size_t units, size_t index, size_t unit, vf value) {
    vstore_up_to(gates + index * units + unit, value, units - unit);
    return value;
}

/* Activates the gates from `first` to `end`, which lie one after another. */
INLINE void open_gates(const msense_cell_step *s, msense_activation activation, size_t first,
                       size_t end) {
    const size_t count = end * s->units;
    for (size_t i = first * s->units; i < count; i += LANES) {
        const vf sum =
            vload_up_to(s->input_gates + i, count - i) + vload_up_to(s->state_gates + i, count - i);
        vstore_up_to(s->input_gates + i, activated(activation, sum), count - i);
    }
}

/* In several short loops, whose turns the processor can overlap. */
static void step_cell(const msense_cell_step *step) {
    const msense_cell_step s = *step;
    float *gates = s.input_gates;
    open_gates(&s, MSENSE_SIGMOID, 0, 2);
    if (s.cell == MSENSE_GRU) {
        for (size_t unit = 0; unit < s.units; unit += LANES) {
            const vf reset =
                gate_at(s.state_gates, s.units, 2, unit) * gate_at(gates, s.units, 0, unit);
            const vf fresh =
                set_gate(gates, s.units, 2, unit, vtanh(gate_at(gates, s.units, 2, unit) + reset));
            set_gate(s.output, s.units, 0, unit,
                     fresh + gate_at(gates, s.units, 1, unit) *
                                 (gate_at(s.previous_output, s.units, 0, unit) - fresh));
        }
        return;
    }
    open_gates(&s, MSENSE_TANH, 2, 3);
    open_gates(&s, MSENSE_SIGMOID, 3, 4);
    for (size_t unit = 0; unit < s.units; unit += LANES) {
        const vf memory = set_gate(
            s.memory, s.units, 0, unit,
            gate_at(gates, s.units, 1, unit) * gate_at(s.previous_memory, s.units, 0, unit) +
                gate_at(gates, s.units, 0, unit) * gate_at(gates, s.units, 2, unit));
        set_gate(s.output, s.units, 0, unit, gate_at(gates, s.units, 3, unit) * vtanh(memory));
    }
}
