/* Depthwise convolution, for variants whose `dot` is one instruction. Each input is first put in a
 * quad with the next three that a kernel row meets, so that one `dot` takes four taps.
 *
 * Follows body.h. The including file also defines FILTER_INT8, the function's name, and
 * `interleave`, which makes four vectors of quads from four of bytes. */
#pragma once

typedef uint8_t bytes __attribute__((vector_size(sizeof(sums))));

INLINE sums load_quads(const uint32_t *from) {
    return (sums)vload((const float *)from);
}

/* Byte j of quad i is from[i + j step] less `shift`, for j below `taps`, and otherwise 0. */
INLINE void make_quads(const uint8_t *from, size_t count, size_t step, size_t taps, uint8_t shift,
                       uint32_t *out) {
    for (size_t i = 0; i < count; i += sizeof(bytes)) {
        bytes parts[4] = {0};
        UNROLL
        for (size_t j = 0; j < 4; j++)
            if (j < taps) {
                __builtin_memcpy(&parts[j], from + i + j * step, sizeof(bytes));
                parts[j] -= shift;
            }
        interleave((vi)parts[0], (vi)parts[1], (vi)parts[2], (vi)parts[3], (float *)(out + i));
    }
}

/* For `count` vectors of channels from `first` on, of which the last has `left`. */
INLINE void filter_channels(const msense_int8_filtering *f, size_t lines, size_t quads,
                            size_t first, size_t count, size_t left) {
    const msense_tile tile = *f->tile;
    const msense_geometry g = *tile.geometry;
    const bool usual = lines == 3 && quads == 1 && count == 4;
    const size_t line_size = tile.input_columns * g.channels;
    const uint32_t *restrict taps = (const uint32_t *)f->weight_scratch + first;
    const uint32_t *input = (const uint32_t *)f->input_scratch + first;
    /* Copies, which can stay in registers since no store of bytes can change them. */
    sums start[4];
    sums usual_taps[3][4];
    vf multipliers[4];
    msense_rounding limits = f->rounding;
    limits.multipliers = (const float *)multipliers;
    UNROLL
    for (size_t v = 0; v < count; v++) {
        multipliers[v] = vload_up_to(f->rounding.multipliers + first + v * LANES, left);
        UNROLL
        for (size_t y = 0; y < 3; y++)
            usual_taps[y][v] = usual ? load_quads(taps + y * g.channels + v * LANES) : (sums){0};
        sums of_zero = {0};
        for (size_t i = 0; i < lines * quads; i++)
            of_zero = dot(of_zero, spread((uint32_t)f->zero * 0x01010101U),
                          (weights)load_quads(taps + i * g.channels + v * LANES));
        start[v] = (sums)vload_up_to((const float *)f->bias + first + v * LANES, left) - of_zero;
    }
    uint8_t *restrict out = f->out + first;
    for (size_t line = 0; line < tile.lines; line++) {
        const uint32_t *corner = input + line * g.height.stride * line_size;
        for (size_t column = 0; column < tile.columns;
             column++, corner += (size_t)g.width.stride * g.channels, out += g.channels) {
            sums totals[4];
            UNROLL
            for (size_t v = 0; v < count; v++)
                totals[v] = start[v];
            for (size_t y = 0; y < lines; y++)
                for (size_t x = 0; x < quads; x++) {
                    const uint32_t *in = corner + y * g.height.dilation * line_size +
                                         4 * x * g.width.dilation * g.channels;
                    const uint32_t *own = taps + (y * quads + x) * g.channels;
                    UNROLL
                    for (size_t v = 0; v < count; v++)
                        totals[v] =
                            dot(totals[v], (inputs)load_quads(in + v * LANES),
                                (weights)(usual ? usual_taps[y][v] : load_quads(own + v * LANES)));
                }
            round_sums(totals, count, left, &limits, 0, out);
        }
    }
}

void FILTER_INT8(const msense_int8_filtering *filtering) {
    const msense_tile *tile = filtering->tile;
    const msense_geometry *g = tile->geometry;
    const size_t channels = g->channels;
    const size_t lines = g->height.kernel;
    const size_t taps = g->width.kernel;
    const size_t quads = (taps + 3) / 4;
    make_quads(tile->input, msense_tile_lines(tile) * tile->input_columns * channels,
               g->width.dilation * channels, taps, INPUT_SHIFT, filtering->input_scratch);
    for (size_t y = 0; y < lines; y++)
        for (size_t x = 0; x < quads; x++)
            make_quads(filtering->weights + (y * taps + 4 * x) * channels, channels, channels,
                       taps - 4 * x, 128,
                       (uint32_t *)filtering->weight_scratch + (y * quads + x) * channels);
    size_t first = 0;
    for (; first + 4 * (size_t)LANES <= channels; first += 4 * (size_t)LANES)
        if (lines == 3 && quads == 1) /* the usual kernel, with its loops unrolled */
            filter_channels(filtering, 3, 1, first, 4, LANES);
        else
            filter_channels(filtering, lines, quads, first, 4, LANES);
    for (; first < channels; first += LANES)
        filter_channels(filtering, lines, quads, first, 1, channels - first);
}
