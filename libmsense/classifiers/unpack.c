/* From a stage's weights back to a plain matrix, for trainers and compression. */
#include "classifiers/network/tiles.h"

static float from_half(uint32_t half) {
    return (msense_setting){(half & 0x8000) << 16 | (half & 0x7fff) << 13}.real * 0x1p112F;
}

static float weight_at(const msense_packed *w, size_t step, size_t column) {
    const size_t bit = step * w->bits;
    const uint8_t *bytes = w->codes;
    const size_t index = msense_code_index(w, step, column);
    switch (w->decoder) {
    case MSENSE_FROM_FLOATS:
        return ((const float *)w->codes)[index];
    case MSENSE_FROM_HALVES:
        return from_half(((const uint16_t *)w->codes)[index]);
    case MSENSE_FROM_BYTES:
        return (float)(bytes[index] - 128);
    case MSENSE_FROM_SHORT_TABLE:
        return w->table[bytes[index] >> bit % 8 & 15];
    case MSENSE_FROM_LONG_TABLE:
        return w->table[bytes[index]];
    case MSENSE_FROM_SIGNS:
        return ((const uint32_t *)w->codes)[index] >> bit % 32 & 1 ? 1 : -1;
    default: {
        const msense_hashed place =
            msense_hash_step(column / MSENSE_PANEL * w->steps + step, w->table_size);
        return w->table[place.first + column % MSENSE_PANEL] * (place.sign ? -1.F : 1.F);
    }
    }
}

void msense_read_weights(msense_weights weights, float *out) {
    if (!msense_is_packed(weights)) {
        msense_unpack_panels(weights.stage->table[weights.slot].data, weights.depth,
                             weights.columns, out, weights.columns);
        return;
    }
    const msense_packed w = msense_packed_of(weights);
    memset(out, 0, w.depth * w.columns * sizeof *out);
    for (size_t first = 0, i = 0; first < w.columns; first += MSENSE_PANEL)
        for (size_t step = 0, row = SIZE_MAX; step < w.steps; step++, i++) {
            row += w.gaps ? w.gaps[i] : 1;
            for (size_t c = first; c < msense_min(first + MSENSE_PANEL, w.columns); c++) {
                const size_t offset = w.offsets ? w.offsets[i * MSENSE_PANEL + c - first] : 0;
                out[(row + offset) * w.columns + c] +=
                    weight_at(&w, step, c) * (w.scales ? w.scales[c] : 1);
            }
        }
}

msense_conv msense_conv_like(const msense_stage *stage, msense_geometry *geometry) {
    if (stage->kind == &msense_conv_stage)
        return msense_conv_of(stage);
    const msense_axis single = {1, 1, 1, 1, 0, 0};
    *geometry = (msense_geometry){single, single, stage->in[0].width};
    return (msense_conv){geometry, 1, stage->out.width, stage->in[0].width, MSENSE_IDENTITY};
}

void msense_read_filters(const msense_stage *stage, float *out) {
    const msense_weights weights = stage->kind->weights(stage, 0);
    if (weights.stage) {
        msense_read_weights(weights, out);
        return;
    }
    const msense_conv conv = msense_conv_of(stage);
    const float *stored = stage->table[MSENSE_WEIGHTS].data;
    const size_t columns = conv.filters / conv.groups;
    if (msense_is_depthwise(&conv))
        msense_copy(out, stored, conv.depth * conv.filters);
    for (size_t group = 0; !msense_is_depthwise(&conv) && group < conv.groups; group++)
        msense_unpack_panels(stored + group * conv.depth * columns, conv.depth, columns,
                             out + group * columns, conv.filters);
}
