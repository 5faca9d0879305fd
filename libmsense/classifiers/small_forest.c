/* A forest with a word for each node and a byte for each probability. */
#include "classifiers/forest.h"
#include "msense/stream.h"

enum { CLASSES, FEATURE_BITS, LINK_BITS };
enum { NODES, ROOTS, LEAVES };

/* Trees that are walked side by side, so that their loads overlap. */
enum { WALKS = 8 };

typedef struct fields {
    uint32_t feature_mask;
    uint32_t link_mask;
    unsigned feature_bits;
    unsigned link_bits;
} fields;

static fields fields_of(const msense_stage *stage) {
    const unsigned feature_bits = stage->setting[FEATURE_BITS].count;
    const unsigned link_bits = stage->setting[LINK_BITS].count;
    return (fields){(1U << feature_bits) - 1, (1U << link_bits) - 1, feature_bits, link_bits};
}

/* Every step goes forward and stays in the table, so every walk ends at a leaf. */
static const char *check(msense_stage *stage) {
    const uint32_t classes = stage->setting[CLASSES].count;
    const uint32_t count = stage->table[NODES].size / 4;
    if (classes == 0 || stage->table[ROOTS].size < 4 ||
        !msense_table_is_below(stage, ROOTS, count) || stage->setting[LINK_BITS].count > 31 ||
        stage->setting[FEATURE_BITS].count > stage->setting[LINK_BITS].count)
        return MSENSE_WRONG_TABLE;
    const fields f = fields_of(stage);
    const uint32_t *nodes = stage->table[NODES].data;
    for (size_t i = 0; i < count; i++) {
        const uint32_t step = (nodes[i] & f.link_mask) >> f.feature_bits;
        if (nodes[i] & MSENSE_SMALL_LEAF
                ? nodes[i] - MSENSE_SMALL_LEAF >= stage->table[LEAVES].size / classes
                : step == 0 || step >= count - i - 1 ||
                      (nodes[i] & f.feature_mask) >= stage->in[0].width)
            return "a node names a feature, node or leaf that does not exist";
    }
    stage->out.width = classes;
    stage->out.meaning = MSENSE_PROBABILITIES;
    return NULL;
}

/* Taken for balanced trees. */
static uint64_t work(const msense_stage *stage) {
    const uint32_t trees = stage->table[ROOTS].size / 4;
    const unsigned depth = 32 - (unsigned)__builtin_clz(stage->table[NODES].size / 4 / trees | 1);
    return trees * ((uint64_t)depth + stage->out.width);
}

/* A walk that is at its leaf stays there, without a branch. */
static inline __attribute__((always_inline)) void
add_trees(const msense_stage *stage, size_t first, size_t walks, const float *row, float *sums) {
    const fields f = fields_of(stage);
    const uint32_t *at[WALKS];
    for (size_t i = 0; i < walks; i++)
        at[i] = (const uint32_t *)stage->table[NODES].data +
                ((const uint32_t *)stage->table[ROOTS].data)[first + i];
    for (uint32_t arrived = 0; !(arrived & MSENSE_SMALL_LEAF);) {
        arrived = MSENSE_SMALL_LEAF;
#pragma GCC unroll 8
        for (size_t i = 0; i < walks; i++) {
            const uint32_t moving = (*at[i] >> 31) - 1;
            const uint32_t node = *at[i] & moving;
            const bool right = row[node & f.feature_mask] > (float)(int32_t)(node >> f.link_bits);
            at[i] += ((node & f.link_mask) >> f.feature_bits) + (right & moving);
            arrived &= *at[i];
        }
    }
    const size_t classes = stage->out.width;
    const uint8_t *leaves = stage->table[LEAVES].data;
    for (size_t c = 0; c < classes; c++) {
        int32_t sum = 0;
        for (size_t i = 0; i < walks; i++)
            sum += leaves[(*at[i] - MSENSE_SMALL_LEAF) * classes + c];
        sums[c] += (float)sum;
    }
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const size_t classes = stage->out.width;
    const size_t trees = stage->table[ROOTS].size / 4;
    memset(call->out, 0, call->rows * classes * sizeof(float));
    for (size_t tree = 0; tree < trees; tree += tree + WALKS <= trees ? WALKS : 1)
        for (size_t i = 0; i < call->rows; i++) {
            const float *row = call->in[0] + i * stage->in[0].width;
            if (tree + WALKS <= trees)
                add_trees(stage, tree, WALKS, row, call->out + i * classes);
            else
                add_trees(stage, tree, 1, row, call->out + i * classes);
        }
    for (float *sums = call->out; sums < call->out + call->rows * classes; sums += classes) {
        float total = 0;
        for (size_t c = 0; c < classes; c++)
            total += sums[c];
        for (size_t c = 0; total > 0 && c < classes; c++)
            sums[c] /= total;
    }
    return call->rows;
}

const msense_stage_kind msense_small_forest_stage = {
    .id = MSENSE_SMALL_FOREST_ID,
    .name = "small-forest",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .work = work,
    .run = run,
};

msense_status msense_add_small_forest(msense_builder *builder, const msense_forest *forest,
                                      const uint32_t *nodes, unsigned link_bits,
                                      msense_error *error) {
    const msense_trees *trees = &forest->trees;
    msense_stage stage = {.kind = &msense_small_forest_stage,
                          .setting = {[CLASSES] = msense_count(trees->classes),
                                      [FEATURE_BITS] = msense_count(trees->feature_bits),
                                      [LINK_BITS] = msense_count(link_bits)}};
    const size_t count = forest->leaves * trees->classes;
    msense_copy_table(builder, &stage, NODES, nodes, forest->forks);
    msense_copy_table(builder, &stage, ROOTS, trees->roots, trees->count);
    uint8_t *leaves = msense_new_table(builder, &stage, LEAVES, (count + 3) / 4);
    for (size_t i = 0; leaves && i < count; i++) {
        const float level = trees->leaves[i] * UINT8_MAX + 0.5F;
        leaves[i] = level > UINT8_MAX ? UINT8_MAX : level > 0 ? (uint8_t)level : 0;
    }
    return msense_append(builder, stage, error);
}
