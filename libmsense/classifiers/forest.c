/* Decision trees whose leaves hold class probabilities. */
#include "classifiers/forest.h"

#include "msense/stream.h"

enum { CLASSES };
enum { FORKS, ROOTS, LEAVES, EXACT_LEAVES };

static unsigned bits_for(size_t width) {
    unsigned bits = 0;
    while ((size_t)1 << bits < width)
        bits++;
    return bits;
}

static msense_trees trees_of(const msense_stage *stage) {
    return (msense_trees){.forks = stage->table[FORKS].data,
                          .roots = stage->table[ROOTS].data,
                          .count = stage->table[ROOTS].size / 4,
                          .feature_bits = bits_for(stage->in[0].width),
                          .leaves = stage->table[LEAVES].data,
                          .classes = stage->setting[CLASSES].count};
}

msense_forest msense_forest_of(const msense_stage *stage) {
    const msense_trees trees = trees_of(stage);
    return (msense_forest){trees, stage->table[FORKS].size / sizeof(msense_fork),
                           stage->table[LEAVES].size / sizeof(float) / trees.classes};
}

/* Every step goes forward and stays in the table, so every walk ends at a leaf. */
static const char *check(msense_stage *stage) {
    const msense_trees trees = trees_of(stage);
    if (trees.count == 0 || trees.classes == 0)
        return "it needs a tree and a class";
    const size_t forks = msense_forest_of(stage).forks;
    const size_t leaves = msense_forest_of(stage).leaves;
    for (size_t tree = 0; tree < trees.count; tree++)
        if (trees.roots[tree] >= forks)
            return "a root is not among its nodes";
    for (size_t i = 0; i < forks; i++) {
        const msense_fork fork = trees.forks[i];
        const uint32_t step = fork.link >> trees.feature_bits;
        const uint32_t feature = fork.link - (step << trees.feature_bits);
        if (fork.link == 0
                ? fork.threshold.count - MSENSE_LEAF_NAN >= msense_min(leaves, MSENSE_LEAF_MASK + 1)
                : step == 0 || step >= forks - i - 1 || feature >= stage->in[0].width)
            return "a node names a feature, node or leaf that does not exist";
    }
    const uint64_t exact_size = stage->table[EXACT_LEAVES].size;
    if (exact_size > 0 && exact_size != 2 * (uint64_t)stage->table[LEAVES].size)
        return MSENSE_WRONG_TABLE;
    stage->out.width = (uint32_t)trees.classes;
    stage->out.meaning = MSENSE_PROBABILITIES;
    return NULL;
}

/* Taken for balanced trees. */
static uint64_t work(const msense_stage *stage) {
    const msense_trees trees = trees_of(stage);
    const size_t depth = bits_for(stage->table[FORKS].size / sizeof(msense_fork) / trees.count);
    return (uint64_t)trees.count * (depth + trees.classes);
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    return (msense_needs){
        .scratch = stage->table[EXACT_LEAVES].size > 0 ? stage->out.width * sizeof(double) : 0};
}

/* Adds the leaves up again as their source did, and makes the floats pick the same class. */
static void settle(const msense_call *call, const msense_trees *trees, const float *row,
                   float *scores) {
    const uint8_t *leaves = call->stage->table[EXACT_LEAVES].data;
    double *sums = call->scratch;
    memset(sums, 0, trees->classes * sizeof *sums);
    for (size_t tree = 0; tree < trees->count; tree++) {
        const msense_fork *fork = msense_leaf_for(trees, tree, row);
        for (size_t c = 0; c < trees->classes; c++) {
            double share; /* copied, since tables are aligned only for floats */
            memcpy(&share,
                   leaves + ((fork->threshold.count & MSENSE_LEAF_MASK) * trees->classes + c) *
                                sizeof share,
                   sizeof share);
            sums[c] += share;
        }
    }
    size_t best = 0;
    for (size_t c = 0; c < trees->classes; c++) {
        scores[c] = (float)(sums[c] /= (double)trees->count);
        best = sums[c] > sums[best] ? c : best;
    }
    if (msense_best_class(scores, trees->classes) != best)
        scores[best] *= 1 + 0x1p-23F;
}

static size_t run(const msense_call *call) {
    const msense_trees trees = trees_of(call->stage);
    const msense_matrix rows = msense_call_rows(call);
    call->kernels->forest(&trees, rows, call->out);
    const float rounding = (float)(trees.count + 3) * 0x1p-23F; /* could change which class leads */
    for (size_t row = 0; call->stage->table[EXACT_LEAVES].size > 0 && row < rows.rows; row++)
        if (call->kernels->is_close(call->out + row * trees.classes, trees.classes, rounding))
            settle(call, &trees, rows.data + row * rows.width, call->out + row * trees.classes);
    return call->rows;
}

const msense_stage_kind msense_forest_stage = {
    .id = MSENSE_FOREST_ID,
    .name = "forest",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

static msense_status encode(msense_node node, size_t index, size_t width, msense_fork *fork,
                            msense_error *error) {
    if (node.feature == -1) {
        MSENSE_REQUIRE((uint32_t)node.next <= MSENSE_LEAF_MASK,
                       "a forest has at most %zu distinct leaves", (size_t)MSENSE_LEAF_MASK + 1);
        *fork = (msense_fork){.threshold.count = MSENSE_LEAF_NAN | (uint32_t)node.next};
        return MSENSE_OK;
    }
    const unsigned bits = bits_for(width);
    MSENSE_REQUIRE((size_t)node.feature < width && node.next > 0 && (size_t)node.next > index,
                   "nodes: node %zu has a wrong feature or next node", index);
    const uint32_t step = (uint32_t)node.next - (uint32_t)index;
    MSENSE_REQUIRE(step <= UINT32_MAX >> bits,
                   "with %zu features, a level of a tree has at most %zu nodes", width,
                   (size_t)(UINT32_MAX >> bits) / 2);
    *fork = (msense_fork){.threshold.real = node.threshold,
                          .link = step << bits | (uint32_t)node.feature};
    return MSENSE_OK;
}

msense_status msense_add_forest(msense_builder *builder, const msense_node *nodes,
                                size_t node_count, const int32_t *roots, size_t trees,
                                msense_matrix leaves, const double *exact, size_t exact_count,
                                msense_error *error) {
    MSENSE_TRY(msense_require_matrix("leaves", leaves, leaves.rows, leaves.width, error));
    msense_stage stage = {.kind = &msense_forest_stage, .setting = {msense_count(leaves.width)}};
    msense_fork *forks = msense_new_table(builder, &stage, FORKS, 2 * (uint64_t)node_count);
    for (size_t i = 0; forks && i < node_count; i++)
        MSENSE_TRY(encode(nodes[i], i, msense_builder_width(builder), &forks[i], error));
    msense_copy_table(builder, &stage, ROOTS, roots, trees);
    msense_copy_table(builder, &stage, LEAVES, leaves.data, (uint64_t)leaves.rows * leaves.width);
    msense_copy_table(builder, &stage, EXACT_LEAVES, exact, 2 * (uint64_t)exact_count);
    return msense_append(builder, stage, error);
}
