/* The extreme vectors: their margins, the rule for a full memory, and snapshots of them. */
#include "open_world/learner.h"

#define LN_2 0.693147181F

static float power(const msense_kernels *kernels, float base, float exponent) {
    kernels->raise_to(&base, &exponent, 1);
    return base;
}

float msense_square_at(const msense_kernels *kernels, msense_weibull weibull, float hazard) {
    return weibull.scale * power(kernels, hazard, 1 / weibull.shape);
}

static float margin_of(const msense_learner *learner, size_t index) {
    return msense_square_at(learner->kernels, learner->extremes[index].weibull, LN_2);
}

/* The thresholds allow for other people, and a discovered class comes from one. Left that wide, it
 * would swallow the classes that are yet to come. So its boundary is pulled in towards its spread,
 * by a share of the way in ratio. */
static float weight_for(const msense_learner *learner, size_t index, float threshold, float pull) {
    const float spread = learner->extremes[index].spread;
    float margin = margin_of(learner, index);
    const float boundary = margin * msense_square_ratio(learner->config.metric, threshold);
    if (spread > 0 && spread < boundary)
        margin *= power(learner->kernels, spread / boundary, pull);
    return 1 / (margin > MSENSE_LEAST_SQUARE ? margin : MSENSE_LEAST_SQUARE);
}

void msense_weigh(msense_learner *learner, size_t index) {
    /* The more people have shown a class, the likelier it is that others will. */
    const float people = (float)msense_max(learner->extremes[index].people, 1);
    learner->rejecting.weights[index] =
        weight_for(learner, index, learner->rejecting.threshold, 0.25F / people);
    learner->familiar.weights[index] =
        weight_for(learner, index, learner->familiar.threshold, 0.75F);
}

float msense_mean_margin(const msense_learner *learner) {
    float mean = 0;
    for (size_t i = 0; i < learner->vectors.count; i++)
        mean += margin_of(learner, i) / (float)learner->vectors.count;
    return mean;
}

msense_status msense_learner_set_thresholds(msense_learner *learner, float rejecting,
                                            float familiar, msense_error *error) {
    MSENSE_REQUIRE(familiar >= 0 && familiar <= rejecting && rejecting <= 1e9F,
                   "the thresholds must be from 0 to 1e9, and the familiar one no higher");
    learner->changes++;
    learner->rejecting.threshold = rejecting;
    learner->familiar.threshold = familiar;
    for (size_t i = 0; i < learner->vectors.count; i++)
        msense_weigh(learner, i);
    return MSENSE_OK;
}

/* Among the vectors and a newcomer, which is counted already: the one with the least support in
 * the classes that have the most. The newcomer's index is that after the last. */
static size_t most_dispensable(const msense_learner *learner, msense_extreme newcomer) {
    size_t choice = learner->vectors.count;
    msense_extreme chosen = newcomer;
    for (size_t i = 0; i < learner->vectors.count; i++) {
        const msense_extreme other = learner->extremes[i];
        const uint32_t size = learner->class_sizes[other.label];
        const uint32_t largest = learner->class_sizes[chosen.label];
        if (size > largest || (size == largest && other.support < chosen.support)) {
            choice = i;
            chosen = other;
        }
    }
    return choice;
}

void msense_keep_vector(msense_learner *learner, msense_extreme extreme, const float *row,
                        float norm) {
    size_t index;
    learner->class_sizes[extreme.label]++;
    if (learner->vectors.count < learner->config.vectors) {
        index = msense_new_point(&learner->vectors);
    } else {
        index = most_dispensable(learner, extreme);
        const bool is_newcomer = index == learner->vectors.count;
        learner->class_sizes[is_newcomer ? extreme.label : learner->extremes[index].label]--;
        learner->dropped_vectors++;
        if (is_newcomer)
            return;
    }
    msense_put_point(&learner->vectors, index, row, norm);
    learner->extremes[index] = extreme;
    msense_weigh(learner, index);
}

msense_status msense_learner_vector(const msense_learner *learner, size_t index, float *out,
                                    size_t out_size, msense_vector_info *vector,
                                    msense_error *error) {
    MSENSE_REQUIRE(index < learner->vectors.count, "there is no vector %zu", index);
    MSENSE_REQUIRE(out_size >= learner->config.width, "out must have room for a vector");
    const msense_extreme extreme = learner->extremes[index];
    const msense_weibull squared = extreme.weibull;
    msense_get_point(&learner->vectors, index, out);
    *vector =
        (msense_vector_info){extreme.label, extreme.support, {squared.shape, squared.scale / 2}};
    if (learner->config.metric == MSENSE_EUCLIDEAN)
        vector->weibull = (msense_weibull){2 * squared.shape, __builtin_sqrtf(squared.scale)};
    return MSENSE_OK;
}

static msense_status add_snapshot(msense_builder *builder, const msense_learner *learner,
                                  msense_pool *pool, msense_error *error) {
    const size_t count = learner->vectors.count;
    const size_t width = learner->config.width;
    const size_t classes = learner->classes;
    float *vectors = MSENSE_TAKE(pool, float, (uint64_t)count * width);
    float *norms = MSENSE_TAKE(pool, float, count);
    float *weights = MSENSE_TAKE(pool, float, count);
    uint32_t *ends = MSENSE_TAKE(pool, uint32_t, classes);
    const char **labels = MSENSE_TAKE(pool, const char *, classes + 1);
    if (pool->failed)
        return msense_out_of_memory(error);

    for (size_t c = 1; c < classes; c++) /* each starts where its class does */
        ends[c] = ends[c - 1] + learner->class_sizes[c - 1];
    for (size_t i = 0; i < count; i++) {
        const size_t place = ends[learner->extremes[i].label]++;
        msense_get_point(&learner->vectors, i, vectors + place * width);
        norms[place] = learner->vectors.norms[i];
        weights[place] = learner->rejecting.weights[i];
    }
    for (size_t c = 0; c <= classes; c++)
        labels[c] = msense_name_at(learner, c < classes ? c + 1 : 0);
    MSENSE_TRY(msense_add_extreme(builder, learner->config.metric,
                                  (msense_matrix){vectors, count, width}, norms, weights, ends,
                                  classes, error));
    return msense_add_rejection(builder, learner->rejecting.threshold, labels, classes + 1,
                                learner->config.label_type, error);
}

msense_status msense_add_learner(msense_builder *builder, const msense_learner *learner,
                                 msense_error *error) {
    MSENSE_REQUIRE(learner->vectors.count > 0, "the learner has not been taught yet");
    MSENSE_REQUIRE(msense_builder_width(builder) == learner->config.width,
                   "the learner takes rows of %zu, and would be given rows of %zu",
                   learner->config.width, msense_builder_width(builder));
    msense_pool pool = {.allocator = builder->pool.allocator};
    const msense_status status = add_snapshot(builder, learner, &pool, error);
    msense_pool_release(&pool);
    return status;
}
