/* A multi-class support vector machine: solving every pair, and making stages of the results. */
#include "train/platt.h"
#include "train/working_set.h"

enum { CALIBRATION_FOLDS = 5 };

/* The searches of the solver hold row numbers in floats. */
enum { MAX_PAIR_ROWS = 1 << 24 };

typedef struct svm_thread {
    msense_smo smo;
    msense_working_set *set; /* for pairs of more than `matrix_rows` rows */
    uint8_t *folds;
    float *margins;
    msense_status status;
    msense_error error;
} svm_thread;

typedef struct svm_job {
    msense_svm_problem problem;
    const msense_svm_config *config;
    msense_side *sides; /* per class */
    size_t matrix_rows; /* the most whose kernel matrix is held whole */
    svm_thread *threads;
    float *coefficients; /* per row, against each other class */
    float *bias;         /* per pair */
} svm_job;

msense_svm_config msense_svm_defaults(void) {
    return (msense_svm_config){.similarity = {.kernel = MSENSE_SVM_RBF, .degree = 3},
                               .cost = 10,
                               .tolerance = 1e-3F,
                               .cache_bytes = (size_t)128 << 20,
                               .standardize = true};
}

/* Deals each class evenly over the folds, in a random order. */
static void deal_folds(const msense_smo *smo, msense_random random, uint8_t *folds) {
    for (size_t side = 0; side < 2; folds += smo->sides[side++].rows.rows)
        for (size_t i = 0; i < smo->sides[side].rows.rows; i++) {
            const size_t other = msense_random_below(&random, i + 1);
            folds[i] = folds[other];
            folds[other] = (uint8_t)(i % CALIBRATION_FOLDS);
        }
}

static msense_status solve(const svm_job *job, svm_thread *thread, const uint8_t *folds,
                           size_t fold) {
    msense_smo_start(&thread->smo, folds, fold);
    return thread->smo.rows > job->matrix_rows
               ? msense_solve_by_sets(thread->set, &thread->smo, &thread->error)
               : msense_smo_improve(&thread->smo, job->problem.tolerance, &thread->error);
}

static msense_status calibrate(const svm_job *job, svm_thread *thread, const size_t classes[2],
                               msense_line *line) {
    const msense_smo *smo = &thread->smo;
    deal_folds(smo, msense_random_for(job->config->seed, smo->pair), thread->folds);
    /* Held out, a class's only row would always be wrong, and turn the machine round. */
    const bool holds_out = smo->sides[0].rows.rows > 1 && smo->sides[1].rows.rows > 1;
    for (size_t fold = 0; fold < CALIBRATION_FOLDS; fold++) {
        MSENSE_TRY(solve(job, thread, holds_out ? thread->folds : NULL, fold));
        const float bias = (float)msense_smo_bias(smo);
        for (size_t row = 0; row < smo->rows; row++)
            if (thread->folds[row] == fold)
                thread->margins[row] = msense_smo_output(smo, row) + bias;
    }
    const msense_training *training = job->problem.training;
    *line = msense_fit_platt(
        thread->margins, (size_t[]){training->examples[classes[0]], training->examples[classes[1]]},
        (float[]){training->weights[classes[0]], training->weights[classes[1]]});
    return MSENSE_OK;
}

static msense_status solve_pair(const svm_job *job, svm_thread *thread, size_t pair) {
    const msense_training *training = job->problem.training;
    const size_t others = training->classes - 1;
    size_t first = 0;
    size_t second = pair + 1;
    while (second > others)
        second -= others - ++first;
    const size_t classes[] = {first, second};
    msense_smo *smo = &thread->smo;
    msense_smo_select(smo, (msense_side[]){job->sides[first], job->sides[second]}, pair);

    /* Calibration scales and shifts the margin, so it folds into the coefficients and the bias. */
    msense_line line = {1, 0};
    if (job->config->probability)
        MSENSE_TRY(calibrate(job, thread, classes, &line));
    MSENSE_TRY(solve(job, thread, NULL, 0));
    const double *weight = smo->weights;
    for (size_t side = 0; side < 2; side++) {
        float *column = job->coefficients + training->starts[classes[side]] * others +
                        (side == 0 ? second - 1 : first);
        for (size_t i = 0; i < smo->sides[side].rows.rows; i++)
            column[i * others] = (float)(*weight++ * line.slope);
    }
    job->bias[pair] = (float)(msense_smo_bias(smo) * line.slope + line.intercept);
    return MSENSE_OK;
}

static void pair_task(void *user, size_t pair, size_t thread_number) {
    const svm_job *job = user;
    svm_thread *thread = &job->threads[thread_number];
    if (thread->status == MSENSE_OK)
        thread->status = solve_pair(job, thread, pair);
}

/* 1 / (width x the variance of all elements), as scikit-learn's "scale". */
static float default_gamma(msense_matrix rows) {
    double mean;
    double variance;
    msense_column_moments((msense_matrix){rows.data, rows.rows * rows.width, 1}, &mean, &variance);
    return variance > 1e-30 ? (float)(1 / (variance * (double)rows.width)) : 1;
}

static msense_status pose(msense_training *training, msense_matrix given, svm_job *job,
                          msense_error *error) {
    const msense_svm_config *config = job->config;
    msense_svm_problem *problem = &job->problem;
    const size_t width = training->rows.width;
    job->sides = MSENSE_TAKE(&training->pool, msense_side, training->classes);
    float *norms = MSENSE_TAKE(&training->pool, float, training->rows.rows);
    float *diagonal = MSENSE_TAKE(&training->pool, float, training->rows.rows);
    for (size_t c = 0; c < training->classes; c++) {
        const msense_matrix rows = msense_class_rows(training, c);
        float *panels = MSENSE_TAKE(&training->pool, float, msense_padded(width, rows.rows));
        if (!panels)
            return msense_out_of_memory(error);
        const size_t start = training->starts[c];
        msense_fill_vector_bank(rows, panels, norms + start);
        job->sides[c] = (msense_side){rows,
                                      {rows.rows, panels, norms + start},
                                      diagonal + start,
                                      (double)config->cost * training->weights[c]};
    }
    *problem = (msense_svm_problem){training, config->similarity, config->tolerance,
                                    (size_t)msense_pair_count(training->classes)};
    if (config->similarity.gamma == 0)
        problem->similarity.gamma = default_gamma(config->standardize ? training->rows : given);
    for (size_t row = 0; row < training->rows.rows; row++) {
        diagonal[row] = norms[row];
        training->kernels->similarity(&problem->similarity, training->rows.data + row * width,
                                      width, &norms[row], &diagonal[row], 1);
        if (!(norms[row] < 1e30F && fabs(diagonal[row]) < 1e30))
            return MSENSE_FAIL(error, MSENSE_BAD_INPUT, "the rows are too large; standardize them");
    }
    return MSENSE_OK;
}

static msense_status solve_pairs(msense_training *training, svm_job *job, msense_error *error) {
    size_t largest[2] = {0, 0};
    for (size_t c = 0; c < training->classes; c++) {
        largest[1] = msense_max(largest[1], msense_min(largest[0], training->examples[c]));
        largest[0] = msense_max(largest[0], training->examples[c]);
    }
    const size_t rows = largest[0] + largest[1];
    MSENSE_REQUIRE(rows <= MAX_PAIR_ROWS, "an SVM takes at most 2^24 rows in two classes");

    msense_pool *pool = &training->pool;
    const size_t fitting = (size_t)sqrt((double)job->config->cache_bytes / sizeof(float));
    job->matrix_rows = msense_max(fitting / MSENSE_PANEL, 1) * MSENSE_PANEL;
    const uint64_t held = msense_round_up(msense_min(rows, job->matrix_rows), MSENSE_PANEL);
    const size_t threads = job->problem.pairs > 1 ? msense_thread_count(training->context) : 1;
    job->threads = MSENSE_TAKE(pool, svm_thread, threads);
    for (size_t i = 0; job->threads && i < threads; i++) {
        float *matrix = msense_pool_take_unzeroed(pool, held * held, sizeof(float));
        job->threads[i].smo = msense_smo_new(pool, &job->problem, rows, matrix);
        if (rows > job->matrix_rows)
            job->threads[i].set =
                msense_working_set_new(pool, &job->threads[i].smo, rows, job->matrix_rows);
        job->threads[i].folds = MSENSE_TAKE(pool, uint8_t, rows);
        job->threads[i].margins = MSENSE_TAKE(pool, float, rows);
    }
    job->coefficients =
        MSENSE_TAKE(pool, float, (uint64_t)training->rows.rows * (training->classes - 1));
    job->bias = MSENSE_TAKE(pool, float, job->problem.pairs);
    if (pool->failed)
        return msense_out_of_memory(error);

    msense_parallel(training->context, job->problem.pairs, pair_task, job);
    for (size_t i = 0; i < threads; i++)
        if (job->threads[i].status != MSENSE_OK)
            return MSENSE_FAIL(error, job->threads[i].status, "%s", job->threads[i].error.message);
    return MSENSE_OK;
}

/* A linear machine's vectors add up to one weight for each feature. */
static msense_status add_linear(msense_builder *builder, msense_training *training,
                                const svm_job *job, msense_error *error) {
    const size_t width = training->rows.width;
    const size_t others = training->classes - 1;
    const size_t pairs = job->problem.pairs;
    double *sums = MSENSE_TAKE(&training->pool, double, (uint64_t)width * pairs);
    float *weights = MSENSE_TAKE(&training->pool, float, (uint64_t)width * pairs);
    if (!weights)
        return msense_out_of_memory(error);
    for (size_t row = 0; row < training->rows.rows; row++)
        for (size_t column = 0; column < others; column++) {
            const double coefficient = job->coefficients[row * others + column];
            const size_t pair = msense_pair_of(training->labels[row], column, training->classes);
            for (size_t i = 0; coefficient != 0 && i < width; i++)
                sums[i * pairs + pair] += coefficient * training->rows.data[row * width + i];
        }
    for (size_t i = 0; i < width * pairs; i++)
        weights[i] = (float)sums[i];
    return msense_add_dense(builder, (msense_matrix){weights, width, pairs},
                            (msense_matrix){job->bias, 1, pairs}, MSENSE_IDENTITY, error);
}

/* Keeps the rows that have a weight in some pair. */
static msense_status add_vectors(msense_builder *builder, msense_training *training,
                                 const svm_job *job, msense_error *error) {
    const size_t width = training->rows.width;
    const size_t others = training->classes - 1;
    int32_t *counts = MSENSE_TAKE(&training->pool, int32_t, training->classes);
    float *vectors =
        msense_pool_take_unzeroed(&training->pool, training->rows.rows, width * sizeof(float));
    if (!vectors)
        return msense_out_of_memory(error);
    size_t kept = 0;
    for (size_t row = 0; row < training->rows.rows; row++) {
        const float *coefficients = job->coefficients + row * others;
        size_t zeros = 0;
        while (zeros < others && coefficients[zeros] == 0)
            zeros++;
        if (zeros == others)
            continue;
        memmove(job->coefficients + kept * others, coefficients, others * sizeof(float));
        msense_copy(vectors + kept++ * width, training->rows.data + row * width, width);
        counts[training->labels[row]]++;
    }
    return msense_add_svm(builder, &job->problem.similarity, (msense_matrix){vectors, kept, width},
                          counts, training->classes,
                          (msense_matrix){job->coefficients, kept, others},
                          (msense_matrix){job->bias, 1, job->problem.pairs}, error);
}

static msense_status train(msense_builder *builder, msense_training *training,
                           const msense_svm_config *config, msense_matrix given,
                           msense_error *error) {
    svm_job job = {.config = config};
    MSENSE_TRY(pose(training, given, &job, error));
    MSENSE_TRY(solve_pairs(training, &job, error));
    MSENSE_TRY(config->similarity.kernel == MSENSE_SVM_LINEAR
                   ? add_linear(builder, training, &job, error)
                   : add_vectors(builder, training, &job, error));
    return config->probability ? msense_add_couple(builder, training->classes, error)
                               : msense_add_vote(builder, training->classes, true, error);
}

msense_status msense_train_svm(msense_builder *builder, const msense_examples *examples,
                               const msense_svm_config *config, const msense_context *context,
                               msense_error *error) {
    MSENSE_TRY(msense_check_similarity(&config->similarity, error));
    MSENSE_REQUIRE(config->cost > 0 && isfinite(config->cost), "the cost C must be positive");
    MSENSE_REQUIRE(config->tolerance >= 1e-6F, "tolerance must be at least 1e-6");

    /* Centring changes no linear or RBF machine, and keeps float dot products accurate. */
    const bool may_centre = config->similarity.kernel != MSENSE_SVM_POLYNOMIAL;
    const msense_scaling scaling = config->standardize ? MSENSE_STANDARDIZED
                                   : may_centre        ? MSENSE_CENTRED
                                                       : MSENSE_UNSCALED;
    msense_training training;
    msense_status status = msense_begin_training(builder, examples, MSENSE_LABELLED_ROWS, scaling,
                                                 context, &training, error);
    if (status == MSENSE_OK)
        status = train(builder, &training, config, examples->rows, error);
    msense_pool_release(&training.pool);
    return status;
}
