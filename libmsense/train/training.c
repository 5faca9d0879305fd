#include "train/training.h"

#include "msense/features.h"

void msense_column_moments(msense_matrix rows, double *means, double *variances) {
    const size_t width = rows.width;
    memset(means, 0, width * sizeof *means);
    memset(variances, 0, width * sizeof *variances);
    for (size_t row = 0; row < rows.rows; row++)
        for (size_t i = 0; i < width; i++)
            means[i] += rows.data[row * width + i];
    for (size_t i = 0; i < width; i++)
        means[i] /= (double)rows.rows;
    for (size_t row = 0; row < rows.rows; row++)
        for (size_t i = 0; i < width; i++) {
            const double difference = rows.data[row * width + i] - means[i];
            variances[i] += difference * difference;
        }
    for (size_t i = 0; i < width; i++)
        variances[i] /= (double)rows.rows;
}

/* Appends the stage and, given `out`, which may be the rows themselves, runs it on them. */
static msense_status fit_scale(msense_builder *builder, msense_matrix rows, msense_scaling scaling,
                               msense_training *training, float *out, msense_error *error) {
    const size_t width = rows.width;
    double *means = MSENSE_TAKE(&training->pool, double, width);
    double *variances = MSENSE_TAKE(&training->pool, double, width);
    float *offsets = MSENSE_TAKE(&training->pool, float, width);
    float *gains = MSENSE_TAKE(&training->pool, float, width);
    if (!gains)
        return msense_out_of_memory(error);
    msense_column_moments(rows, means, variances);
    for (size_t i = 0; i < width; i++) {
        /* A spread below a float's precision is rounding, and must not grow into a feature. */
        const double deviation = sqrt(variances[i]);
        const bool varies = deviation > fabs(means[i]) * 0x1p-23 && deviation > 1e-37;
        offsets[i] = (float)means[i];
        gains[i] = varies && scaling == MSENSE_STANDARDIZED ? (float)(1 / deviation) : 1;
    }
    if (out)
        training->kernels->scale(rows, offsets, gains, out);
    return msense_add_scale(builder, (msense_matrix){offsets, 1, width},
                            (msense_matrix){gains, 1, width}, error);
}

static msense_status check_rows(size_t width, msense_matrix rows, const msense_kernels *kernels,
                                msense_error *error) {
    MSENSE_REQUIRE(rows.rows >= 1 && rows.rows <= INT32_MAX, "rows: there must be from 1 to 2^31");
    MSENSE_REQUIRE(msense_width(width), "rows must have from 1 to %zu columns",
                   (size_t)MSENSE_MAX_WIDTH);
    if (rows.width == width && kernels->all_finite(rows.data, rows.rows * rows.width))
        return MSENSE_OK;
    return msense_require_matrix("rows", rows, rows.rows, width, error);
}

msense_status msense_train_scale(msense_builder *builder, msense_matrix rows,
                                 const msense_context *context, msense_error *error) {
    msense_training training = {.pool = {.allocator = context->allocator}};
    MSENSE_TRY(msense_find_kernels(context->simd, &training.kernels, error));
    MSENSE_TRY(check_rows(rows.width, rows, training.kernels, error));
    const msense_status status =
        fit_scale(builder, rows, MSENSE_STANDARDIZED, &training, NULL, error);
    msense_pool_release(&training.pool);
    return status;
}

static size_t first_row(const msense_examples *examples, size_t index) {
    return !examples->ends ? index : index > 0 ? examples->ends[index - 1] : 0;
}

static msense_status check_examples(const msense_examples *examples, msense_error *error) {
    MSENSE_REQUIRE(examples->classes >= 2 && examples->classes <= MSENSE_MAX_CLASSES,
                   "there must be from 2 to %zu classes, not %zu", (size_t)MSENSE_MAX_CLASSES,
                   examples->classes);
    MSENSE_REQUIRE(first_row(examples, examples->count) == examples->rows.rows,
                   "labels: %zu examples do not cover the %zu rows", examples->count,
                   examples->rows.rows);
    for (size_t i = 0; i < examples->count; i++) {
        MSENSE_REQUIRE((size_t)examples->labels[i] < examples->classes,
                       "labels: example %zu is in none of the %zu classes", i, examples->classes);
        MSENSE_REQUIRE(first_row(examples, i + 1) > first_row(examples, i), "example %zu is empty",
                       i);
    }
    for (size_t c = 0; examples->class_weights && c < examples->classes; c++)
        MSENSE_REQUIRE(examples->class_weights[c] > 0 && isfinite(examples->class_weights[c]),
                       "class_weights: the weight of class %zu must be positive", c);
    return MSENSE_OK;
}

static msense_status sort_by_class(const msense_examples *examples, msense_training *training,
                                   float *rows, msense_error *error) {
    const size_t width = examples->rows.width;
    uint32_t *labels = MSENSE_TAKE(&training->pool, uint32_t, examples->rows.rows);
    size_t *starts = MSENSE_TAKE(&training->pool, size_t, examples->classes + 2);
    size_t *counts = MSENSE_TAKE(&training->pool, size_t, examples->classes);
    float *weights = MSENSE_TAKE(&training->pool, float, examples->classes);
    if (!weights)
        return msense_out_of_memory(error);

    /* next[c] starts where class c does, and ends up as starts[c + 1]. */
    size_t *next = starts + 1;
    for (size_t i = 0; i < examples->count; i++) {
        next[examples->labels[i] + 1] += first_row(examples, i + 1) - first_row(examples, i);
        counts[examples->labels[i]]++;
    }
    for (size_t c = 0; c < examples->classes; c++) {
        next[c + 1] += next[c];
        weights[c] = examples->class_weights ? examples->class_weights[c] : 1;
    }
    for (size_t i = 0; i < examples->count; i++) {
        const uint32_t label = (uint32_t)examples->labels[i];
        for (size_t row = first_row(examples, i); row < first_row(examples, i + 1); row++) {
            msense_copy(rows + next[label] * width, examples->rows.data + row * width, width);
            labels[next[label]++] = label;
        }
    }
    training->rows = (msense_matrix){rows, examples->rows.rows, width};
    training->labels = labels;
    training->classes = examples->classes;
    training->starts = starts;
    training->examples = counts;
    training->weights = weights;
    return MSENSE_OK;
}

static msense_status take_targets(const msense_examples *examples, msense_training *training,
                                  msense_error *error) {
    if (examples->targets.data)
        MSENSE_TRY(msense_require_matrix("targets", examples->targets, examples->rows.rows,
                                         examples->targets.width, error));
    size_t *starts = MSENSE_TAKE(&training->pool, size_t, 2);
    if (!starts)
        return msense_out_of_memory(error);
    starts[1] = examples->rows.rows;
    training->rows = examples->rows;
    training->targets = examples->targets;
    training->classes = 1;
    training->starts = starts;
    training->examples = starts + 1;
    return MSENSE_OK;
}

static msense_status take_rows(msense_builder *builder, const msense_examples *examples,
                               msense_scaling scaling, msense_training *training,
                               msense_error *error) {
    MSENSE_TRY(take_targets(examples, training, error));
    if (scaling == MSENSE_UNSCALED)
        return MSENSE_OK;
    float *scaled =
        MSENSE_TAKE(&training->pool, float, (uint64_t)examples->rows.rows * examples->rows.width);
    if (!scaled)
        return msense_out_of_memory(error);
    training->rows.data = scaled;
    return fit_scale(builder, examples->rows, scaling, training, scaled, error);
}

msense_status msense_begin_training(msense_builder *builder, const msense_examples *examples,
                                    msense_accepted accepted, msense_scaling scaling,
                                    const msense_context *context, msense_training *training,
                                    msense_error *error) {
    *training = (msense_training){.pool = {.allocator = context->allocator}, .context = context};
    MSENSE_REQUIRE(accepted == MSENSE_ROWS_OR_CLIPS || !examples->ends,
                   "ends: this classifier takes one row per example");
    MSENSE_TRY(msense_find_kernels(context->simd, &training->kernels, error));
    const size_t width = builder ? msense_builder_width(builder) : examples->rows.width;
    MSENSE_TRY(check_rows(width, examples->rows, training->kernels, error));
    if (accepted == MSENSE_ROWS_ALONE)
        return take_rows(builder, examples, scaling, training, error);
    if (examples->targets.data || !examples->labels) {
        MSENSE_REQUIRE(accepted == MSENSE_ROWS_OR_TARGETS,
                       "examples: this classifier takes labels");
        return take_targets(examples, training, error);
    }
    MSENSE_TRY(check_examples(examples, error));
    float *rows =
        MSENSE_TAKE(&training->pool, float, (uint64_t)examples->rows.rows * examples->rows.width);
    MSENSE_TRY(sort_by_class(examples, training, rows, error));
    for (size_t c = 0; accepted != MSENSE_ROWS_OR_TARGETS && c < training->classes; c++)
        MSENSE_REQUIRE(training->examples[c] > 0, "class %zu has no example", c);
    if (scaling == MSENSE_UNSCALED)
        return MSENSE_OK;
    return fit_scale(builder, training->rows, scaling, training, rows, error);
}
