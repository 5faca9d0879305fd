#include "train/tree.h"

/* Nodes with fewer rows are not worth a progress report. */
enum { LEAST_ROWS_TO_REPORT = 256 };

typedef struct split {
    double purity; /* over both sides: the sum of squared class weights, over the side's weight */
    size_t feature;
    uint32_t below; /* the rows on either side of the threshold */
    uint32_t above;
} split;

msense_tree msense_tree_new(msense_training *training) {
    msense_pool *pool = &training->pool;
    const uint64_t rows = training->rows.rows;
    msense_tree tree = {0};
    tree.nodes = msense_pool_take_unzeroed(pool, 2 * rows, sizeof *tree.nodes);
    tree.ranges = msense_pool_take_unzeroed(pool, 2 * rows, sizeof *tree.ranges);
    tree.order = MSENSE_TAKE(pool, uint32_t, rows);
    tree.weights = MSENSE_TAKE(pool, float, rows);
    tree.features = MSENSE_TAKE(pool, uint32_t, training->rows.width);
    tree.keyed[0] = MSENSE_TAKE(pool, msense_keyed, rows);
    tree.keyed[1] = MSENSE_TAKE(pool, msense_keyed, rows);
    tree.totals = MSENSE_TAKE(pool, double, training->classes);
    tree.left = MSENSE_TAKE(pool, double, training->classes);
    return tree;
}

void msense_rank_column(const msense_training *training, size_t column, msense_tree *scratch,
                        uint32_t *ranks) {
    const msense_matrix rows = training->rows;
    for (uint32_t row = 0; row < rows.rows; row++)
        scratch->keyed[0][row] =
            (msense_keyed){msense_key_of(rows.data[row * rows.width + column]), row};
    const msense_keyed *sorted =
        msense_sort_keyed(scratch->keyed[0], scratch->keyed[1], rows.rows, 0, UINT32_MAX);
    for (uint32_t i = 0, rank = 0; i < rows.rows; i++) {
        rank += i > 0 && sorted[i].key != sorted[i - 1].key;
        ranks[column * rows.rows + sorted[i].row] = rank;
    }
}

double msense_tree_weigh(msense_tree *tree, const msense_training *training, size_t node) {
    memset(tree->totals, 0, training->classes * sizeof *tree->totals);
    double sum = 0;
    for (size_t i = tree->ranges[node].start; i < tree->ranges[node].end; i++) {
        const uint32_t row = tree->order[i];
        tree->totals[training->labels[row]] += tree->weights[row];
        sum += tree->weights[row];
    }
    return sum;
}

/* A node's rows in order of a feature, or NULL if they all have the same value. */
static const msense_keyed *sort_node(msense_tree *tree, msense_range range, const uint32_t *ranks) {
    const size_t count = range.end - range.start;
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t row = tree->order[range.start + i];
        tree->keyed[0][i] = (msense_keyed){ranks[row], row};
        least = ranks[row] < least ? ranks[row] : least;
        most = ranks[row] > most ? ranks[row] : most;
    }
    return least < most ? msense_sort_keyed(tree->keyed[0], tree->keyed[1], count, least, most)
                        : NULL;
}

typedef struct side {
    double weight;
    double squares;
} side;

/* Moves the rows to the left side one by one, and keeps any better split on the way. Meanwhile it
 * fetches their `upcoming` ranks, which in a large set would each miss the cache. */
static void sweep(msense_tree *tree, const msense_training *training, const msense_keyed *sorted,
                  size_t count, size_t min_leaf, side right, size_t feature,
                  const uint32_t *upcoming, split *best) {
    side left = {0, 0};
    memset(tree->left, 0, training->classes * sizeof *tree->left);
    for (size_t i = 0; i + min_leaf < count; i++) {
        __builtin_prefetch(upcoming + sorted[i].row);
        const uint32_t label = training->labels[sorted[i].row];
        const double weight = tree->weights[sorted[i].row];
        const double before = tree->left[label];
        tree->left[label] = before + weight;
        left = (side){left.weight + weight, left.squares + weight * (2 * before + weight)};
        right = (side){right.weight - weight,
                       right.squares - weight * (2 * (tree->totals[label] - before) - weight)};
        const double scaled = left.squares * right.weight + right.squares * left.weight;
        if (scaled > best->purity * left.weight * right.weight && right.weight > 0 &&
            left.weight >= tree->least_weight && right.weight >= tree->least_weight &&
            sorted[i].key != sorted[i + 1].key && i + 1 >= min_leaf)
            *best = (split){scaled / (left.weight * right.weight), feature, sorted[i].row,
                            sorted[i + 1].row};
    }
}

/* The feature that the draw after this one will give, or after the last, that one. */
static size_t foresee(const msense_tree *tree, msense_random random, size_t drawn, size_t width) {
    const size_t left = width - drawn - 1;
    return tree->features[left > 0 ? drawn + 1 + msense_random_below(&random, left) : drawn];
}

/* Draws features until enough of them varied. The purity is negative if none gave a split. */
static split find_split(msense_tree *tree, const msense_training *training, const uint32_t *ranks,
                        const msense_forest_config *config, size_t node, msense_random *random) {
    const msense_range range = tree->ranges[node];
    const size_t width = training->rows.width;
    side whole = {msense_tree_weigh(tree, training, node), 0};
    for (size_t c = 0; c < training->classes; c++)
        whole.squares += tree->totals[c] * tree->totals[c];

    split best = {.purity = -1};
    for (size_t drawn = 0, tried = 0;
         drawn < width && (tried < config->features || best.purity < 0); drawn++) {
        const size_t feature = msense_random_draw(random, tree->features, drawn, width);
        const msense_keyed *sorted = sort_node(tree, range, ranks + feature * training->rows.rows);
        if (sorted)
            sweep(tree, training, sorted, range.end - range.start, config->min_leaf, whole, feature,
                  ranks + foresee(tree, *random, drawn, width) * training->rows.rows, &best);
        tried += sorted != NULL;
    }
    return best;
}

static void divide(msense_tree *tree, const msense_training *training, const uint32_t *ranks,
                   size_t node, split best) {
    const msense_matrix rows = training->rows;
    const float below = rows.data[best.below * rows.width + best.feature];
    const float above = rows.data[best.above * rows.width + best.feature];
    const float middle = (float)(((double)below + above) / 2);
    tree->nodes[node] = (msense_node){(int32_t)best.feature, middle < above ? middle : below,
                                      (int32_t)tree->node_count};

    /* A stable partition, so that a node's rows stay sorted by class. */
    const msense_range range = tree->ranges[node];
    ranks += best.feature * rows.rows;
    uint32_t boundary = range.start;
    size_t moved = 0;
    for (size_t i = range.start; i < range.end; i++) {
        const uint32_t row = tree->order[i];
        const bool goes_left = ranks[row] <= ranks[best.below];
        tree->order[boundary] = tree->keyed[0][moved].row = row;
        boundary += goes_left;
        moved += !goes_left;
    }
    for (size_t i = 0; i < moved; i++)
        tree->order[boundary + i] = tree->keyed[0][i].row;
    tree->ranges[tree->node_count++] = (msense_range){range.start, boundary, range.depth + 1};
    tree->ranges[tree->node_count++] = (msense_range){boundary, range.end, range.depth + 1};
}

static void plant(msense_tree *tree, const msense_training *training, bool bootstrap,
                  msense_random *random) {
    const size_t rows = training->rows.rows;
    for (size_t row = 0; row < rows; row++)
        tree->weights[row] = bootstrap ? 0 : 1;
    for (size_t draw = 0; bootstrap && draw < rows; draw++)
        tree->weights[msense_random_below(random, rows)]++;
    uint32_t count = 0;
    for (uint32_t row = 0; row < rows; row++) {
        tree->order[count] = row;
        count += tree->weights[row] > 0;
        tree->weights[row] *= training->weights[training->labels[row]];
    }
    for (uint32_t feature = 0; feature < training->rows.width; feature++)
        tree->features[feature] = feature;
    tree->ranges[0] = (msense_range){0, count, 0};
    tree->node_count = 1;
}

void msense_tree_grow(msense_tree *tree, const msense_training *training, const uint32_t *ranks,
                      const msense_forest_config *config, size_t number) {
    msense_random random = msense_random_for(config->seed, number);
    plant(tree, training, config->bootstrap, &random);
    tree->least_weight = config->min_weight_fraction_leaf * msense_tree_weigh(tree, training, 0);
    for (size_t node = 0; node < tree->node_count; node++) {
        const msense_range range = tree->ranges[node];
        if (range.end - range.start >= LEAST_ROWS_TO_REPORT &&
            msense_report(training->context, number, config->trees, NULL) != MSENSE_OK)
            return;
        const uint32_t label = training->labels[tree->order[range.start]];
        const bool pure = label == training->labels[tree->order[range.end - 1]];
        tree->nodes[node] = (msense_node){-1, 0, pure ? (int32_t)label : MSENSE_MIXED_LEAF};
        if (pure || (range.depth == config->max_depth && range.depth > 0) ||
            (range.end - range.start) / 2 < config->min_leaf)
            continue;
        const split best = find_split(tree, training, ranks, config, node, &random);
        if (best.purity >= 0)
            divide(tree, training, ranks, node, best);
    }
}
