/* Fewer and smaller trees, by Breiman's cost-complexity pruning on what the leaves say. */
#include "classifiers/forest.h"

#include "compress/values.h"
#include "msense/stream.h"

/* What a leaf that no row reaches counts for. */
#define UNREACHED 0.01F

typedef struct job {
    float tree_share;
    float node_share;
    msense_matrix rows;
} job;

/* Arrays have an element for each fork of the stage. */
typedef struct pruner {
    msense_trees trees; /* those that are kept */
    size_t value;       /* that they read */
    size_t forks;
    float *weights;  /* the rows that reach it */
    float *means;    /* of the leaves below, for each class */
    float *gains;    /* by how much its split brings the rows nearer to their leaves' values */
    float *benefits; /* of all splits from it on, beyond their price; 0 where it becomes a leaf */
    uint32_t *queue;
} pruner;

/* What a split must gain to stay. Many gain exactly as much, and one price would cut all of those
 * or none. So the first `spared` forks pay the `low` one. */
typedef struct pricing {
    float low;
    float high;
    size_t spared;
} pricing;

static const pricing keep_all = {.high = -1};

static size_t left_of(const pruner *p, size_t fork) {
    return fork + (p->trees.forks[fork].link >> p->trees.feature_bits);
}

static void count_rows(void *user, size_t value, size_t first, msense_matrix rows) {
    (void)first;
    const pruner *p = user;
    for (size_t i = 0; value == p->value && i < rows.rows * p->trees.count; i++) {
        const msense_fork *leaf = msense_leaf_for(&p->trees, i % p->trees.count,
                                                  rows.data + i / p->trees.count * rows.width);
        p->weights[leaf - p->trees.forks]++;
    }
}

/* Children come after their parents, so this and the next go backwards. */
static void weigh_splits(const pruner *p) {
    const size_t classes = p->trees.classes;
    for (size_t i = p->forks; i-- > 0;) {
        float *mean = p->means + i * classes;
        const size_t left = left_of(p, i);
        if (left == i) {
            p->weights[i] += UNREACHED;
            msense_copy(mean, msense_leaf_at(&p->trees, &p->trees.forks[i]), classes);
            continue;
        }
        p->weights[i] = p->weights[left] + p->weights[left + 1];
        const float right_share = p->weights[left + 1] / p->weights[i];
        for (size_t c = 0; c < classes; c++) {
            const float apart = p->means[(left + 1) * classes + c] - p->means[left * classes + c];
            mean[c] = p->means[left * classes + c] + right_share * apart;
            p->gains[i] += apart * apart * p->weights[left] * right_share;
        }
    }
}

/* Queues the forks that stay at those prices, tree by tree and level by level, and returns how
 * many. Given `roots`, it notes where each tree starts. */
static size_t prune_at(const pruner *p, pricing prices, int32_t *roots) {
    for (size_t i = p->forks; i-- > 0;) {
        const size_t left = left_of(p, i);
        const float price = i < prices.spared ? prices.low : prices.high;
        const float benefit =
            left == i ? 0 : p->gains[i] - price + p->benefits[left] + p->benefits[left + 1];
        p->benefits[i] = benefit > 0 ? benefit : 0;
    }
    size_t count = 0;
    for (size_t tree = 0; tree < p->trees.count && count <= p->forks; tree++) {
        if (roots)
            roots[tree] = (int32_t)count;
        p->queue[count++] = p->trees.roots[tree];
        for (size_t i = count - 1; i < count && count <= p->forks; i++)
            for (uint32_t side = 0; p->benefits[p->queue[i]] > 0 && side < 2; side++)
                p->queue[count++] = (uint32_t)left_of(p, p->queue[i]) + side;
    }
    return count;
}

/* The lowest that leave no more nodes than that, by bisection. */
static pricing prices_for(const pruner *p, size_t most_nodes) {
    pricing found = {.high = 1};
    while (prune_at(p, found, NULL) > most_nodes && isfinite(found.high))
        found.high *= 2;
    for (size_t round = 0; round < 30; round++) {
        const pricing middle = {.high = (found.low + found.high) / 2};
        *(prune_at(p, middle, NULL) > most_nodes ? &found.low : &found.high) = middle.high;
    }
    for (size_t too_many = p->forks + 1; found.spared + 1 < too_many;) {
        const pricing middle = {found.low, found.high, (found.spared + too_many) / 2};
        *(prune_at(p, middle, NULL) > most_nodes ? &too_many : &found.spared) = middle.spared;
    }
    return found;
}

/* Full trees share one leaf for each class, and a leaf of its own would cost more than the branch
 * that it replaces. So there, a cut branch just votes for its likeliest class. */
static msense_status add_pruned(msense_rewrite *r, const pruner *p, size_t leaf_count,
                                pricing prices, msense_error *error) {
    const size_t classes = p->trees.classes;
    const bool votes = 4 * leaf_count < p->forks;
    int32_t *roots = MSENSE_TAKE(&r->scratch, int32_t, p->trees.count);
    const size_t count = prune_at(p, prices, roots);
    msense_node *nodes = MSENSE_TAKE(&r->scratch, msense_node, count);
    int32_t *numbers = MSENSE_TAKE(&r->scratch, int32_t, classes + leaf_count); /* plus 1 */
    float *leaves = MSENSE_TAKE(&r->scratch, float, (uint64_t)count * classes);
    if (!leaves)
        return msense_out_of_memory(error);
    int32_t used = 0;
    for (size_t i = 0, tree = 0, next = 0; i < count; i++) {
        if (tree < p->trees.count && (size_t)roots[tree] == i) {
            tree++;
            next = i + 1;
        }
        const msense_fork fork = p->trees.forks[p->queue[i]];
        if (p->benefits[p->queue[i]] > 0) {
            const uint32_t feature = fork.link & ((1U << p->trees.feature_bits) - 1);
            nodes[i] = (msense_node){(int32_t)feature, fork.threshold.real, (int32_t)next};
            next += 2;
            continue;
        }
        const float *mean = p->means + p->queue[i] * classes;
        const size_t best = msense_best_class(mean, classes);
        const bool pure = fork.link == 0 ? mean[best] == 1 : votes;
        int32_t own = 0;
        int32_t *number = pure ? &numbers[best]
                          : fork.link == 0
                              ? &numbers[classes + (fork.threshold.count & MSENSE_LEAF_MASK)]
                              : &own;
        *number = *number > 0 ? *number : ++used;
        for (size_t c = 0; c < classes; c++)
            leaves[(size_t)(*number - 1) * classes + c] = pure ? (float)(c == best) : mean[c];
        nodes[i] = (msense_node){-1, 0, *number - 1};
    }
    return msense_add_forest(r->builder, nodes, count, roots, p->trees.count,
                             (msense_matrix){leaves, (size_t)used, classes}, NULL, 0, error);
}

static msense_status prune_stage(msense_rewrite *r, size_t index, msense_error *error) {
    const job *j = r->job;
    const msense_stage *stage = &r->model->stages[index];
    if (!msense_is_forest(stage))
        return msense_keep_stage(r, index, error);
    const msense_forest forest = msense_forest_of(stage);
    pruner p = {.trees = forest.trees, .value = stage->input[0], .forks = forest.forks};
    p.trees.count = msense_max((size_t)(j->tree_share * (double)p.trees.count + 0.5), 1);
    p.weights = MSENSE_TAKE(&r->scratch, float, p.forks);
    p.means = MSENSE_TAKE(&r->scratch, float, (uint64_t)p.forks * p.trees.classes);
    p.gains = MSENSE_TAKE(&r->scratch, float, p.forks);
    p.benefits = MSENSE_TAKE(&r->scratch, float, p.forks);
    p.queue = MSENSE_TAKE(&r->scratch, uint32_t, p.forks + 2ULL);
    if (!p.queue)
        return msense_out_of_memory(error);
    MSENSE_TRY(j->node_share < 1 ? msense_watch_values(r, j->rows, count_rows, &p, error)
                                 : MSENSE_OK);
    weigh_splits(&p);
    const size_t nodes = prune_at(&p, keep_all, NULL);
    MSENSE_REQUIRE(nodes <= p.forks, "the forest's trees share nodes");
    const size_t most = msense_max((size_t)(j->node_share * (double)nodes), p.trees.count);
    return add_pruned(r, &p, forest.leaves, j->node_share < 1 ? prices_for(&p, most) : keep_all,
                      error);
}

msense_status msense_prune_forests(const msense_model *model, float tree_share, float node_share,
                                   msense_matrix rows, const msense_context *context,
                                   msense_model **result, msense_error *error) {
    MSENSE_REQUIRE(tree_share > 0 && tree_share <= 1 && node_share > 0 && node_share <= 1,
                   "the shares of trees and nodes must be in (0, 1]");
    MSENSE_TRY(msense_check_choice(
        model, (msense_choice){NULL, 0, msense_is_forest, "float forest"}, error));
    MSENSE_TRY(node_share < 1 ? msense_require_rows(model, &rows, context, error) : MSENSE_OK);
    return msense_rewrite_model(model, (msense_rewriter){.stage = prune_stage},
                                &(job){tree_share, node_share, rows}, context, result, error);
}
