/* Growing one decision tree. */
#ifndef MSENSE_TRAIN_TREE_H
#define MSENSE_TRAIN_TREE_H

#include "train/sort.h"
#include "train/training.h"

/* The rows in a node: those at these positions of the tree's `order`. */
typedef struct msense_range {
    uint32_t start;
    uint32_t end;
    uint32_t depth;
} msense_range;

/* In a leaf whose rows are of several classes, `next` is this; in any other, it is the class. */
enum { MSENSE_MIXED_LEAF = -1 };

typedef struct msense_tree {
    msense_node *nodes; /* level by level */
    msense_range *ranges;
    size_t node_count;

    uint32_t *order;
    float *weights;      /* per row: its class's weight times how often it was drawn */
    double least_weight; /* of a leaf */
    uint32_t *features;
    msense_keyed *keyed[2];
    double *totals; /* per class */
    double *left;
} msense_tree;

/* Room for any tree on these rows. Failure shows in the pool. */
msense_tree msense_tree_new(msense_training *training);

/* Writes, column by column, each row's rank among the column's distinct values. Ranks sort much
 * faster than floats. */
void msense_rank_column(const msense_training *training, size_t column, msense_tree *scratch,
                        uint32_t *ranks);

/* Stops short if the caller cancels; progress is reported as tree `number` of the config's. */
void msense_tree_grow(msense_tree *tree, const msense_training *training, const uint32_t *ranks,
                      const msense_forest_config *config, size_t number);

/* Fills `totals` with the weight of each class in a node, and returns their sum. */
double msense_tree_weigh(msense_tree *tree, const msense_training *training, size_t node);

#endif
