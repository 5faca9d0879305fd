/* Clustering and herding a caller's rows, in memory from an allocator. */
#include "msense/clusters.h"

#include "open_world/finch.h"

typedef struct job {
    msense_pool pool;
    msense_layout layout;
    msense_metric metric;
    msense_points points;
    msense_clustering clustering;
    float *origin; /* taken off rows, to keep the digits of Euclidean distances */
    double *sums;  /* of the rows of each cluster */
    uint32_t *sizes;
} job;

static void place(job *j, msense_matrix rows, const msense_kernels *kernels) {
    j->points = msense_place_points(&j->layout, rows.rows, rows.width);
    j->clustering =
        msense_place_clustering(&j->layout, rows.rows, rows.width, MSENSE_PANEL, kernels);
    j->origin = MSENSE_PLACE(&j->layout, float, rows.width);
    j->sums = MSENSE_PLACE(&j->layout, double, (uint64_t)(rows.rows / 2 + 1) * rows.width);
    j->sizes = MSENSE_PLACE(&j->layout, uint32_t, rows.rows / 2 + 1);
}

/* Finds the sums of the rows, and their sizes, for each of the clusters or for all as one. */
static void sum_rows(const job *j, msense_matrix rows, const int32_t *clusters, size_t count) {
    memset(j->sums, 0, count * rows.width * sizeof *j->sums);
    memset(j->sizes, 0, count * sizeof *j->sizes);
    for (size_t row = 0; row < rows.rows; row++) {
        const size_t c = clusters ? (size_t)clusters[row] : 0;
        j->sizes[c]++;
        for (size_t i = 0; i < rows.width; i++)
            j->sums[c * rows.width + i] += rows.data[row * rows.width + i];
    }
}

static void add_point(job *j, const float *numbers) {
    float *row = j->clustering.row;
    for (size_t i = 0; i < j->points.width; i++)
        row[i] = numbers[i] - j->origin[i];
    const float norm = msense_prepare(j->clustering.kernels, j->metric, row, j->points.width, row);
    msense_put_point(&j->points, msense_new_point(&j->points), row, norm);
}

static void mean_of(const job *j, size_t cluster, float *out) {
    for (size_t i = 0; i < j->points.width; i++)
        out[i] = (float)(j->sums[cluster * j->points.width + i] / j->sizes[cluster]);
}

/* Makes points of the rows. On success the caller ends the job. */
static msense_status begin(job *j, msense_matrix rows, msense_metric metric,
                           const msense_context *context, msense_error *error) {
    const msense_kernels *kernels;
    MSENSE_TRY(msense_find_kernels(context->simd, &kernels, error));
    MSENSE_REQUIRE((unsigned)metric <= MSENSE_POLAR, "metric is unknown");
    MSENSE_REQUIRE(rows.rows >= 1 && rows.rows <= INT32_MAX && msense_width(rows.width) > 0,
                   "rows: there must be from 1 to 2^31, with at least one column");
    *j = (job){.pool = {.allocator = context->allocator},
               .layout = msense_layout_over(NULL, MSENSE_POINTS_ALIGNMENT),
               .metric = metric};
    place(j, rows, kernels);
    MSENSE_TRY(msense_allocate_layout(&j->layout, &j->pool, error));
    place(j, rows, kernels);
    const msense_status status = msense_check_points(kernels, rows, rows.width, j->origin, error);
    if (status != MSENSE_OK) {
        msense_pool_release(&j->pool);
        return status;
    }
    memset(j->origin, 0, rows.width * sizeof *j->origin);
    if (metric == MSENSE_EUCLIDEAN) {
        sum_rows(j, rows, NULL, 1);
        mean_of(j, 0, j->origin);
    }
    for (size_t row = 0; row < rows.rows; row++)
        add_point(j, rows.data + row * rows.width);
    return MSENSE_OK;
}

static msense_status end(job *j) {
    msense_pool_release(&j->pool);
    return MSENSE_OK;
}

msense_status msense_finch(msense_matrix rows, msense_metric metric, const msense_context *context,
                           int32_t *numbers, size_t number_count, size_t *levels,
                           msense_error *error) {
    MSENSE_REQUIRE(number_count >= rows.rows, "numbers must have room for a level");
    job j;
    MSENSE_TRY(begin(&j, rows, metric, context, error));
    const int32_t *finer = NULL;
    for (*levels = 0; *levels < number_count / rows.rows; ++*levels) {
        const size_t count = msense_link_nearest(&j.clustering, &j.points, INFINITY);
        if (count == 1 && finer)
            break;
        int32_t *level = numbers + *levels * rows.rows;
        for (size_t row = 0; row < rows.rows; row++)
            level[row] = (int32_t)j.clustering.parents[finer ? (size_t)finer[row] : row];
        sum_rows(&j, rows, level, count);
        j.points.count = 0;
        for (size_t c = 0; c < count; c++) {
            mean_of(&j, c, j.clustering.row);
            add_point(&j, j.clustering.row);
        }
        finer = level;
    }
    return end(&j);
}

msense_status msense_find_clusters(msense_matrix rows, msense_metric metric, float link,
                                   float radius, const msense_context *context, int32_t *numbers,
                                   size_t number_count, msense_error *error) {
    MSENSE_REQUIRE(link >= 0 && radius >= 0, "link and radius must be 0 or more");
    MSENSE_REQUIRE(rows.rows >= 2, "rows: clusters need at least 2");
    MSENSE_REQUIRE(number_count >= rows.rows, "numbers must have room for each row");
    job j;
    MSENSE_TRY(begin(&j, rows, metric, context, error));
    msense_cluster_points(&j.clustering, &j.points, metric, link, radius);
    memcpy(numbers, j.clustering.clusters, rows.rows * sizeof *numbers);
    return end(&j);
}

msense_status msense_herd(msense_matrix rows, const msense_context *context, int32_t *numbers,
                          size_t number_count, msense_error *error) {
    MSENSE_REQUIRE(number_count <= rows.rows, "%zu rows cannot give %zu exemplars", rows.rows,
                   number_count);
    job j;
    MSENSE_TRY(begin(&j, rows, MSENSE_COSINE, context, error));
    double *mean = memset(j.sums, 0, rows.width * sizeof *mean);
    float *lack = j.origin; /* what the next pick would ideally be */
    float *row = j.clustering.row;
    float *dots = j.clustering.squares;
    uint32_t *picked = memset(j.clustering.parents, 0, rows.rows * sizeof *picked);
    for (size_t point = 0; point < rows.rows; point++) {
        msense_get_point(&j.points, point, row);
        for (size_t i = 0; i < rows.width; i++)
            mean[i] += row[i] / (double)rows.rows;
    }
    memset(row, 0, rows.width * sizeof *row);
    for (size_t pick = 0; pick < number_count; pick++) {
        for (size_t i = 0; i < rows.width; i++)
            lack[i] += (float)mean[i] - row[i];
        msense_dot_points(j.clustering.kernels, msense_by_rows(lack, rows.width), 1, &j.points, 0,
                          rows.rows, dots, rows.rows);
        size_t best = SIZE_MAX;
        for (size_t point = 0; point < rows.rows; point++)
            if (!picked[point] && (best == SIZE_MAX || dots[point] > dots[best]))
                best = point;
        picked[best] = true;
        numbers[pick] = (int32_t)best;
        msense_get_point(&j.points, best, row);
    }
    return end(&j);
}
