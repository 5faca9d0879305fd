/* FINCH's linking, and the clustering that learners make of it. */
#ifndef MSENSE_OPEN_WORLD_FINCH_H
#define MSENSE_OPEN_WORLD_FINCH_H

#include "open_world/points.h"

#define MSENSE_NO_CLUSTER (-1)

/* The results, and the memory to get them in, which is linear in the points. */
typedef struct msense_clustering {
    const msense_kernels *kernels;
    int32_t *clusters;   /* of each point */
    msense_points means; /* of each cluster */
    uint32_t *sizes;
    float *spreads; /* the mean square from a cluster's points to its mean */

    float *squares;
    uint32_t *nearest;
    uint32_t *parents;
    float *row;
    float *dots; /* `batch` rows of them */
    size_t batch;
} msense_clustering;

msense_clustering msense_place_clustering(msense_layout *layout, size_t capacity, size_t width,
                                          size_t batch, const msense_kernels *kernels);

/* Links each point to its nearest if their square is below `link`. Returns the number of connected
 * groups, and leaves each point's in `parents`. */
size_t msense_link_nearest(const msense_clustering *clustering, const msense_points *points,
                           float link);

/* FINCH on two or more points, without the later links that are longer than the square `link`, and
 * then without the points that are further than the square `radius` from their prepared mean. */
void msense_cluster_points(msense_clustering *clustering, const msense_points *points,
                           msense_metric metric, float link, float radius);

#endif
