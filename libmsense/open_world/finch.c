#include "open_world/finch.h"

/* The points that all others meet in turn: few enough to stay in cache. */
enum { SPAN = 256 };

msense_clustering msense_place_clustering(msense_layout *layout, size_t capacity, size_t width,
                                          size_t batch, const msense_kernels *kernels) {
    const size_t most_clusters = capacity / 2; /* since every point is linked to another */
    msense_clustering clustering = {.kernels = kernels, .batch = batch};
    clustering.clusters = MSENSE_PLACE(layout, int32_t, capacity);
    clustering.means = msense_place_points(layout, most_clusters, width);
    clustering.sizes = MSENSE_PLACE(layout, uint32_t, most_clusters);
    clustering.spreads = MSENSE_PLACE(layout, float, most_clusters);
    clustering.squares = MSENSE_PLACE(layout, float, capacity);
    clustering.nearest = MSENSE_PLACE(layout, uint32_t, capacity);
    clustering.parents = MSENSE_PLACE(layout, uint32_t, capacity);
    clustering.row = MSENSE_PLACE(layout, float, width);
    clustering.dots = MSENSE_PLACE(layout, float, batch * msense_min(capacity, SPAN));
    return clustering;
}

/* Each pair meets once, in a tile above the diagonal. */
static void find_nearest(const msense_clustering *work, const msense_points *points) {
    const msense_neighbours neighbours = {points->norms, work->squares, work->nearest};
    for (uint32_t i = 0; i < points->count; i++) {
        work->squares[i] = INFINITY;
        work->nearest[i] = i;
    }
    for (size_t start = 0; start < points->count; start += SPAN) {
        const size_t end = msense_min(start + SPAN, points->count);
        for (size_t first = 0, row_count; first < end; first += row_count) {
            row_count = msense_rows_at(first, end, work->batch);
            const size_t column = msense_max(start, first - first % MSENSE_PANEL);
            const size_t count = end - column;
            msense_dot_points(work->kernels, msense_points_from(points, first), row_count, points,
                              column, count, work->dots, count);
            for (size_t r = 0; r < row_count; r++) {
                const size_t later = msense_max(start, first + r + 1);
                work->kernels->meet(&neighbours, first + r, later,
                                    work->dots + r * count + (later - column), end - later);
            }
        }
    }
}

static uint32_t root_of(uint32_t *parents, uint32_t point) {
    while (parents[point] != point)
        point = parents[point] = parents[parents[point]];
    return point;
}

size_t msense_link_nearest(const msense_clustering *clustering, const msense_points *points,
                           float link) {
    uint32_t *parents = clustering->parents;
    find_nearest(clustering, points);
    for (uint32_t i = 0; i < points->count; i++)
        parents[i] = i;
    for (uint32_t i = 0; i < points->count; i++)
        if (clustering->squares[i] < link) {
            const uint32_t own = root_of(parents, i);
            const uint32_t other = root_of(parents, clustering->nearest[i]);
            parents[msense_max(own, other)] = (uint32_t)msense_min(own, other);
        }
    /* A parent comes before its children, so it has its group's number by then. */
    uint32_t groups = 0;
    for (uint32_t i = 0; i < points->count; i++)
        parents[i] = parents[i] == i ? groups++ : parents[parents[i]];
    return groups;
}

/* Finds the sizes and the means. Leaves each cluster's mean norm in `spreads`. */
static void average(msense_clustering *work, const msense_points *points, size_t clusters) {
    for (work->means.count = 0; work->means.count < clusters;) {
        const size_t c = msense_new_point(&work->means);
        work->sizes[c] = 0;
        work->spreads[c] = 0;
    }
    for (size_t i = 0; i < points->count; i++)
        if (work->clusters[i] != MSENSE_NO_CLUSTER)
            work->sizes[work->clusters[i]]++;
    for (size_t i = 0; i < points->count; i++) {
        if (work->clusters[i] == MSENSE_NO_CLUSTER)
            continue;
        const size_t c = (size_t)work->clusters[i];
        const float share = 1 / (float)work->sizes[c];
        const float *point = msense_point(points, i);
        float *mean = msense_point(&work->means, c);
        for (size_t at = 0; at < points->width * MSENSE_PANEL; at += MSENSE_PANEL)
            mean[at] += share * point[at];
        work->spreads[c] += share * points->norms[i];
    }
}

/* Chance alone sets the means of small clusters apart. Taking each mean's expected squared error
 * off its norm takes it off every square to that mean. */
static void discount_chance(msense_clustering *work) {
    for (size_t c = 0; c < work->means.count; c++) {
        msense_get_point(&work->means, c, work->row);
        const float norm =
            work->kernels->prepare_row(work->row, work->means.width, false, work->row);
        work->means.norms[c] = norm - (work->spreads[c] - norm) / (float)(work->sizes[c] - 1);
    }
}

/* Prepares the means, and finds the spreads and each point's square from its mean. */
static void measure(msense_clustering *work, const msense_points *points, msense_metric metric) {
    for (size_t c = 0; c < work->means.count; c++) {
        msense_get_point(&work->means, c, work->row);
        const float norm =
            msense_prepare(work->kernels, metric, work->row, points->width, work->row);
        msense_put_point(&work->means, c, work->row, norm);
        work->spreads[c] = 0;
    }
    for (size_t i = 0; i < points->count; i++) {
        if (work->clusters[i] == MSENSE_NO_CLUSTER)
            continue;
        const size_t c = (size_t)work->clusters[i];
        const float *point = msense_point(points, i);
        const float *mean = msense_point(&work->means, c);
        for (size_t at = 0; at < points->width; at++)
            work->row[at] = point[at * MSENSE_PANEL] - mean[at * MSENSE_PANEL];
        work->squares[i] = work->kernels->prepare_row(work->row, points->width, false, work->row);
        work->spreads[c] += work->squares[i] / (float)work->sizes[c];
    }
}

void msense_cluster_points(msense_clustering *clustering, const msense_points *points,
                           msense_metric metric, float link, float radius) {
    int32_t *clusters = clustering->clusters;
    for (size_t i = 0; i < points->count; i++)
        clusters[i] = (int32_t)i;
    size_t count = msense_link_nearest(clustering, points, INFINITY);
    for (size_t before = points->count; count < before;) {
        for (size_t i = 0; i < points->count; i++)
            clusters[i] = (int32_t)clustering->parents[clusters[i]];
        average(clustering, points, count);
        discount_chance(clustering);
        before = count;
        count = msense_link_nearest(clustering, &clustering->means, link);
    }

    measure(clustering, points, metric);
    for (size_t i = 0; i < points->count; i++)
        clusters[i] = clustering->squares[i] > radius ? MSENSE_NO_CLUSTER : clusters[i];
    average(clustering, points, count);
    measure(clustering, points, metric);
}
