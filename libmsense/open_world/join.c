/* Joins the clusters in which different people do one activity.
 *
 * Two people's ways of doing one thing are about as far apart as two things that one person does,
 * so distance alone cannot tell them apart. What can is that no class has two ways of one wearer.
 */
#include "open_world/learner.h"

/* The share of `join` that holds on less evidence: once where the wearers are not known, and once
 * where the other clusters are from an earlier time. */
#define WARY 0.7F

static bool is_same_wearer(uint32_t a, uint32_t b) {
    return a == b && a != MSENSE_ANYONE;
}

static float reach_of(const msense_candidate *group, float limit) {
    return group->wearer == MSENSE_ANYONE ? WARY * limit : limit;
}

/* The nearest group below the square `limit` with none of this one's wearers, or else itself. */
static uint32_t nearest_group(const msense_learner *learner, uint32_t group, float limit) {
    const msense_candidate *candidates = learner->candidates;
    const msense_points *means = &learner->clustering.means;
    float *squares = learner->clustering.squares;
    msense_square_mean(learner, group, means, squares);
    limit = reach_of(candidates + group, limit);
    for (size_t own = 0; own < means->count; own++)
        if (candidates[own].group == group)
            for (size_t other = 0; other < means->count; other++)
                if (is_same_wearer(candidates[own].wearer, candidates[other].wearer))
                    squares[candidates[other].group] = INFINITY;
    uint32_t nearest = group;
    for (uint32_t other = 0; other < means->count; other++)
        if (other != group && candidates[other].people > 0 && squares[other] < limit) {
            nearest = other;
            limit = squares[other];
        }
    return nearest;
}

/* With the norms averaged too, a square to the group is the mean of those to its clusters. */
static void unite(msense_learner *learner, uint32_t group, uint32_t other) {
    msense_candidate *candidates = learner->candidates;
    const msense_points *means = &learner->clustering.means;
    candidates[group].people += candidates[other].people;
    const float share = (float)candidates[other].people / (float)candidates[group].people;
    candidates[other].people = 0;
    float *mean = msense_point(means, group);
    const float *added = msense_point(means, other);
    for (size_t at = 0; at < means->width * MSENSE_PANEL; at += MSENSE_PANEL)
        mean[at] += share * (added[at] - mean[at]);
    means->norms[group] += share * (means->norms[other] - means->norms[group]);
    for (size_t c = 0; c < means->count; c++)
        candidates[c].group = candidates[c].group == other ? group : candidates[c].group;
}

/* One round of average linkage: unites the groups that are each other's nearest. */
static bool unite_pairs(msense_learner *learner, float limit) {
    const size_t count = learner->clustering.means.count;
    uint32_t *nearest = learner->clustering.nearest;
    for (uint32_t c = 0; c < count; c++)
        nearest[c] = learner->candidates[c].people > 0 ? nearest_group(learner, c, limit) : c;
    bool united = false;
    for (uint32_t c = 0; c < count; c++)
        if (nearest[c] > c && nearest[nearest[c]] == c) {
            unite(learner, c, nearest[c]);
            united = true;
        }
    return united;
}

static bool has_wearer(const msense_learner *learner, uint32_t group, uint32_t wearer) {
    for (size_t c = 0; c < learner->clustering.means.count; c++)
        if (learner->candidates[c].group == group &&
            is_same_wearer(learner->candidates[c].wearer, wearer))
            return true;
    return false;
}

/* The mean of the squares to a class's discovered vectors. It is infinite if there are none, if one
 * is from a wearer of the group, or if no other class would be left to measure margins to. */
static float square_to_class(const msense_learner *learner, uint32_t group, uint32_t label,
                             const float *squares) {
    float sum = 0;
    size_t count = 0;
    for (size_t i = 0; i < learner->vectors.count; i++) {
        const msense_extreme extreme = learner->extremes[i];
        if (extreme.label != label || extreme.people == 0)
            continue;
        if (has_wearer(learner, group, extreme.wearer))
            return INFINITY;
        sum += squares[i];
        count++;
    }
    return count > 0 && learner->classes > 1 ? sum / (float)count : INFINITY;
}

static void find_earlier_class(msense_learner *learner, uint32_t group, float limit) {
    msense_candidate *own = learner->candidates + group;
    msense_square_mean(learner, group, &learner->vectors, learner->queue.squares);
    own->square = reach_of(own, limit);
    for (uint32_t label = 0; label < learner->classes; label++) {
        const float square = square_to_class(learner, group, label, learner->queue.squares);
        if (square < own->square) {
            own->square = square;
            own->label = label;
        }
    }
    /* A class takes only its nearest group. */
    for (msense_candidate *rival = learner->candidates; rival < own; rival++)
        if (rival->label == own->label)
            (rival->square > own->square ? rival : own)->label = MSENSE_NO_CLASS;
}

void msense_join_candidates(msense_learner *learner, float limit) {
    while (unite_pairs(learner, limit))
        continue;
    for (uint32_t group = 0; group < learner->clustering.means.count; group++)
        if (learner->candidates[group].people > 0)
            find_earlier_class(learner, group, WARY * limit);
}
