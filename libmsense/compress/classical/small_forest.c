/* Quantising a forest: scaling each feature so that its thresholds can be whole numbers. */
#include "classifiers/forest.h"
#include "compress/rewrite.h"
#include "msense/features.h"

/* Thresholds get the bits that the links leave. */
enum { LEAST_THRESHOLD_BITS = 8, MOST_THRESHOLD_BITS = 16 };

static size_t feature_of(const msense_trees *trees, size_t fork) {
    return trees->forks[fork].link & ((1U << trees->feature_bits) - 1);
}

/* Maps the thresholds of each feature onto 0 to `top`. */
static void fit_scaling(const msense_forest *forest, size_t width, float top, float *offsets,
                        float *gains) {
    for (size_t i = 0; i < width; i++)
        gains[i] = -(offsets[i] = INFINITY);
    for (size_t i = 0; i < forest->forks; i++) {
        const float threshold = forest->trees.forks[i].threshold.real;
        const size_t feature = feature_of(&forest->trees, i);
        if (isfinite(threshold)) { /* which that of a leaf is not */
            offsets[feature] = threshold < offsets[feature] ? threshold : offsets[feature];
            gains[feature] = threshold > gains[feature] ? threshold : gains[feature];
        }
    }
    for (size_t i = 0; i < width; i++) {
        const double span = (double)gains[i] - offsets[i];
        offsets[i] = isfinite(span) ? offsets[i] : 0;
        gains[i] = span > 1e-30 ? (float)(top / span) : 1;
    }
}

static msense_status quantize_stage(msense_rewrite *r, size_t index, msense_error *error) {
    const msense_stage *stage = &r->model->stages[index];
    if (!msense_is_forest(stage))
        return msense_keep_stage(r, index, error);
    const msense_forest forest = msense_forest_of(stage);
    const size_t width = stage->in[0].width;
    uint32_t links = 1U << forest.trees.feature_bits;
    bool finite = true;
    for (const msense_fork *fork = forest.trees.forks; fork < forest.trees.forks + forest.forks;
         fork++) {
        links |= fork->link;
        finite &= fork->link == 0 || isfinite(fork->threshold.real);
    }
    const unsigned link_bits = 32 - (unsigned)__builtin_clz(links);
    const uint64_t saved = 4 * forest.forks + 3 * (uint64_t)forest.leaves * forest.trees.classes;
    if (!finite || link_bits + LEAST_THRESHOLD_BITS > 31 ||
        saved < 8 * (uint64_t)width + 3ULL * MSENSE_ALIGNMENT)
        return msense_keep_stage(r, index, error);

    float *offsets = MSENSE_TAKE(&r->scratch, float, width);
    float *gains = MSENSE_TAKE(&r->scratch, float, width);
    uint32_t *nodes = MSENSE_TAKE(&r->scratch, uint32_t, forest.forks);
    if (!nodes)
        return msense_out_of_memory(error);
    const float top = (float)((1U << msense_min(31 - link_bits, MOST_THRESHOLD_BITS)) - 1);
    fit_scaling(&forest, width, top, offsets, gains);
    for (size_t i = 0; i < forest.forks; i++) {
        const msense_fork fork = forest.trees.forks[i];
        if (fork.link == 0) {
            nodes[i] = MSENSE_SMALL_LEAF | (fork.threshold.count & MSENSE_LEAF_MASK);
            continue;
        }
        const size_t feature = feature_of(&forest.trees, i);
        const double level =
            ((double)fork.threshold.real - offsets[feature]) * gains[feature] + 0.5;
        nodes[i] = (uint32_t)(level < top ? level : top) << link_bits | fork.link;
    }
    MSENSE_TRY(msense_add_scale(r->builder, (msense_matrix){offsets, 1, width},
                                (msense_matrix){gains, 1, width}, error));
    return msense_add_small_forest(r->builder, &forest, nodes, link_bits, error);
}

msense_status msense_quantize_forests(const msense_model *model, const msense_context *context,
                                      msense_model **result, msense_error *error) {
    MSENSE_TRY(msense_check_choice(
        model, (msense_choice){NULL, 0, msense_is_forest, "float forest"}, error));
    return msense_rewrite_model(model, (msense_rewriter){.stage = quantize_stage}, NULL, context,
                                result, error);
}
