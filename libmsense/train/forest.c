/* A random forest: growing trees side by side, and gathering them into one stage. */
#include "train/tree.h"

/* Trees grow in rounds, so that only the calling thread allocates. A round has this many for each
 * thread, to even out their sizes. */
enum { TREES_PER_THREAD = 8, MAX_TREES = 1000000 };

typedef struct forest_job {
    const msense_training *training;
    msense_forest_config config;
    uint32_t *ranks;
    msense_tree *round;
    size_t first_tree;
} forest_job;

typedef struct gathered {
    msense_node *nodes;
    size_t node_count;
    size_t node_capacity; /* bytes */
    float *leaves;        /* starts with a row for each class, which all its pure leaves share */
    size_t leaf_count;
    size_t leaf_capacity;
} gathered;

msense_forest_config msense_forest_defaults(void) {
    return (msense_forest_config){.trees = 100, .min_leaf = 1, .bootstrap = true};
}

msense_forest_config msense_tree_defaults(void) {
    return (msense_forest_config){.trees = 1, .min_leaf = 1, .features = MSENSE_MAX_WIDTH};
}

static void rank_task(void *user, size_t column, size_t thread) {
    const forest_job *job = user;
    msense_rank_column(job->training, column, &job->round[thread], job->ranks);
}

static void grow_task(void *user, size_t index, size_t thread) {
    (void)thread;
    const forest_job *job = user;
    msense_tree_grow(&job->round[index], job->training, job->ranks, &job->config,
                     job->first_tree + index);
}

static float *new_leaf(gathered *forest, const msense_training *training) {
    const size_t size = training->classes * sizeof(float);
    float *leaves = msense_grow(training->pool.allocator, forest->leaves, forest->leaf_count * size,
                                (forest->leaf_count + 1) * size, &forest->leaf_capacity);
    if (!leaves)
        return NULL;
    forest->leaves = leaves;
    return memset(leaves + forest->leaf_count++ * training->classes, 0, size);
}

static msense_status gather(gathered *forest, msense_tree *tree, const msense_training *training,
                            msense_error *error) {
    const size_t before = forest->node_count;
    MSENSE_REQUIRE(before + tree->node_count <= INT32_MAX / sizeof(msense_node),
                   "the forest is too large; lower max_depth or the number of trees");
    msense_node *nodes =
        msense_grow(training->pool.allocator, forest->nodes, before * sizeof *nodes,
                    (before + tree->node_count) * sizeof *nodes, &forest->node_capacity);
    if (!nodes)
        return msense_out_of_memory(error);
    forest->nodes = nodes;
    for (size_t i = 0; i < tree->node_count; i++) {
        msense_node node = tree->nodes[i];
        if (node.feature >= 0) {
            node.next += (int32_t)before;
        } else if (node.next == MSENSE_MIXED_LEAF) {
            node.next = (int32_t)forest->leaf_count;
            float *leaf = new_leaf(forest, training);
            if (!leaf)
                return msense_out_of_memory(error);
            const double sum = msense_tree_weigh(tree, training, i);
            for (size_t c = 0; c < training->classes; c++)
                leaf[c] = (float)(tree->totals[c] / sum);
        }
        nodes[forest->node_count++] = node;
    }
    return MSENSE_OK;
}

static msense_status train(msense_builder *builder, msense_training *training,
                           const msense_forest_config *config, gathered *forest,
                           msense_error *error) {
    const msense_matrix rows = training->rows;
    const size_t threads = msense_thread_count(training->context);
    const size_t per_round =
        threads == 1 ? 1
                     : msense_max(threads, msense_min(config->trees, threads * TREES_PER_THREAD));
    forest_job job = {.training = training, .config = *config};
    if (config->features == 0)
        job.config.features = (size_t)sqrt((double)rows.width);
    int32_t *roots = MSENSE_TAKE(&training->pool, int32_t, config->trees);
    job.ranks = MSENSE_TAKE(&training->pool, uint32_t, (uint64_t)rows.rows * rows.width);
    job.round = MSENSE_TAKE(&training->pool, msense_tree, per_round);
    for (size_t i = 0; job.round && i < per_round; i++)
        job.round[i] = msense_tree_new(training);
    for (size_t c = 0; c < training->classes; c++) {
        float *leaf = new_leaf(forest, training);
        if (!leaf || training->pool.failed)
            return msense_out_of_memory(error);
        leaf[c] = 1;
    }

    msense_parallel(training->context, rows.width, rank_task, &job);
    for (; job.first_tree < config->trees; job.first_tree += per_round) {
        const size_t count = msense_min(per_round, config->trees - job.first_tree);
        msense_parallel(training->context, count, grow_task, &job);
        MSENSE_TRY(msense_report(training->context, job.first_tree + count, config->trees, error));
        for (size_t i = 0; i < count; i++) {
            roots[job.first_tree + i] = (int32_t)forest->node_count;
            MSENSE_TRY(gather(forest, &job.round[i], training, error));
        }
    }
    return msense_add_forest(builder, forest->nodes, forest->node_count, roots, config->trees,
                             (msense_matrix){forest->leaves, forest->leaf_count, training->classes},
                             NULL, 0, error);
}

msense_status msense_train_forest(msense_builder *builder, const msense_examples *examples,
                                  const msense_forest_config *config, const msense_context *context,
                                  msense_error *error) {
    MSENSE_REQUIRE(config->trees >= 1 && config->trees <= MAX_TREES,
                   "trees must be from 1 to a million");
    MSENSE_REQUIRE(config->min_leaf >= 1, "min_leaf must be positive");
    MSENSE_REQUIRE(config->min_weight_fraction_leaf >= 0 &&
                       config->min_weight_fraction_leaf <= 0.5F,
                   "min_weight_fraction_leaf must be from 0 to 0.5");
    msense_training training;
    gathered forest = {0};
    msense_status status = msense_begin_training(builder, examples, MSENSE_LABELLED_ROWS,
                                                 MSENSE_UNSCALED, context, &training, error);
    if (status == MSENSE_OK)
        status = train(builder, &training, config, &forest, error);
    msense_release(context->allocator, forest.nodes);
    msense_release(context->allocator, forest.leaves);
    msense_pool_release(&training.pool);
    return status;
}
