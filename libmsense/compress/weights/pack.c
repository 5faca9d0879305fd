/* Writing a coded matrix as kernels/packed.h lays it out. */
#include "compress/weights/coded.h"

/* Scattered steps start at whole vectors of inputs, which load faster. */
enum { ALIGNED_ROWS = 16, LONGEST_GAP = 240 };

typedef struct packer {
    const msense_coded *coded;
    const float *rounded;
    msense_structure structure;
    msense_packed out; /* without codes while only counting */
} packer;

/* `index` is that of a weight in the column, or SIZE_MAX for a 0 that pads. */
static void write_code(const packer *p, size_t step, size_t column, size_t index) {
    const msense_coded *c = p->coded;
    const float weight = index == SIZE_MAX ? 0 : p->rounded[index];
    const float scaled = p->out.scales && weight != 0 ? weight / c->scales[column] : weight;
    const size_t at = msense_code_index(&p->out, step, column);
    const size_t bit = step * p->out.bits;
    void *codes = (void *)p->out.codes;
    if (c->goal.coding == MSENSE_FLOAT32) {
        ((float *)codes)[at] = weight;
    } else if (c->goal.coding == MSENSE_FLOAT16) {
        const uint32_t bits = (msense_setting){.real = scaled * 0x1p-112F}.count;
        ((uint16_t *)codes)[at] = (uint16_t)((bits >> 16 & 0x8000) | (bits >> 13 & 0x7fff));
    } else if (c->goal.coding == MSENSE_XNOR) {
        ((uint32_t *)codes)[at] |= (uint32_t)(weight > 0) << bit % 32;
    } else if (c->goal.coding == MSENSE_UNIFORM) {
        const float centre =
            p->out.decoder == MSENSE_FROM_BYTES ? 128 : (float)(c->goal.levels - 1) / 2;
        ((uint8_t *)codes)[at] |= (uint8_t)((uint32_t)(scaled + centre + 0.5F) << bit % 8);
    } else if (c->goal.coding == MSENSE_SHARED && index != SIZE_MAX) {
        ((uint8_t *)codes)[at] |= (uint8_t)(c->ties[index] << bit % 8);
    }
}

/* The first row from `row` on that has a weight to store, or the depth. */
static size_t next_stored(const packer *p, size_t row, size_t column) {
    const msense_coded *c = p->coded;
    while (p->structure != MSENSE_FULL && row < c->depth && !c->mask[row * c->columns + column])
        row++;
    return row;
}

/* Gives a column its `next` weight in a step that starts at `row`, or pads if that is out of reach.
 * Returns what is next then. */
static size_t take_weight(const packer *p, size_t step, size_t row, size_t column, size_t next) {
    const size_t reach = p->structure == MSENSE_SCATTERED ? MSENSE_REACH : 1;
    const bool taken = next < p->coded->depth && next - row < reach;
    const size_t place = column / MSENSE_PANEL * p->out.steps + step;
    if (p->out.codes)
        write_code(p, step, column, taken ? next * p->coded->columns + column : SIZE_MAX);
    if (taken && p->out.offsets)
        ((uint8_t *)p->out.offsets)[place * MSENSE_PANEL + column % MSENSE_PANEL] =
            (uint8_t)(next - row);
    return taken ? next_stored(p, next + 1, column) : next;
}

/* Each step goes down to the first weight that is left, and takes the next of every column that is
 * within reach. Returns the steps that the panel needs; any after them only pad. */
static size_t write_panel(const packer *p, size_t first) {
    const size_t depth = p->coded->depth;
    const size_t columns = p->coded->columns;
    const size_t width = msense_min(MSENSE_PANEL, columns - first);
    const bool scattered = p->structure == MSENSE_SCATTERED;
    size_t next[MSENSE_PANEL];
    for (size_t i = 0; i < width; i++)
        next[i] = next_stored(p, 0, first + i);
    for (size_t step = 0, row = SIZE_MAX;; step++) {
        size_t nearest = depth;
        for (size_t i = 0; i < width; i++)
            nearest = msense_min(nearest, next[i]);
        if (nearest == depth && step >= p->out.steps)
            return step;
        const size_t start = scattered ? nearest - nearest % ALIGNED_ROWS : nearest;
        const size_t gap = nearest < depth ? msense_min(start - row, LONGEST_GAP) : step == 0;
        row += gap;
        if (p->out.gaps)
            ((uint8_t *)p->out.gaps)[first / MSENSE_PANEL * p->out.steps + step] = (uint8_t)gap;
        for (size_t i = 0; i < width; i++)
            next[i] = take_weight(p, step, row, first + i, next[i]);
    }
}

static void write_levels(const msense_coded *c, const msense_packed *out) {
    const msense_goal *goal = &c->goal;
    for (size_t i = 0; i < out->table_size; i++) {
        const size_t level = goal->coding == MSENSE_HASHED ? i : i % ((size_t)1 << out->bits);
        const float uniform = (float)level - (float)(goal->levels - 1) / 2;
        ((float *)out->table)[i] = level >= goal->levels            ? 0
                                   : goal->coding == MSENSE_UNIFORM ? uniform
                                                                    : c->table[level];
    }
    for (size_t i = 0; out->scales && i < c->columns; i++)
        ((float *)out->scales)[i] = goal->coding == MSENSE_XNOR ? c->scales[i] / 2 : c->scales[i];
}

static uint64_t bytes_of(const msense_goal *goal, msense_packing packing) {
    msense_packed unused;
    return msense_lay_out_packed(packing, goal->source.depth, goal->source.columns, NULL, &unused);
}

/* With short codes, the positions of the weights can take more room than the zeros would. */
static msense_packing smallest_packing(const msense_goal *goal, size_t steps) {
    const msense_packing pruned = {goal->structure, goal->coding, (uint32_t)goal->levels,
                                   (uint32_t)steps};
    const msense_packing full = {MSENSE_FULL, goal->coding, pruned.levels,
                                 (uint32_t)goal->source.depth};
    return bytes_of(goal, pruned) < bytes_of(goal, full) ? pruned : full;
}

uint64_t msense_goal_bytes(const msense_goal *goal) {
    return bytes_of(goal, smallest_packing(goal, goal->kept));
}

void msense_pack_weights(const msense_coded *coded, const float *rounded, msense_builder *builder,
                         msense_stage *stage) {
    const msense_goal *goal = &coded->goal;
    packer p = {coded, rounded, goal->structure, {0}};
    size_t steps = 1;
    for (size_t first = 0; first < coded->columns; first += MSENSE_PANEL)
        steps = msense_max(steps, write_panel(&p, first));
    const msense_packing packing = smallest_packing(goal, steps);
    const uint64_t size = bytes_of(goal, packing);
    uint8_t *table = msense_new_table(builder, stage, goal->source.slot, size / 4);
    if (!table)
        return;
    stage->setting[MSENSE_PACKED_TABLES].count |= 1U << goal->source.slot;
    memcpy(table + size - sizeof packing, &packing, sizeof packing);
    p.structure = (msense_structure)packing.structure;
    msense_lay_out_packed(packing, coded->depth, coded->columns, table, &p.out);
    for (size_t first = 0; first < coded->columns; first += MSENSE_PANEL)
        write_panel(&p, first);
    write_levels(coded, &p.out);
}
