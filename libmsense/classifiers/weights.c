#include "classifiers/weights.h"

#include "base/layout.h"

static unsigned bits_for(msense_packing packing) {
    switch (packing.coding) {
    case MSENSE_FLOAT32:
        return 32;
    case MSENSE_FLOAT16:
        return 16;
    case MSENSE_HASHED:
        return 0;
    default:
        return packing.levels <= 2 ? 1 : packing.levels <= 4 ? 2 : packing.levels <= 16 ? 4 : 8;
    }
}

static msense_decoder decoder_for(msense_packing packing) {
    static const uint8_t decoders[MSENSE_CODING_COUNT] = {
        [MSENSE_FLOAT32] = MSENSE_FROM_FLOATS, [MSENSE_FLOAT16] = MSENSE_FROM_HALVES,
        [MSENSE_UNIFORM] = MSENSE_FROM_BYTES,  [MSENSE_SHARED] = MSENSE_FROM_LONG_TABLE,
        [MSENSE_HASHED] = MSENSE_FROM_HASH,    [MSENSE_XNOR] = MSENSE_FROM_SIGNS};
    const bool indexed = packing.coding == MSENSE_UNIFORM || packing.coding == MSENSE_SHARED;
    return indexed && packing.levels <= MSENSE_SHORT_TABLE
               ? MSENSE_FROM_SHORT_TABLE
               : (msense_decoder)decoders[packing.coding];
}

/* The codes come first, since vectors load them and the table is aligned. */
uint64_t msense_lay_out_packed(msense_packing packing, size_t depth, size_t columns,
                               const void *start, msense_packed *packed) {
    msense_packed p = {.depth = depth,
                       .columns = columns,
                       .decoder = decoder_for(packing),
                       .bits = bits_for(packing),
                       .steps = packing.steps};
    const unsigned shift = p.decoder == MSENSE_FROM_SIGNS || p.bits == 32 ? 5
                           : p.bits == 16                                 ? 4
                                                                          : 3;
    p.lines = (p.steps * p.bits + (1U << shift) - 1) >> shift;
    p.table_size = p.decoder == MSENSE_FROM_HASH          ? packing.levels
                   : p.decoder == MSENSE_FROM_LONG_TABLE  ? MSENSE_LONG_TABLE
                   : p.decoder == MSENSE_FROM_SHORT_TABLE ? MSENSE_SHORT_TABLE
                                                          : 0;
    const uint64_t steps = (uint64_t)((columns + MSENSE_PANEL - 1) / MSENSE_PANEL) * p.steps;
    const bool scaled = packing.coding == MSENSE_FLOAT16 || packing.coding == MSENSE_UNIFORM ||
                        packing.coding == MSENSE_XNOR;

    msense_layout layout = {(uint8_t *)start, 0, sizeof(float)};
    p.codes = msense_layout_take(&layout, msense_padded(p.lines, columns) << (shift - 3));
    if (packing.structure == MSENSE_SCATTERED)
        p.offsets = msense_layout_take(&layout, steps * MSENSE_PANEL);
    if (packing.structure != MSENSE_FULL)
        p.gaps = msense_layout_take(&layout, steps);
    p.table = msense_layout_take(&layout, (uint64_t)p.table_size * sizeof(float));
    if (scaled)
        p.scales = msense_layout_take(&layout, (uint64_t)columns * sizeof(float));
    *packed = p;
    return layout.used + sizeof packing;
}

msense_packing msense_packing_of(msense_weights weights) {
    const msense_table table = weights.stage->table[weights.slot];
    if (!msense_is_packed(weights))
        return (msense_packing){MSENSE_FULL, MSENSE_FLOAT32, 0, (uint32_t)weights.depth};
    return *((const msense_packing *)((const uint8_t *)table.data + table.size) - 1);
}

msense_packed msense_packed_of(msense_weights weights) {
    msense_packed packed;
    msense_lay_out_packed(msense_packing_of(weights), weights.depth, weights.columns,
                          weights.stage->table[weights.slot].data, &packed);
    return packed;
}

static bool is_known(msense_packing packing, size_t depth) {
    const bool full = packing.structure == MSENSE_FULL;
    if (packing.structure >= MSENSE_STRUCTURE_COUNT || packing.steps > depth ||
        (full && packing.steps != depth))
        return false;
    switch (packing.coding) {
    case MSENSE_FLOAT32:
    case MSENSE_FLOAT16:
        return packing.levels == 0;
    case MSENSE_UNIFORM:
    case MSENSE_SHARED:
        return packing.levels >= 2 && packing.levels <= MSENSE_LONG_TABLE;
    case MSENSE_HASHED:
        return full && packing.levels >= MSENSE_PANEL;
    default:
        return packing.coding == MSENSE_XNOR && full && packing.levels == 2;
    }
}

static bool stays_within_rows(const msense_packed *w) {
    for (size_t first = 0, i = 0; w->gaps && first < w->columns; first += MSENSE_PANEL)
        for (size_t step = 0, row = SIZE_MAX; step < w->steps; step++, i++) {
            row += w->gaps[i];
            size_t farthest = 0;
            for (size_t lane = 0; w->offsets && lane < MSENSE_PANEL; lane++)
                farthest = msense_max(farthest, w->offsets[i * MSENSE_PANEL + lane]);
            if (row >= w->depth || farthest >= msense_min(w->depth - row, MSENSE_REACH))
                return false;
        }
    return true;
}

bool msense_weights_fit(msense_weights weights) {
    const msense_table table = weights.stage->table[weights.slot];
    if (!msense_is_packed(weights))
        return msense_table_holds(weights.stage, weights.slot,
                                  msense_padded(weights.depth, weights.columns));
    if (table.size < sizeof(msense_packing) || table.size % 4 != 0 ||
        !msense_width(weights.depth) || !msense_width(weights.columns))
        return false;
    const msense_packing packing = msense_packing_of(weights);
    msense_packed packed;
    if (!is_known(packing, weights.depth) ||
        msense_lay_out_packed(packing, weights.depth, weights.columns, NULL, &packed) != table.size)
        return false;
    packed = msense_packed_of(weights);
    return stays_within_rows(&packed);
}

uint64_t msense_weights_scratch(msense_weights weights, size_t lanes) {
    if (!msense_is_packed(weights))
        return 0;
    const msense_packed packed = msense_packed_of(weights);
    return msense_packed_scratch(&packed, lanes) * lanes * sizeof(float);
}

uint64_t msense_weights_work(msense_weights weights) {
    const msense_packing packing = msense_packing_of(weights);
    if (packing.coding == MSENSE_XNOR)
        return 3 * (weights.depth + (uint64_t)(weights.depth / 32 + 1) * weights.columns);
    return 2 * (uint64_t)packing.steps * weights.columns;
}
