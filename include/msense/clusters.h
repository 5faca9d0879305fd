/* Finding clusters and exemplars among unlabelled rows, and scoring what was found. */
#ifndef MSENSE_CLUSTERS_H
#define MSENSE_CLUSTERS_H

#include "msense/open_set.h"

MSENSE_BEGIN_DECLARATIONS

/* FINCH (Sarfraz, Sharma and Stiefelhagen, 2019) links each row to its nearest neighbour, takes the
 * connected rows as clusters, and repeats that on the clusters' means until one would be left.
 * Writes a cluster number for each row at each of the `levels`, finest first, as far as `numbers`
 * has room. Each level at least halves the clusters. Memory is linear in the rows. */
msense_status msense_finch(msense_matrix rows, msense_metric metric, const msense_context *context,
                           int32_t *numbers, size_t number_count, size_t *levels,
                           msense_error *error);

/* The clusters that a learner would find, with its `link` and `radius` as squared distances
 * (for the cosine, between rows of length 1). A row that belongs to none gets -1. */
msense_status msense_find_clusters(msense_matrix rows, msense_metric metric, float link,
                                   float radius, const msense_context *context, int32_t *numbers,
                                   size_t number_count, msense_error *error);

/* Herding, as in iCaRL (Rebuffi et al., 2017): picks `number_count` rows, each the one that brings
 * the mean of those picked nearest to the mean of all. Any first few are the best choice of that
 * many. Rows count by their direction alone. */
msense_status msense_herd(msense_matrix rows, const msense_context *context, int32_t *numbers,
                          size_t number_count, msense_error *error);

/* What a sample is, and what it was taken for. Both are numbers from 0. */
typedef struct msense_outcome {
    int32_t truth;
    int32_t answer;
} msense_outcome;

typedef struct msense_bcubed {
    double precision; /* the mean share of a sample's cluster that has its class */
    double recall;    /* the mean share of its class that is in its cluster */
    double f_score;
} msense_bcubed;

msense_status msense_score_bcubed(const msense_outcome *outcomes, size_t outcome_count,
                                  msense_allocator allocator, msense_bcubed *bcubed,
                                  msense_error *error);

/* The open-world metric. Classes below `known` were taught; any other answer is a cluster. It is
 * the right answers among known samples called known, plus the unknown samples called unknown
 * times their B-cubed F-score, over all samples. */
msense_status msense_score_open_world(const msense_outcome *outcomes, size_t outcome_count,
                                      size_t known, msense_allocator allocator, double *score,
                                      msense_error *error);

MSENSE_END_DECLARATIONS

#endif
