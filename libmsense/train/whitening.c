/* Whitening by the covariance within the classes: rows x the inverse of its Cholesky factor. */
#include "msense/open_set.h"
#include "train/training.h"

msense_whitening_config msense_whitening_defaults(void) {
    return (msense_whitening_config){.shrinkage = 1};
}

/* Writes the rows less the mean of their class. */
static void centre_classes(const msense_training *training, double *moments, float *out) {
    const size_t width = training->rows.width;
    for (size_t c = 0; c < training->classes; c++) {
        const msense_matrix rows = msense_class_rows(training, c);
        msense_column_moments(rows, moments, moments + width);
        for (const float *row = rows.data; row < rows.data + rows.rows * width; row += width)
            for (size_t column = 0; column < width; column++)
                *out++ = row[column] - (float)moments[column];
    }
}

/* The covariance of centred rows, shrunk and scaled so that its diagonal averages 1. */
static void shrunk_covariance(const msense_kernels *kernels, msense_matrix rows, float shrinkage,
                              float *out) {
    enum { RUN = 128 }; /* rows, which stay in cache */
    const size_t width = rows.width;
    for (size_t first = 0; first < rows.rows; first += RUN)
        kernels->multiply(
            &(msense_product){.rows = width,
                              .depth = msense_min(RUN, rows.rows - first),
                              .columns = width,
                              .left = msense_transposed(rows.data + first * width, width),
                              .right = msense_row_major(rows.data + first * width, width),
                              .accumulate = true,
                              .out = out,
                              .out_stride = width});
    double trace = 0;
    for (size_t i = 0; i < width; i++)
        trace += out[i * width + i];
    const float gain = trace > 1e-20 ? (float)((double)width / trace) / (1 + shrinkage) : 0;
    for (size_t i = 0; i < width * width; i++)
        out[i] *= gain;
    for (size_t i = 0; i < width; i++)
        out[i * width + i] += shrinkage / (1 + shrinkage);
}

/* Takes factors[k] x row k off `out`, for the first `count` rows. The factors are overwritten. */
static void eliminate(const msense_kernels *kernels, float *factors, const float *rows,
                      size_t count, size_t columns, size_t stride, float *out) {
    for (size_t k = 0; k < count; k++)
        factors[k] = -factors[k];
    kernels->multiply(&(msense_product){.rows = 1,
                                        .depth = count,
                                        .columns = columns,
                                        .left = msense_by_rows(factors, count),
                                        .right = msense_row_major(rows, stride),
                                        .accumulate = true,
                                        .out = out});
}

/* Overwrites the upper triangle of a covariance C with U, where C = U'U. */
static bool factorize(const msense_kernels *kernels, float *matrix, size_t width, float *factors) {
    for (size_t i = 0; i < width; i++) {
        float *row = matrix + i * width + i;
        for (size_t k = 0; k < i; k++)
            factors[k] = matrix[k * width + i];
        eliminate(kernels, factors, matrix + i, i, width - i, width, row);
        if (!(row[0] > 0))
            return false;
        const float gain = 1 / __builtin_sqrtf(row[0]);
        for (size_t column = 0; column < width - i; column++)
            row[column] *= gain;
    }
    return true;
}

/* Overwrites B with the W for which U W = B. That spoils U. */
static void solve(const msense_kernels *kernels, float *upper, size_t width, float *weights,
                  size_t columns) {
    for (size_t i = width; i-- > 0;) {
        float *diagonal = upper + i * width + i;
        float *row = weights + i * columns;
        eliminate(kernels, diagonal + 1, row + columns, width - i - 1, columns, columns, row);
        for (size_t column = 0; column < columns; column++)
            row[column] /= *diagonal;
    }
}

/* The identity, or else each whitened direction added with a random sign to one of fewer columns.
 * Those columns are orthogonal, which a dense random matrix's are only roughly. */
static void project(size_t width, size_t columns, uint64_t seed, uint32_t *order, float *out) {
    msense_random random = {seed};
    for (uint32_t i = 0; i < width; i++)
        order[i] = i;
    if (columns < width)
        msense_shuffle(&random, order, width);
    for (size_t i = 0; i < width; i++)
        out[order[i] * columns + i % columns] =
            columns < width && msense_random_below(&random, 2) ? -1 : 1;
}

static msense_status whiten(msense_builder *builder, msense_training *training,
                            const msense_whitening_config *config, msense_error *error) {
    const size_t width = training->rows.width;
    const size_t columns = config->dimensions > 0 ? msense_min(config->dimensions, width) : width;
    msense_pool *pool = &training->pool;
    float *centred = MSENSE_TAKE(pool, float, msense_padded(training->rows.rows, width));
    float *covariance = MSENSE_TAKE(pool, float, msense_padded(width, width));
    float *weights = MSENSE_TAKE(pool, float, msense_padded(width, columns));
    double *moments = MSENSE_TAKE(pool, double, 2 * width);
    float *factors = MSENSE_TAKE(pool, float, width);
    uint32_t *order = MSENSE_TAKE(pool, uint32_t, width);
    const float *no_bias = MSENSE_TAKE(pool, float, columns);
    if (pool->failed)
        return msense_out_of_memory(error);

    centre_classes(training, moments, centred);
    shrunk_covariance(training->kernels, (msense_matrix){centred, training->rows.rows, width},
                      config->shrinkage, covariance);
    MSENSE_REQUIRE(factorize(training->kernels, covariance, width, factors),
                   "shrinkage is too small for features that depend on each other this much");
    project(width, columns, config->seed, order, weights);
    solve(training->kernels, covariance, width, weights, columns);
    return msense_add_dense(builder, (msense_matrix){weights, width, columns},
                            (msense_matrix){no_bias, 1, columns}, MSENSE_IDENTITY, error);
}

msense_status msense_train_whitening(msense_builder *builder, const msense_examples *examples,
                                     const msense_whitening_config *config,
                                     const msense_context *context, msense_error *error) {
    MSENSE_REQUIRE(config->shrinkage > 0 && config->shrinkage <= 1e6F,
                   "shrinkage must be above 0, and at most a million");
    MSENSE_REQUIRE(examples->rows.width <= MSENSE_MAX_WHITENED,
                   "whitening takes at most %zu columns, not %zu", (size_t)MSENSE_MAX_WHITENED,
                   examples->rows.width);
    msense_training training;
    msense_status status = msense_begin_training(builder, examples, MSENSE_LABELLED_ROWS,
                                                 MSENSE_STANDARDIZED, context, &training, error);
    if (status == MSENSE_OK)
        status = whiten(builder, &training, config, error);
    msense_pool_release(&training.pool);
    return status;
}
