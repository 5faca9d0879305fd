/* From the queue to new classes, in steps that fit an idle time. */
#include "open_world/learner.h"

/* The least spread, as a share of the mean margin: a stuck sensor gives a cluster none at all. */
#define LEAST_SPREAD 1e-3F

static void swap_rows(msense_learner *learner, size_t a, size_t b) {
    int32_t *clusters = learner->clustering.clusters;
    const int32_t cluster = clusters[a];
    const msense_arrival arrival = learner->arrivals[a];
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

void msense_square_mean(const msense_learner *learner, size_t cluster, const msense_points *points,
                        float *squares) {
    const msense_points *means = &learner->clustering.means;
    msense_dot_points(learner->kernels, msense_points_from(means, cluster), 1, points, 0,
                      points->count, squares, points->count);
    learner->kernels->square_dots(means->norms[cluster], points->norms, squares, points->count);
}

/* Boyer and Moore's vote: the wearer of most rows, or any of them if none has a majority. */
static uint32_t main_wearer(const msense_learner *learner, size_t cluster) {
    uint32_t wearer = 0;
    size_t lead = 0;
    for (size_t row = 0; row < learner->queue.points.count; row++)
        if (learner->clustering.clusters[row] == (int32_t)cluster) {
            wearer = lead == 0 ? learner->arrivals[row].wearer : wearer;
            lead = learner->arrivals[row].wearer == wearer ? lead + 1 : lead - 1;
        }
    return wearer;
}

/* A cluster with less than half of the rows for a class has too noisy a mean to count. */
static msense_candidate appraise(const msense_learner *learner, uint32_t cluster) {
    msense_candidate candidate = {
        .wearer = MSENSE_ANYONE, .novelty = INFINITY, .group = cluster, .label = MSENSE_NO_CLASS};
    if (2 * (size_t)learner->clustering.sizes[cluster] < learner->config.min_cluster)
        return candidate;
    candidate.wearer = main_wearer(learner, cluster);
    msense_square_mean(learner, cluster, &learner->vectors, learner->queue.squares);
    for (uint32_t i = 0; i < learner->vectors.count; i++) {
        const float novelty = learner->queue.squares[i] * learner->familiar.weights[i];
        if (novelty < candidate.novelty) {
            candidate.novelty = novelty;
            candidate.nearest = i;
        }
    }
    return candidate;
}

/* A taught class is wide enough for everyone's way of doing it, and so for similar activities too.
 * But one wearer has one way: a cluster is something else if another of theirs fits much better. */
static bool is_outdone(const msense_learner *learner, msense_candidate own) {
    const msense_extreme nearest = learner->extremes[own.nearest];
    if (nearest.people > 0 || own.wearer == MSENSE_ANYONE)
        return false;
    for (size_t c = 0; c < learner->clustering.means.count; c++) {
        const msense_candidate other = learner->candidates[c];
        if (other.wearer == own.wearer && learner->extremes[other.nearest].label == nearest.label &&
            learner->config.contrast * other.novelty < own.novelty)
            return true;
    }
    return false;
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
    const msense_candidate *group = learner->candidates + learner->candidates[cluster].group;
    const msense_extreme extreme = {.label = group->label,
                                    .spread = spread > least_spread ? spread : least_spread,
                                    .wearer = learner->candidates[cluster].wearer,
                                    .people = group->people};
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

/* Marks the large clusters that are new, and drops the rows of the other large ones. */
static void sift_clusters(msense_learner *learner) {
    const size_t count = learner->clustering.means.count;
    for (uint32_t c = 0; c < count; c++)
        learner->candidates[c] = appraise(learner, c);
    for (size_t c = 0; c < count; c++) {
        msense_candidate *own = learner->candidates + c;
        if (learner->clustering.sizes[c] < learner->config.min_cluster)
            continue;
        if (!msense_is_familiar(learner, own->novelty) || is_outdone(learner, *own))
            own->people = 1;
        else
            dismiss(learner, c);
    }
}

/* Makes classes of the groups that have none, while there is room, and a lesson of their rows. */
static void admit_groups(msense_learner *learner, float least_spread) {
    const size_t count = learner->clustering.means.count;
    msense_candidate *candidates = learner->candidates;
    for (msense_candidate *group = candidates; group < candidates + count; group++)
        if (group->label != MSENSE_NO_CLASS)
            group->people++; /* for those who showed that class earlier */
        else if (group->people > 0 && learner->classes < learner->config.classes)
            group->label = new_class(learner);
    for (size_t label = 0; label < learner->classes; label++)
        for (size_t c = 0; c < count; c++)
            if (candidates[candidates[c].group].label == label)
                admit(learner, c, least_spread);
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
    sift_clusters(learner);
    msense_join_candidates(learner, config->join * margin);
    admit_groups(learner, LEAST_SPREAD * margin);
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
