/* Fewer components. Each merge keeps a mixture's mean and variance, and is the one with the least
 * bound on the divergence that it causes. */
#include "classifiers/gmm.h"

#include "compress/rewrite.h"

enum { MOST_COMPONENTS = 2048 };

/* Mixtures that are merged in step. Those adapted from one background tell classes apart by small
 * shifts of the same components, which unlike merges would drown. */
typedef struct bank {
    size_t mixtures;
    size_t components;
    size_t width;
    float *weights;
    float *means;
    float *variances;
} bank;

/* The mean and the variance in one column of two components together. */
static void blend(const bank *b, size_t i, size_t j, size_t column, double *mean,
                  double *variance) {
    const double weight = (double)b->weights[i] + b->weights[j];
    const double share = weight > 0 ? b->weights[j] / weight : 0.5;
    const size_t first = i * b->width + column;
    const size_t second = j * b->width + column;
    const double apart = (double)b->means[second] - b->means[first];
    *mean = b->means[first] + share * apart;
    *variance =
        (1 - share) * (b->variances[first] + share * apart * apart) + share * b->variances[second];
}

/* Their weight times the log of their volume, over all mixtures. The two may be the same. */
static double spread_of(const bank *b, size_t first, size_t second) {
    double sum = 0;
    for (size_t start = 0; start < b->mixtures * b->components; start += b->components) {
        const double weight = (double)b->weights[start + first] + b->weights[start + second];
        double volume = 1;
        for (size_t column = 0; column < b->width; column++) {
            double mean;
            double variance;
            blend(b, start + first, start + second, column, &mean, &variance);
            volume *= variance;
            if (column % 4 == 3 || column + 1 == b->width) {
                sum += weight * log(volume);
                volume = 1;
            }
        }
    }
    return sum;
}

static void merge(const bank *b, size_t first, size_t second) {
    for (size_t start = 0; start < b->mixtures * b->components; start += b->components) {
        for (size_t column = 0; column < b->width; column++) {
            double mean;
            double variance;
            blend(b, start + first, start + second, column, &mean, &variance);
            b->means[(start + first) * b->width + column] = (float)mean;
            b->variances[(start + first) * b->width + column] = (float)variance;
        }
        b->weights[start + first] += b->weights[start + second];
        b->weights[start + second] = -1; /* gone */
    }
}

/* `spreads` is components x components, with each one's own, doubled, on the diagonal. */
static void reduce(const bank *b, size_t wanted, double *spreads) {
    const size_t n = b->components;
    for (size_t i = 0; i < n; i++)
        for (size_t j = i; j < n; j++)
            spreads[i * n + j] = spread_of(b, i, j);
    for (size_t left = n; left > wanted; left--) {
        size_t best = SIZE_MAX;
        double least = INFINITY;
        for (size_t i = 0; i < n; i++)
            for (size_t j = i + 1; b->weights[i] >= 0 && j < n; j++) {
                const double cost =
                    spreads[i * n + j] - (spreads[i * n + i] + spreads[j * n + j]) / 2;
                if (b->weights[j] >= 0 && (cost < least || best == SIZE_MAX)) {
                    least = cost;
                    best = i * n + j;
                }
            }
        const size_t kept = best / n;
        merge(b, kept, best % n);
        for (size_t i = 0; i < n; i++)
            if (b->weights[i] >= 0)
                spreads[msense_min(i, kept) * n + msense_max(i, kept)] = spread_of(b, i, kept);
    }
}

static bool is_gmm(const msense_stage *stage) {
    return stage->kind == &msense_gmm_stage;
}

static msense_status reduce_stage(msense_rewrite *r, size_t index, msense_error *error) {
    const msense_stage *stage = &r->model->stages[index];
    if (!is_gmm(stage))
        return msense_keep_stage(r, index, error);
    bank all = {stage->out.width, msense_component_count(stage), .width = stage->in[0].width};
    MSENSE_REQUIRE(all.components <= MOST_COMPONENTS,
                   "a mixture to reduce has at most %zu components", (size_t)MOST_COMPONENTS);
    const size_t total = all.mixtures * all.components;
    const size_t size = all.components * all.width;
    all.weights = MSENSE_TAKE(&r->scratch, float, total);
    all.means = MSENSE_TAKE(&r->scratch, float, (uint64_t)total * all.width);
    all.variances = MSENSE_TAKE(&r->scratch, float, (uint64_t)total * all.width);
    double *spreads = MSENSE_TAKE(&r->scratch, double, all.components * all.components);
    if (!spreads)
        return msense_out_of_memory(error);
    msense_read_gmm(stage, all.weights, all.means, all.variances);
    MSENSE_TRY(
        msense_require_matrix("weights", (msense_matrix){all.weights, total, 1}, total, 1, error));

    const size_t wanted =
        msense_max((size_t)(*(const float *)r->job * (double)all.components + 0.5), 1);
    const bool adapted =
        memcmp(all.variances, all.variances + size, (all.mixtures - 1) * size * sizeof(float)) == 0;
    for (size_t first = 0; first < all.mixtures; first += adapted ? all.mixtures : 1) {
        reduce(&(bank){adapted ? all.mixtures : 1, all.components, all.width,
                       all.weights + first * all.components, all.means + first * size,
                       all.variances + first * size},
               wanted, spreads);
        MSENSE_TRY(msense_report(r->context, first, all.mixtures, error));
    }
    size_t kept = 0;
    for (size_t i = 0; i < total; i++) {
        memmove(all.means + kept * all.width, all.means + i * all.width, all.width * sizeof(float));
        memmove(all.variances + kept * all.width, all.variances + i * all.width,
                all.width * sizeof(float));
        all.weights[kept] = all.weights[i];
        kept += all.weights[i] >= 0;
    }
    return msense_add_gmm(r->builder, (msense_matrix){all.weights, all.mixtures, wanted},
                          (msense_matrix){all.means, kept, all.width},
                          (msense_matrix){all.variances, kept, all.width}, error);
}

msense_status msense_reduce_gmms(const msense_model *model, float share,
                                 const msense_context *context, msense_model **result,
                                 msense_error *error) {
    MSENSE_REQUIRE(share > 0 && share <= 1, "share must be in (0, 1]");
    MSENSE_TRY(msense_check_choice(model, (msense_choice){NULL, 0, is_gmm, "GMM"}, error));
    return msense_rewrite_model(model, (msense_rewriter){.stage = reduce_stage}, &share, context,
                                result, error);
}
