/* A layer as two of a lower rank. */
#include "compress/algebra.h"
#include "compress/retrain.h"

enum { LONGEST_SHORT_SIDE = 4096, LINES_AT_ONCE = 8 };

/* A stage's record, and the padding and alignment of its tables, in weights. */
enum { WEIGHTS_FOR_A_STAGE = 64 };

typedef struct job {
    msense_rank_config config;
    msense_choice choice;
    size_t rank; /* that meets the config's share */
} job;

/* A layer's weights with a row for each input of the first factor, and a column for each tap and
 * filter of the second. */
typedef struct unfolded {
    msense_linear layer;
    msense_linear first; /* linear and without a bias, so that the second can pad with zeros */
    msense_linear second;
    size_t taps;
    size_t rows;
    size_t columns;
    size_t short_side; /* the smaller of those two */
    msense_eigen gram; /* whose values are the squares of the singular ones */
    size_t *offsets;   /* along the short side */
    double *lines;     /* room for LINES_AT_ONCE */
} unfolded;

/* Sets the shapes, but for the rank. */
static unfolded unfold(msense_linear layer) {
    const msense_geometry *g = &layer.geometry;
    unfolded u = {layer, layer, layer, .taps = 1};
    u.first.activation = MSENSE_IDENTITY;
    u.second.geometry.height =
        (msense_axis){(uint32_t)msense_axis_outputs(&g->height), 1, 1, 1, 0, 0};
    if (g->height.kernel > 1 && g->width.kernel > 1) {
        u.first.geometry.width = (msense_axis){g->width.size, 1, 1, 1, 0, 0};
        u.taps = g->width.kernel;
    } else {
        u.second.geometry.width =
            (msense_axis){(uint32_t)msense_axis_outputs(&g->width), 1, 1, 1, 0, 0};
    }
    u.rows = u.first.depth = layer.depth / u.taps;
    u.columns = u.taps * layer.filters;
    u.short_side = msense_min(u.rows, u.columns);
    return u;
}

/* A weight lies at the sum of its row's offset and its column's. */
static size_t offset_of(const unfolded *u, bool is_row, size_t index) {
    const size_t channels = u->layer.geometry.channels;
    const size_t filters = u->layer.filters;
    return is_row ? (index / channels * u->taps * channels + index % channels) * filters
                  : index / filters * channels * filters + index % filters;
}

/* Writes the short side's numbers at that place on the long side. */
static void read_line(const unfolded *u, size_t place, double *line) {
    const float *weights = u->layer.weights + offset_of(u, u->short_side == u->columns, place);
    for (size_t i = 0; i < u->short_side; i++)
        line[i] = weights[u->offsets[i]];
}

/* Adds the products of `count` lines to the Gram matrix, up to the diagonal or just past it. */
static void add_lower_products(const unfolded *u, size_t count) {
    const size_t stride = msense_eigen_stride(u->short_side);
    for (size_t i = 0; i < u->short_side; i++) {
        double factors[LINES_AT_ONCE];
        for (size_t line = 0; line < count; line++)
            factors[line] = u->lines[line * stride + i];
        u->gram.kernels->add_multiples(
            u->gram.matrix + i * stride, factors,
            (msense_doubles){u->lines, count, msense_eigen_stride(i + 1), stride});
    }
}

static msense_status decompose(msense_rewrite *r, unfolded *u, msense_error *error) {
    const size_t n = u->short_side;
    MSENSE_REQUIRE(n <= LONGEST_SHORT_SIDE,
                   "a layer to factorize has at most %zu inputs or outputs",
                   (size_t)LONGEST_SHORT_SIDE);
    const size_t stride = msense_eigen_stride(n);
    double *gram = MSENSE_TAKE(&r->scratch, double, n * stride);
    u->offsets = MSENSE_TAKE(&r->scratch, size_t, n);
    u->lines = MSENSE_TAKE(&r->scratch, double, stride * LINES_AT_ONCE);
    if (!u->lines)
        return msense_out_of_memory(error);
    for (size_t i = 0; i < n; i++)
        u->offsets[i] = offset_of(u, n != u->columns, i);
    u->gram = (msense_eigen){.kernels = r->kernels->training, .n = n, .matrix = gram};
    const size_t long_side = u->rows + u->columns - n;
    for (size_t place = 0; place < long_side; place += LINES_AT_ONCE) {
        const size_t count = msense_min(LINES_AT_ONCE, long_side - place);
        for (size_t line = 0; line < count; line++)
            read_line(u, place + line, u->lines + line * stride);
        add_lower_products(u, count);
        MSENSE_TRY(msense_report(r->context, place, long_side, error));
    }
    for (size_t i = 0; i < n; i++)
        for (size_t j = 0; j < i; j++)
            gram[j * stride + i] = gram[i * stride + j];
    return msense_find_eigenvalues(&u->gram, &r->scratch, error);
}

static size_t rank_for_error(const unfolded *u, double error) {
    double allowed = 0;
    for (size_t i = 0; i < u->short_side; i++)
        allowed += error * error * u->gram.values[i];
    size_t rank = u->short_side;
    while (rank > 1 && (allowed -= u->gram.values[rank - 1]) >= 0)
        rank--;
    return rank;
}

/* In bytes and in operations. */
static bool pays(const unfolded *u, size_t rank) {
    const uint64_t pixels = msense_pixel_count(&u->layer.geometry);
    const uint64_t whole = (uint64_t)u->rows * u->columns;
    return rank * (u->rows + u->columns + 1ULL) + WEIGHTS_FOR_A_STAGE < whole &&
           rank * (msense_pixel_count(&u->first.geometry) * u->rows + pixels * u->columns) <
               pixels * whole;
}

/* Each factor takes the root of the singular values, so that both suit the same learning rate and
 * the same rounding. */
static void write_factors(const unfolded *u, size_t rank, double *vectors, double *parts) {
    const size_t n = u->short_side;
    const size_t filters = u->layer.filters;
    const double *energies = u->gram.values;
    msense_find_eigenvectors(&u->gram, rank, vectors, parts);
    for (size_t place = 0; place < u->rows + u->columns; place++) {
        const bool is_row = place < u->rows;
        const size_t index = is_row ? place : place - u->rows;
        const bool is_long = is_row == (n == u->columns);
        memset(parts, 0, rank * sizeof *parts);
        if (is_long) {
            read_line(u, index, u->lines);
            u->gram.kernels->add_multiples(parts, u->lines,
                                           (msense_doubles){vectors, n, rank, rank});
        }
        for (size_t k = 0; k < rank; k++) {
            const double root = sqrt(sqrt(fabs(energies[k]) + 1e-12 * energies[0] + 1e-100));
            const float weight =
                (float)(is_long ? parts[k] / root : vectors[index * rank + k] * root);
            if (is_row)
                u->first.weights[index * rank + k] = weight;
            else
                u->second.weights[(index / filters * rank + k) * filters + index % filters] =
                    weight;
        }
    }
}

/* All layers get one rank, so a small one, such as the last, stays whole. */
static size_t rank_for_share(const msense_model *model, const job *j) {
    for (size_t rank = LONGEST_SHORT_SIDE; rank > 1; rank--) {
        double excess = 0;
        for (size_t i = 0; i < model->stage_count; i++) {
            if (!msense_is_chosen(model, j->choice, i))
                continue;
            const unfolded u = unfold(msense_linear_shape(&model->stages[i]));
            const double whole = (double)u.rows * (double)u.columns;
            excess += (pays(&u, rank) ? (double)rank * (double)(u.rows + u.columns) : whole) -
                      j->config.share * whole;
        }
        if (excess <= 0)
            return rank;
    }
    return 1;
}

static msense_status factorize_stage(msense_rewrite *r, size_t index, msense_error *error) {
    const job *j = r->job;
    if (!msense_is_chosen(r->model, j->choice, index))
        return msense_keep_stage(r, index, error);
    msense_linear layer;
    MSENSE_TRY(msense_read_linear(&r->model->stages[index], &r->scratch, &layer, error));
    unfolded u = unfold(layer);
    if (!pays(&u, j->rank))
        return msense_keep_stage(r, index, error);
    MSENSE_TRY(decompose(r, &u, error));
    const size_t rank = j->config.share > 0 ? j->rank : rank_for_error(&u, j->config.error);
    if (!pays(&u, rank))
        return msense_keep_stage(r, index, error);

    u.first.filters = rank;
    u.second.geometry.channels = (uint32_t)rank;
    u.second.depth = u.taps * rank;
    u.first.weights = MSENSE_TAKE(&r->scratch, float, (uint64_t)u.rows * rank);
    u.second.weights = MSENSE_TAKE(&r->scratch, float, (uint64_t)rank * u.columns);
    double *vectors = MSENSE_TAKE(&r->scratch, double, (u.short_side + 1) * rank);
    u.first.bias = MSENSE_TAKE(&r->scratch, float, rank);
    if (!u.first.bias)
        return msense_out_of_memory(error);
    write_factors(&u, rank, vectors, vectors + u.short_side * rank);
    MSENSE_TRY(msense_add_linear(r->builder, &u.first, error));
    return msense_add_linear(r->builder, &u.second, error);
}

msense_status msense_factorize(const msense_model *model, const msense_rank_config *config,
                               const int32_t *stages, size_t stage_count,
                               const msense_examples *examples, const msense_fit_config *fit,
                               const msense_context *context, msense_model **result,
                               msense_error *error) {
    MSENSE_REQUIRE(config->error >= 0 && config->error < 1 && config->share >= 0 &&
                       config->share < 1 && (config->error > 0) != (config->share > 0),
                   "give either an error or a share, between 0 and 1");
    job j = {*config, {stages, stage_count, msense_is_plain_linear, MSENSE_PLAIN_LINEAR}, 1};
    MSENSE_TRY(msense_check_choice(model, j.choice, error));
    if (config->share > 0)
        j.rank = rank_for_share(model, &j);
    MSENSE_TRY(msense_rewrite_model(model, (msense_rewriter){.stage = factorize_stage}, &j, context,
                                    result, error));
    return msense_retrain(result, (msense_retraining){model, examples, fit, context}, error);
}
