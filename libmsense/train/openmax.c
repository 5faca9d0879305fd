/* Fitting OpenMax to the activations that a classifier gives on its training rows. */
#include "classifiers/open_set.h"
#include "msense/stream.h"
#include "train/training.h"

/* Copies the rows of a class that the classifier gets right, or all of them if that is none. */
static msense_matrix right_rows(const msense_training *training, size_t label, float *copy) {
    const msense_matrix rows = msense_class_rows(training, label);
    size_t count = 0;
    for (const float *row = rows.data; row < rows.data + rows.rows * rows.width; row += rows.width)
        if (msense_best_class(row, rows.width) == label)
            msense_copy(copy + count++ * rows.width, row, rows.width);
    return count > 0 ? (msense_matrix){copy, count, rows.width} : rows;
}

static msense_weibull fit_furthest(const msense_kernels *kernels, msense_matrix rows,
                                   const double *mean, size_t tail, float *distances) {
    for (size_t row = 0; row < rows.rows; row++) {
        double square = 0;
        for (size_t i = 0; i < rows.width; i++) {
            const double difference = rows.data[row * rows.width + i] - mean[i];
            square += difference * difference;
        }
        distances[row] = -(float)sqrt(square); /* so that the least are the furthest */
    }
    tail = msense_min(tail, rows.rows);
    msense_keep_least(kernels, distances, rows.rows, tail);
    for (size_t i = 0; i < tail; i++)
        distances[i] = -distances[i];
    return kernels->fit_weibull(distances, tail);
}

static msense_status fit(msense_builder *builder, msense_training *training, size_t tail,
                         size_t ranks, msense_error *error) {
    const size_t classes = training->classes;
    msense_pool *pool = &training->pool;
    float *means = MSENSE_TAKE(pool, float, (uint64_t)classes * classes);
    float *shapes = MSENSE_TAKE(pool, float, classes);
    float *scales = MSENSE_TAKE(pool, float, classes);
    double *moments = MSENSE_TAKE(pool, double, 2 * classes);
    float *copy = MSENSE_TAKE(pool, float, (uint64_t)training->rows.rows * classes);
    float *distances = MSENSE_TAKE(pool, float, training->rows.rows);
    if (pool->failed)
        return msense_out_of_memory(error);

    for (size_t c = 0; c < classes; c++) {
        const msense_matrix rows = right_rows(training, c, copy);
        msense_column_moments(rows, moments, moments + classes);
        for (size_t i = 0; i < classes; i++)
            means[c * classes + i] = (float)moments[i];
        const msense_weibull weibull =
            fit_furthest(training->kernels, rows, moments, tail, distances);
        shapes[c] = weibull.shape;
        scales[c] = weibull.scale;
    }
    return msense_add_openmax(builder, means, shapes, scales, msense_min(ranks, classes), error);
}

msense_status msense_train_openmax(msense_builder *builder, const msense_examples *examples,
                                   size_t tail, size_t ranks, const msense_context *context,
                                   msense_error *error) {
    MSENSE_REQUIRE(tail > 0 && ranks > 0, "tail and ranks must be 1 or more");
    MSENSE_REQUIRE(examples->rows.width == examples->classes,
                   "%zu classes need as many activations, not %zu", examples->classes,
                   examples->rows.width);
    msense_training training;
    msense_status status = msense_begin_training(builder, examples, MSENSE_LABELLED_ROWS,
                                                 MSENSE_UNSCALED, context, &training, error);
    if (status == MSENSE_OK)
        status = fit(builder, &training, tail, ranks, error);
    msense_pool_release(&training.pool);
    return status;
}
