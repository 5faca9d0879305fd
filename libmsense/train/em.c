#include "train/em.h"

#include "classifiers/gmm.h"

/* Rows are split into parts by their number alone, and the parts' moments are added in order, so
 * the number of threads cannot change a sum. */
enum { MOST_PARTS = 16, LEAST_PART_ROWS = 1024 };

enum { SEEDING_ROWS_PER_COMPONENT = 32, KMEANS_STEPS = 5 };

struct msense_em {
    const msense_training *training;
    size_t components;
    float *constants;
    float *terms;
    double *moments; /* per part: counts, sums, squares */
    double likelihoods[MOST_PARTS];
    float *scratch; /* per thread */
    size_t scratch_floats;
    float *candidates; /* rows to seed from, as columns */
    float *distances;  /* squared, of each to a new seed, then to its nearest */

    /* The job of an E step. */
    msense_matrix rows;
    const float *means;
    size_t parts;
};

/* A power of two, which the usual numbers of threads share evenly. */
static size_t part_count(size_t rows) {
    size_t parts = 1;
    while (parts < MOST_PARTS && rows / (2 * parts) >= LEAST_PART_ROWS)
        parts *= 2;
    return parts;
}

static size_t moments_size(const msense_em *em) {
    return em->components * (1 + 2 * em->training->rows.width);
}

static msense_moments moments_of(const msense_em *em, size_t part) {
    double *counts = em->moments + part * moments_size(em);
    double *sums = counts + em->components;
    return (msense_moments){counts, sums, sums + em->components * em->training->rows.width};
}

msense_em *msense_em_new(msense_training *training, size_t components) {
    msense_pool *pool = &training->pool;
    const uint64_t width = training->rows.width;
    const size_t lanes = training->kernels->lanes;
    const size_t candidates =
        msense_min(training->rows.rows, components * SEEDING_ROWS_PER_COMPONENT);
    msense_em em = {.training = training, .components = components};
    em.constants = MSENSE_TAKE(pool, float, components);
    em.terms = MSENSE_TAKE(pool, float, 2 * width * components);
    em.moments =
        MSENSE_TAKE(pool, double, (1 + 2 * width) * components * part_count(training->rows.rows));
    em.scratch_floats = (size_t)msense_mixture_scratch(width, components, lanes) * lanes;
    em.scratch = MSENSE_TAKE(pool, float,
                             (uint64_t)em.scratch_floats * msense_thread_count(training->context));
    em.candidates = MSENSE_TAKE(pool, float, width * candidates);
    em.distances = MSENSE_TAKE(pool, float, 2 * candidates);
    msense_em *kept = MSENSE_TAKE(pool, msense_em, 1);
    if (kept)
        *kept = em;
    return kept;
}

static void expect_part(void *job, size_t part, size_t thread) {
    msense_em *em = job;
    const size_t first = (size_t)((uint64_t)em->rows.rows * part / em->parts);
    const size_t end = (size_t)((uint64_t)em->rows.rows * (part + 1) / em->parts);
    const msense_matrix rows = {em->rows.data + first * em->rows.width, end - first,
                                em->rows.width};
    const msense_mixture mixture = {em->components, em->constants, em->terms};
    const msense_moments moments = moments_of(em, part);
    memset(moments.counts, 0, moments_size(em) * sizeof(double));
    em->likelihoods[part] = em->training->kernels->training->expect(
        &mixture, em->means, rows, &moments, em->scratch + thread * em->scratch_floats);
}

/* Leaves the moments of all rows in part 0, and returns their mean log-likelihood. */
static double expect(msense_em *em, msense_matrix rows, msense_gaussians mixture) {
    const size_t width = rows.width;
    for (size_t c = 0; c < em->components; c++)
        em->constants[c] =
            msense_gaussian_terms(mixture.weights[c], mixture.means + c * width,
                                  mixture.variances + c * width, width, em->terms + 2 * c * width);
    em->rows = rows;
    em->means = mixture.means;
    em->parts = part_count(rows.rows);
    msense_parallel(em->training->context, em->parts, expect_part, em);

    double likelihood = em->likelihoods[0];
    for (size_t part = 1, size = moments_size(em); part < em->parts; part++) {
        likelihood += em->likelihoods[part];
        for (size_t i = 0; i < size; i++)
            em->moments[i] += em->moments[part * size + i];
    }
    return likelihood / (double)rows.rows;
}

static void move_means(const msense_em *em, float relevance, float *means) {
    const msense_moments moments = moments_of(em, 0);
    const size_t width = em->rows.width;
    for (size_t c = 0; c < em->components; c++)
        for (size_t i = c * width; moments.counts[c] > 0 && i < (c + 1) * width; i++)
            means[i] += (float)(moments.sums[i] / (moments.counts[c] + relevance));
}

static void maximise(const msense_em *em, float added_variance, msense_gaussians mixture) {
    const msense_moments moments = moments_of(em, 0);
    const size_t width = em->rows.width;
    for (size_t c = 0; c < em->components; c++) {
        const double count = moments.counts[c];
        mixture.weights[c] = (float)(count / (double)em->rows.rows);
        for (size_t i = c * width; count > 0 && i < (c + 1) * width; i++) {
            const double shift = moments.sums[i] / count;
            const double variance = moments.squares[i] / count - shift * shift;
            mixture.variances[i] = (float)(variance > 0 ? variance : 0) + added_variance;
        }
    }
    move_means(em, 0, mixture.means);
}

/* Lowers each candidate's distance to that of a new seed, and returns their sum. */
static double meet_seed(msense_em *em, size_t count, const float *seed, bool is_first) {
    float *distances = memset(em->distances, 0, count * sizeof(float));
    for (size_t feature = 0; feature < em->training->rows.width; feature++) {
        const float *values = em->candidates + feature * count;
        const float centre = seed[feature];
        for (size_t i = 0; i < count; i++)
            distances[i] += (values[i] - centre) * (values[i] - centre);
    }
    float *nearest = distances + count;
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        nearest[i] = is_first || distances[i] < nearest[i] ? distances[i] : nearest[i];
        sum += nearest[i];
    }
    return sum;
}

/* k-means++ on a sample. The variances are made so small that an E step acts as k-means does. */
static void seed(msense_em *em, msense_matrix rows, float least_variance, msense_random *random,
                 msense_gaussians out) {
    const size_t width = rows.width;
    const size_t count = msense_min(rows.rows, em->components * SEEDING_ROWS_PER_COMPONENT);
    for (size_t i = 0; i < count; i++) {
        const size_t first = (size_t)((uint64_t)rows.rows * i / count);
        const size_t choices = (size_t)((uint64_t)rows.rows * (i + 1) / count) - first;
        const float *row = rows.data + (first + msense_random_below(random, choices)) * width;
        for (size_t feature = 0; feature < width; feature++)
            em->candidates[feature * count + i] = row[feature];
    }
    const float *nearest = em->distances + count;
    size_t chosen = msense_random_below(random, count);
    double distance = 1;
    for (size_t c = 0; c < em->components; c++) {
        out.weights[c] = distance > 0 ? 1 : 0;
        for (size_t feature = 0; feature < width; feature++)
            out.means[c * width + feature] = em->candidates[feature * count + chosen];
        distance = meet_seed(em, count, out.means + c * width, c == 0);
        double left = distance * msense_random_unit(random);
        for (chosen = 0; chosen + 1 < count && (left -= nearest[chosen]) >= 0;)
            chosen++;
    }
    const double narrow = distance / (double)(count * width) / 100;
    for (size_t i = 0; i < em->components * width; i++)
        out.variances[i] = narrow > least_variance ? (float)narrow : least_variance;
}

msense_status msense_em_fit(msense_em *em, msense_matrix rows, const msense_gmm_config *config,
                            size_t fit, size_t fits, msense_gaussians out, msense_error *error) {
    msense_random random = msense_random_for(config->seed, fit);
    seed(em, rows, config->added_variance, &random, out);
    const size_t steps = KMEANS_STEPS + config->iterations;
    double previous = -INFINITY;
    for (size_t step = 0; step < steps; step++) {
        MSENSE_TRY(msense_report(em->training->context, fit * steps + step, fits * steps, error));
        const double likelihood = expect(em, rows, out);
        if (!isfinite(likelihood))
            return MSENSE_FAIL(error, MSENSE_BAD_INPUT, "the rows are too large; standardize them");
        if (step + 1 < KMEANS_STEPS) {
            move_means(em, 0, out.means);
            continue;
        }
        maximise(em, config->added_variance, out);
        if (step >= KMEANS_STEPS && fabs(likelihood - previous) < config->tolerance)
            break;
        previous = likelihood;
    }
    return MSENSE_OK;
}

double msense_em_score(msense_em *em, msense_matrix rows, msense_gaussians mixture) {
    return expect(em, rows, mixture);
}

void msense_em_adapt(msense_em *em, msense_matrix rows, float relevance, msense_gaussians mixture) {
    expect(em, rows, mixture);
    move_means(em, relevance, mixture.means);

    /* The weights get the same prior: `relevance` rows for a component of average weight. */
    const double prior_rows = (double)relevance * (double)em->components;
    const double *counts = moments_of(em, 0).counts;
    for (size_t c = 0; c < em->components; c++)
        mixture.weights[c] = (float)((counts[c] + prior_rows * mixture.weights[c]) /
                                     ((double)rows.rows + prior_rows));
}
