/* Choosing features by t-tests and by their correlation with each other. */
#include "train/sort.h"
#include "train/student.h"
#include "train/training.h"

msense_selection_config msense_selection_defaults(void) {
    return (msense_selection_config){.significance = 0.05F, .max_correlation = 0.9F};
}

typedef struct sample {
    double count;
    double mean;
    double variance; /* divided by the count */
} sample;

/* The two-sided p-value of Welch's test. `t` gets the size of its statistic. */
static double welch_test(sample a, sample b, double *t) {
    *t = 0;
    if (a.count < 2 || b.count < 2)
        return 1;
    /* The floor keeps a feature that is constant within each side finite, and so the best. */
    const double a_error = a.variance / (a.count - 1) + 1e-20;
    const double b_error = b.variance / (b.count - 1) + 1e-20;
    const double both = a_error + b_error;
    *t = fabs(a.mean - b.mean) / sqrt(both);
    return msense_student_tails(
        *t, both * both / (a_error * a_error / (a.count - 1) + b_error * b_error / (b.count - 1)));
}

/* Each column's highest t and least corrected p, over the tests of each class against the rest. */
static msense_status test_columns(msense_training *training, float *best_t, double *least_p,
                                  msense_error *error) {
    const size_t width = training->rows.width;
    double *moments = MSENSE_TAKE(&training->pool, double, 4 * (uint64_t)width);
    if (!moments)
        return msense_out_of_memory(error);
    msense_column_moments(training->rows, moments, moments + width);
    const size_t tests = training->classes == 2 ? 1 : training->classes;
    for (size_t c = 0; c < tests; c++) {
        msense_column_moments(msense_class_rows(training, c), moments + 2 * width,
                              moments + 3 * width);
        for (size_t i = 0; i < width; i++) {
            const sample all = {(double)training->rows.rows, moments[i], moments[width + i]};
            const sample own = {(double)training->examples[c], moments[2 * width + i],
                                moments[3 * width + i]};
            sample rest = {all.count - own.count, 0, 0};
            const double shift = own.mean - all.mean;
            rest.mean = all.mean - shift * own.count / rest.count;
            rest.variance = fabs(all.count * all.variance - own.count * own.variance -
                                 shift * shift * own.count * all.count / rest.count) /
                            rest.count;
            double t;
            const double p = welch_test(own, rest, &t) * (double)tests;
            least_p[i] = c == 0 || p < least_p[i] ? p : least_p[i];
            best_t[i] = t > best_t[i] ? (float)t : best_t[i];
        }
    }
    return MSENSE_OK;
}

/* The rows are standardised, so a correlation is a mean product. `kept` holds columns as rows. */
static bool is_redundant(const msense_training *training, const float *column, msense_matrix kept,
                         float limit, float *products) {
    training->kernels->multiply(&(msense_product){.rows = kept.rows,
                                                  .depth = kept.width,
                                                  .columns = 1,
                                                  .left = msense_by_rows(kept.data, kept.width),
                                                  .right = msense_row_major(column, 1),
                                                  .out = products,
                                                  .out_stride = 1});
    for (size_t i = 0; i < kept.rows; i++)
        if (fabs(products[i]) > (double)limit * (double)kept.width)
            return true;
    return false;
}

static msense_status choose(msense_training *training, const msense_selection_config *config,
                            float *out, msense_error *error) {
    const msense_matrix rows = training->rows;
    float *best_t = MSENSE_TAKE(&training->pool, float, rows.width);
    double *least_p = MSENSE_TAKE(&training->pool, double, rows.width);
    msense_keyed *keyed = MSENSE_TAKE(&training->pool, msense_keyed, 2 * (uint64_t)rows.width);
    float *columns = MSENSE_TAKE(&training->pool, float, msense_padded(rows.width, rows.rows));
    MSENSE_TRY(test_columns(training, best_t, least_p, error));
    for (uint32_t i = 0; i < rows.width; i++)
        keyed[i] = (msense_keyed){msense_key_of(-best_t[i]), i};
    const msense_keyed *ranked =
        msense_sort_keyed(keyed, keyed + rows.width, rows.width, 0, UINT32_MAX);

    memset(out, 0, rows.width * sizeof *out);
    msense_matrix kept = {columns, 0, rows.rows};
    for (size_t i = 0;
         i < rows.width && (config->max_features == 0 || kept.rows < config->max_features); i++) {
        MSENSE_TRY(msense_report(training->context, i, rows.width, error));
        const size_t feature = ranked[i].row;
        if (i > 0 && config->significance < 1 && least_p[feature] > config->significance)
            continue;
        float *column = columns + kept.rows * rows.rows;
        for (size_t row = 0; row < rows.rows; row++)
            column[row] = rows.data[row * rows.width + feature];
        if (config->max_correlation < 1 &&
            is_redundant(training, column, kept, config->max_correlation, best_t))
            continue;
        out[feature] = 1;
        kept.rows++;
    }
    return MSENSE_OK;
}

msense_status msense_select_features(const msense_examples *examples,
                                     const msense_selection_config *config,
                                     const msense_context *context, float *out, size_t out_size,
                                     msense_error *error) {
    MSENSE_REQUIRE(config->significance > 0 && config->significance <= 1,
                   "significance must be in (0, 1]");
    MSENSE_REQUIRE(config->max_correlation > 0 && config->max_correlation <= 1,
                   "max_correlation must be in (0, 1]");
    MSENSE_REQUIRE(out_size >= examples->rows.width, "out must have a float for each column");
    msense_builder *unused;
    MSENSE_TRY(msense_builder_new(context->allocator, examples->rows.width, 0, &unused, error));
    msense_training training;
    msense_status status = msense_begin_training(unused, examples, MSENSE_ROWS, MSENSE_STANDARDIZED,
                                                 context, &training, error);
    if (status == MSENSE_OK)
        status = choose(&training, config, out, error);
    msense_pool_release(&training.pool);
    msense_builder_release(unused);
    return status;
}
