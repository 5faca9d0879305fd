/* From the queue to new classes, in steps that fit an idle time. */
#include "open_world/learner.h"

/* The least spread, as a share of the mean margin: a stuck sensor gives a cluster none at all. */
#define LEAST_SPREAD 1e-3F

static void swap_rows(msense_learner *learner, size_t a, size_t b) {
    int32_t *clusters = learner->clustering.clusters;
    const int32_t cluster = clusters[a];
    const uint32_t arrival = learner->arrivals[a];
    msense_swap_points(&learner->queue.points, a, b);
    clusters[a] = clusters[b];
    clusters[b] = cluster;
    learner->arrivals[a] = learner->arrivals[b];
    learner->arrivals[b] = arrival;
}

/* The last row takes its place. */
static void remove_row(msense_learner *learner, size_t row) {
    swap_rows(learner, row, --learner->queue.points.count);
}

/* A mean has less noise than its rows, so this is a sharper test than the one that queued them. */
static bool has_unfamiliar_mean(msense_learner *learner, size_t cluster) {
    const msense_points *means = &learner->clustering.means;
    const size_t count = learner->vectors.count;
    float *squares = learner->queue.squares;
    msense_dot_points(learner->kernels, msense_points_from(means, cluster), 1, &learner->vectors, 0,
                      count, squares, count);
    learner->kernels->square_dots(means->norms[cluster], learner->vectors.norms, squares, count);
    return msense_is_unfamiliar(learner, squares);
}

static uint32_t new_class(msense_learner *learner) {
    msense_error text; /* which is what the library's one formatter writes to */
    do {
        const size_t number = ++learner->discoveries;
        if (learner->config.label_type == MSENSE_LABEL_TEXT)
            msense_explain(&text, "new %zu", number);
        else
            msense_explain(&text, "-%zu%s", number + 1,
                           learner->config.label_type == MSENSE_LABEL_REAL ? ".0" : "");
    } while (msense_find_name(learner, text.message) != SIZE_MAX);
    return msense_new_class(learner, text.message);
}

static void admit(msense_learner *learner, size_t cluster, float least_spread) {
    msense_lesson *queue = &learner->queue;
    const float spread = learner->clustering.spreads[cluster];
    const msense_extreme extreme = {.label = new_class(learner),
                                    .spread = spread > least_spread ? spread : least_spread};
    for (size_t row = queue->labelled; row < queue->points.count; row++)
        if (learner->clustering.clusters[row] == (int32_t)cluster) {
            swap_rows(learner, row, queue->labelled);
            queue->extremes[queue->labelled++] = extreme;
        }
}

static void dismiss(msense_learner *learner, size_t cluster) {
    for (size_t row = learner->queue.points.count; row-- > learner->queue.labelled;)
        if (learner->clustering.clusters[row] == (int32_t)cluster)
            remove_row(learner, row);
}

size_t msense_learner_discover(msense_learner *learner) {
    const msense_learner_config *config = &learner->config;
    if (learner->queue.labelled > 0 || learner->queue.points.count < config->min_cluster)
        return 0;
    const size_t before = learner->classes;
    const float margin = msense_mean_margin(learner);
    learner->changes++;
    msense_cluster_points(&learner->clustering, &learner->queue.points, config->metric,
                          config->link * margin, config->radius * margin);
    for (size_t cluster = 0; cluster < learner->clustering.means.count; cluster++) {
        if (learner->clustering.sizes[cluster] < config->min_cluster)
            continue;
        if (!has_unfamiliar_mean(learner, cluster))
            dismiss(learner, cluster);
        else if (learner->classes < config->classes)
            admit(learner, cluster, LEAST_SPREAD * margin);
    }
    return learner->classes - before;
}

size_t msense_learner_learn(msense_learner *learner, size_t steps) {
    msense_lesson *queue = &learner->queue;
    size_t taken = 0;
    while (taken < steps && queue->fitted < queue->labelled)
        taken += msense_fit_rows(learner, queue, steps - taken);
    for (; taken < steps && queue->settled < queue->labelled; taken++)
        msense_settle_class(learner, queue);
    learner->changes += (uint32_t)taken;
    if (queue->settled == queue->labelled) {
        while (queue->labelled > 0)
            remove_row(learner, --queue->labelled);
        queue->fitted = queue->settled = 0;
    }
    return taken;
}

size_t msense_learner_learn_within(msense_learner *learner, uint64_t idle, uint64_t step,
                                   uint32_t (*clock)(void)) {
    size_t taken = 0;
    for (uint32_t then = clock ? clock() : 0; step <= idle && msense_learner_learn(learner, 1) > 0;
         taken++) {
        const uint32_t now = clock ? clock() : 0;
        const uint64_t spent = clock ? now - then : step;
        idle -= spent < idle ? spent : idle;
        step = spent > step ? spent : step;
        then = now;
    }
    return taken;
}
