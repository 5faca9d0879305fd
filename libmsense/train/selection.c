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

/* Rows of `width` numbers: a mean and a variance for each class, and then for all of them. */
typedef struct moments {
    size_t width;
    double *of_classes;
    double *means;
    double *variances;
} moments;

static sample sample_of(const msense_training *training, const moments *m, size_t c,
                        size_t column) {
    const double *own = m->of_classes + 2 * c * m->width + column;
    return (sample){(double)training->examples[c], own[0], own[m->width]};
}

static void find_moments(const msense_training *training, const moments *m) {
    const double count = (double)training->rows.rows;
    for (size_t c = 0; c < training->classes; c++)
        msense_column_moments(msense_class_rows(training, c), m->of_classes + 2 * c * m->width,
                              m->of_classes + (2 * c + 1) * m->width);
    for (size_t i = 0; i < m->width; i++) {
        for (size_t c = 0; c < training->classes; c++) {
            const sample own = sample_of(training, m, c, i);
            m->means[i] += own.mean * own.count;
        }
        m->means[i] /= count;
        for (size_t c = 0; c < training->classes; c++) {
            const sample own = sample_of(training, m, c, i);
            const double shift = own.mean - m->means[i];
            m->variances[i] += (own.variance + shift * shift) * own.count / count;
        }
    }
}

/* What standardises a column. A spread below a float's precision is only rounding. */
static double gain_of(const moments *m, size_t column) {
    const double deviation = sqrt(m->variances[column]);
    return deviation > fabs(m->means[column]) * 0x1p-23 ? 1 / deviation : 0;
}

/* The least corrected p over the tests of each class against the rest, and the highest t. */
static double test_column(const msense_training *training, const moments *m, size_t column,
                          float *best_t) {
    const size_t tests = training->classes == 2 ? 1 : training->classes;
    const double count = (double)training->rows.rows;
    const double gain = gain_of(m, column);
    double least_p = INFINITY;
    *best_t = 0;
    for (size_t c = 0; c < tests; c++) {
        sample own = sample_of(training, m, c, column);
        own.mean = (own.mean - m->means[column]) * gain;
        own.variance *= gain * gain;
        sample rest = {count - own.count, 0, 0};
        rest.mean = -own.mean * own.count / rest.count;
        rest.variance = fabs(count * m->variances[column] * gain * gain - own.count * own.variance -
                             own.mean * own.mean * own.count * count / rest.count) /
                        rest.count;
        double t;
        const double p = welch_test(own, rest, &t) * (double)tests;
        least_p = p < least_p ? p : least_p;
        *best_t = t > *best_t ? (float)t : *best_t;
    }
    return least_p;
}

/* The columns are standardised, so a correlation is a mean product. */
static bool is_redundant(const msense_training *training, const float *column, const float *panels,
                         size_t kept, float limit, float *products) {
    const size_t rows = training->rows.rows;
    training->kernels->multiply(
        &(msense_product){.rows = 1,
                          .depth = rows,
                          .columns = kept,
                          .left = msense_by_rows(column, rows),
                          .right = {panels, MSENSE_PANEL * rows, MSENSE_PANEL, MSENSE_PANEL},
                          .out = products});
    for (size_t i = 0; i < kept; i++)
        if (fabs(products[i]) > (double)limit * (double)rows)
            return true;
    return false;
}

static void add_to_panels(const float *column, size_t rows, size_t place, float *panels) {
    float *panel = panels + (place - place % MSENSE_PANEL) * rows;
    if (place % MSENSE_PANEL == 0)
        memset(panel, 0, MSENSE_PANEL * rows * sizeof *panel);
    for (size_t row = 0; row < rows; row++)
        panel[row * MSENSE_PANEL + place % MSENSE_PANEL] = column[row];
}

static msense_status choose(msense_training *training, const msense_selection_config *config,
                            float *out, msense_error *error) {
    const msense_matrix rows = training->rows;
    msense_pool *pool = &training->pool;
    const moments m = {
        rows.width, MSENSE_TAKE(pool, double, 2 * (uint64_t)training->classes * rows.width),
        MSENSE_TAKE(pool, double, rows.width), MSENSE_TAKE(pool, double, rows.width)};
    double *least_p = MSENSE_TAKE(pool, double, rows.width);
    msense_keyed *keyed = MSENSE_TAKE(pool, msense_keyed, 2 * (uint64_t)rows.width);
    float *column = MSENSE_TAKE(pool, float, rows.rows);
    float *products = MSENSE_TAKE(pool, float, rows.width);
    float *panels = msense_pool_take_unzeroed(
        pool, msense_round_up(rows.width, MSENSE_PANEL) * rows.rows, sizeof(float));
    if (pool->failed)
        return msense_out_of_memory(error);
    find_moments(training, &m);
    for (uint32_t i = 0; i < rows.width; i++) {
        float t;
        least_p[i] = test_column(training, &m, i, &t);
        keyed[i] = (msense_keyed){msense_key_of(-t), i};
    }
    const msense_keyed *ranked =
        msense_sort_keyed(keyed, keyed + rows.width, rows.width, 0, UINT32_MAX);

    memset(out, 0, rows.width * sizeof *out);
    for (size_t i = 0, kept = 0;
         i < rows.width && (config->max_features == 0 || kept < config->max_features); i++) {
        MSENSE_TRY(msense_report(training->context, i, rows.width, error));
        const size_t feature = ranked[i].row;
        if (i > 0 && config->significance < 1 && least_p[feature] > config->significance)
            continue;
        const double gain = gain_of(&m, feature);
        for (size_t row = 0; row < rows.rows; row++)
            column[row] =
                (float)((rows.data[row * rows.width + feature] - m.means[feature]) * gain);
        if (config->max_correlation < 1 &&
            is_redundant(training, column, panels, kept, config->max_correlation, products))
            continue;
        add_to_panels(column, rows.rows, kept++, panels);
        out[feature] = 1;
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
    msense_training training;
    msense_status status = msense_begin_training(NULL, examples, MSENSE_LABELLED_ROWS,
                                                 MSENSE_UNSCALED, context, &training, error);
    if (status == MSENSE_OK)
        status = choose(&training, config, out, error);
    msense_pool_release(&training.pool);
    return status;
}
