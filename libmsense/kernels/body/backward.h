/* The backward steps of layers, where they are not matrix products. */
#pragma once
#include "kernels/body/activations.h"
#include "kernels/body/convolution.h"

INLINE void add_to(float *sum, vf v, size_t left) {
    vstore_up_to(sum, vload_up_to(sum, left) + v, left);
}

/* Adds the gradients of the patches to those of the tile's input. */
static void unpatch(const msense_tile *tile, const msense_patching *patching, const float *patch) {
    const msense_geometry g = *tile->geometry;
    const size_t group = patching->group / sizeof(float);
    const size_t offset = patching->offset / sizeof(float);
    const size_t line_size = tile->input_columns * g.channels;
    for (size_t line = 0; line < tile->lines; line++)
        for (size_t column = 0; column < tile->columns; column++) {
            float *corner = (float *)tile->input + line * g.height.stride * line_size +
                            column * g.width.stride * g.channels + offset;
            for (size_t y = 0; y < g.height.kernel; y++)
                for (size_t x = 0; x < g.width.kernel; x++, patch += group)
                    for (size_t c = 0; c < group; c += LANES)
                        add_to(corner + y * g.height.dilation * line_size +
                                   x * g.width.dilation * g.channels + c,
                               vload_up_to(patch + c, group - c), group - c);
        }
}

/* A few taps of a depthwise kernel, whose weights or their gradients stay in registers while all
 * pixels pass. */
enum { MOST_TAPS = 9 };
typedef struct tap_group {
    size_t first;
    size_t count;              /* 9, 5, 3 or 1; 0 after the last group */
    size_t offsets[MOST_TAPS]; /* in the tile's input */
} tap_group;

static tap_group taps_from(const msense_tile *tile, size_t first) {
    const msense_geometry *g = tile->geometry;
    const size_t left = (size_t)g->height.kernel * g->width.kernel - first;
    tap_group taps = {first, left >= 9 ? 9 : left >= 5 ? 5 : left >= 3 ? 3 : left > 0, {0}};
    for (size_t i = 0; i < taps.count; i++) {
        const size_t tap = first + i;
        taps.offsets[i] = (tap / g->width.kernel * g->height.dilation * tile->input_columns +
                           tap % g->width.kernel * g->width.dilation) *
                          g->channels;
    }
    return taps;
}

/* Calls a function that takes the number of taps as its first argument, and needs it constant. */
#define WITH_TAP_COUNT(function, count, ...)                                                       \
    ((count) == 9   ? function(9, __VA_ARGS__)                                                     \
     : (count) == 5 ? function(5, __VA_ARGS__)                                                     \
     : (count) == 3 ? function(3, __VA_ARGS__)                                                     \
                    : function(1, __VA_ARGS__))

/* For the channels from `c` on: adds to the gradients of those taps, or else to the input's. */
INLINE void taps_back(size_t count, const msense_tile *tile, const tap_group *taps, size_t c,
                      const float *gradients, const float *weights, float *out) {
    const msense_tile t = *tile;
    const msense_geometry g = *t.geometry;
    const size_t left = g.channels - c;
    const size_t first = taps->first * g.channels + c;
    vf own[MOST_TAPS] = {0};
    size_t offsets[MOST_TAPS];
    UNROLL
    for (size_t i = 0; i < count; i++) {
        offsets[i] = taps->offsets[i];
        if (weights)
            own[i] = vload(weights + first + i * g.channels);
    }
    for (size_t line = 0; line < t.lines; line++)
        for (size_t column = 0; column < t.columns; column++, gradients += g.channels) {
            const size_t at =
                (line * g.height.stride * t.input_columns + column * g.width.stride) * g.channels +
                c;
            const vf gradient = vload_up_to(gradients + c, left);
            UNROLL
            for (size_t i = 0; i < count; i++)
                if (weights)
                    add_to(out + at + offsets[i], gradient * own[i], left);
                else
                    own[i] =
                        vfma(gradient, vload((const float *)t.input + at + offsets[i]), own[i]);
        }
    UNROLL
    for (size_t i = 0; i < count; i++)
        if (!weights)
            add_to(out + first + i * g.channels, own[i], left);
}

/* Adds to the gradients of the weights and, if given, to those of the tile's input. */
static void depthwise_back(const msense_tile *tile, const float *weights, const float *gradients,
                           float *weight_gradients, float *input_gradients) {
    for (tap_group taps = taps_from(tile, 0); taps.count > 0;
         taps = taps_from(tile, taps.first + taps.count))
        for (size_t c = 0; c < tile->geometry->channels; c += LANES) {
            WITH_TAP_COUNT(taps_back, taps.count, tile, &taps, c, gradients, NULL,
                           weight_gradients);
            if (input_gradients && weights)
                WITH_TAP_COUNT(taps_back, taps.count, tile, &taps, c, gradients, weights,
                               input_gradients);
        }
}

/* Of equal maxima, the first takes the gradient. */
INLINE void unpool_pixel(const msense_geometry *g, msense_pooling pooling, const float *in,
                         vf result, vf gradient, float *in_gradients, size_t left, covered down,
                         covered across) {
    if (pooling != MSENSE_MAX_POOL)
        gradient *= pool_share(g, pooling, down, across);
    for (size_t y = down.first; y < down.end; y++)
        for (size_t x = across.first; x < across.end; x++) {
            const size_t at = (y * g->width.size + x) * g->channels;
            vf share = gradient;
            if (pooling == MSENSE_MAX_POOL) {
                share = vselect(vload_up_to(in + at, left) >= result, gradient, vsplat(0));
                gradient -= share;
            }
            add_to(in_gradients + at, share, left);
        }
}

static void unpool(const msense_geometry *geometry, msense_pooling pooling, const float *in,
                   const float *out, const float *gradients, float *in_gradients) {
    const msense_geometry g = *geometry;
    size_t at = 0;
    for (size_t line = 0, lines = msense_axis_outputs(&g.height); line < lines; line++)
        for (size_t column = 0, columns = msense_axis_outputs(&g.width); column < columns;
             column++, at += g.channels)
            for (size_t c = 0; c < g.channels; c += LANES)
                unpool_pixel(&g, pooling, in + c, vload_up_to(out + at + c, g.channels - c),
                             vload_up_to(gradients + at + c, g.channels - c), in_gradients + c,
                             g.channels - c, covered_at(&g.height, line),
                             covered_at(&g.width, column));
}

/* Each channel's means of `weights` (1 if NULL) times 1, and times x less `centres`; or, without
 * weights, of x less `centres` and of its square. */
static void channel_means(msense_matrix rows, const float *centres, const float *weights,
                          float *firsts, float *seconds) {
    enum { BLOCK = 32 }; /* rows that stay in cache while each vector of channels takes its turn */
    const size_t width = rows.width;
    const float share = 1 / (float)rows.rows;
    memset(firsts, 0, width * sizeof *firsts);
    memset(seconds, 0, width * sizeof *seconds);
    for (size_t start = 0; start < rows.rows; start += BLOCK)
        for (size_t c = 0; c < width; c += LANES) {
            const vf centre = vload_up_to(centres + c, width - c);
            vf first = vsplat(0);
            vf second = vsplat(0);
            for (size_t i = start * width + c, end = msense_min(start + BLOCK, rows.rows) * width;
                 i < end; i += width) {
                const vf x = vload_up_to(rows.data + i, width - c) - centre;
                vf weight = x;
                if (weights)
                    weight = vload_up_to(weights + i, width - c);
                first += weight;
                second += weight * x;
            }
            add_to(firsts + c, first * share, width - c);
            add_to(seconds + c, second * share, width - c);
        }
}

/* out = gradient x terms[0] + terms[1] + x x terms[2], with a row of terms for each channel. */
static void blend(msense_matrix rows, const float *gradients, const float *terms, float *out) {
    const size_t width = rows.width;
    for (size_t start = 0; start < rows.rows * width; start += width)
        for (size_t c = 0; c < width; c += LANES) {
            const size_t left = width - c;
            const vf rest = vfma(vload_up_to(rows.data + start + c, left),
                                 vload_up_to(terms + 2 * width + c, left),
                                 vload_up_to(terms + width + c, left));
            vstore_up_to(
                out + start + c,
                vfma(vload_up_to(gradients + start + c, left), vload_up_to(terms + c, left), rest),
                left);
        }
}

INLINE void lstm_back(const msense_cell_step *s, size_t unit, float *output_gradients,
                      float *memory_gradients) {
    vf g[4];
    UNROLL
    for (size_t i = 0; i < 4; i++)
        g[i] = gate_at(s->input_gates, s->units, i, unit);
    const vf output = gate_at(output_gradients, s->units, 0, unit);
    const vf squashed = vtanh(gate_at(s->memory, s->units, 0, unit));
    const vf memory =
        gate_at(memory_gradients, s->units, 0, unit) + output * g[3] * (1 - squashed * squashed);
    const vf before[] = {memory * g[2] * g[0] * (1 - g[0]),
                         memory * gate_at(s->previous_memory, s->units, 0, unit) * g[1] *
                             (1 - g[1]),
                         memory * g[0] * (1 - g[2] * g[2]), output * squashed * g[3] * (1 - g[3])};
    UNROLL
    for (size_t i = 0; i < 4; i++)
        set_gate(s->state_gates, s->units, i, unit,
                 set_gate(s->input_gates, s->units, i, unit, flushed(before[i])));
    set_gate(memory_gradients, s->units, 0, unit, flushed(memory * g[1]));
    set_gate(output_gradients, s->units, 0, unit, vsplat(0));
}

INLINE void gru_back(const msense_cell_step *s, size_t unit, float *output_gradients) {
    const vf reset = gate_at(s->input_gates, s->units, 0, unit);
    const vf update = gate_at(s->input_gates, s->units, 1, unit);
    const vf fresh = gate_at(s->input_gates, s->units, 2, unit);
    const vf output = gate_at(output_gradients, s->units, 0, unit);
    const vf to_fresh = flushed(output * (1 - update) * (1 - fresh * fresh));
    const vf before[] = {
        to_fresh * gate_at(s->state_gates, s->units, 2, unit) * reset * (1 - reset),
        output * (gate_at(s->previous_output, s->units, 0, unit) - fresh) * update * (1 - update)};
    UNROLL
    for (size_t i = 0; i < 2; i++)
        set_gate(s->state_gates, s->units, i, unit,
                 set_gate(s->input_gates, s->units, i, unit, flushed(before[i])));
    set_gate(s->state_gates, s->units, 2, unit,
             set_gate(s->input_gates, s->units, 2, unit, to_fresh) * reset);
    set_gate(output_gradients, s->units, 0, unit, flushed(output * update));
}

static void step_cell_back(const msense_cell_step *step, float *output_gradients,
                           float *memory_gradients) {
    const msense_cell_step s = *step;
    for (size_t unit = 0; unit < s.units; unit += LANES)
        if (s.cell == MSENSE_LSTM)
            lstm_back(&s, unit, output_gradients, memory_gradients);
        else
            gru_back(&s, unit, output_gradients);
}
