/* Judging rows, and queueing those that are observed. */
#include "open_world/learner.h"

bool msense_is_familiar(const msense_learner *learner, float least) {
    return msense_distance_ratio(learner->config.metric, least) <= learner->familiar.threshold;
}

static msense_verdict verdict_on(const msense_learner *learner, const float *squares) {
    const float *weights = learner->rejecting.weights;
    const float least = learner->kernels->least_weighted(squares, weights, learner->vectors.count);
    msense_verdict verdict = {MSENSE_UNKNOWN, msense_distance_ratio(learner->config.metric, least)};
    if (verdict.novelty > learner->rejecting.threshold)
        return verdict;
    uint32_t label = UINT32_MAX; /* the lowest wins a tie, as in a model */
    for (size_t i = 0; i < learner->vectors.count; i++)
        if (squares[i] * weights[i] == least && learner->extremes[i].label < label)
            label = learner->extremes[i].label;
    verdict.label = (int32_t)label;
    return verdict;
}

/* The row that a full queue gives up, or the count if all are being learnt. Familiar rows are most
 * of a day, so they give way to the others, but for a quarter of the queue. */
static size_t stalest_row(const msense_learner *learner) {
    const size_t count = learner->queue.points.count;
    const msense_arrival *arrivals = learner->arrivals;
    size_t familiar = 0;
    for (size_t i = learner->queue.labelled; i < count; i++)
        familiar += arrivals[i].is_familiar != 0;
    size_t stalest = count;
    uint32_t most = 0;
    for (size_t i = learner->queue.labelled; i < count; i++) {
        const uint32_t age = learner->changes - arrivals[i].time;
        if (age >= most && (arrivals[i].is_familiar || familiar <= count / 4)) {
            stalest = i;
            most = age;
        }
    }
    return stalest;
}

static void enqueue(msense_learner *learner, const float *row, float norm, const float *squares,
                    uint32_t wearer) {
    msense_points *points = &learner->queue.points;
    const float least = learner->kernels->least_weighted(squares, learner->familiar.weights,
                                                         learner->vectors.count);
    const msense_arrival arrival = {++learner->changes, wearer, msense_is_familiar(learner, least)};
    const bool is_full = points->count == learner->config.queue;
    const size_t slot = is_full ? stalest_row(learner) : msense_new_point(points);
    const bool has_place = slot < points->count;
    if (is_full)
        learner->dropped_rows += !(has_place ? learner->arrivals[slot] : arrival).is_familiar;
    if (has_place) {
        msense_put_point(points, slot, row, norm);
        learner->arrivals[slot] = arrival;
    }
}

static msense_status judge(msense_learner *learner, msense_matrix rows, bool observing,
                           const uint32_t *wearers, msense_verdict *verdicts, size_t verdict_count,
                           msense_error *error) {
    const msense_kernels *kernels = learner->kernels;
    const size_t count = learner->vectors.count;
    MSENSE_REQUIRE(count > 0, "the learner has not been taught yet");
    MSENSE_REQUIRE(verdict_count >= rows.rows, "verdicts must have room for each row");
    MSENSE_TRY(msense_check_points(kernels, rows, learner->config.width, learner->rows, error));
    for (size_t first = 0; first < rows.rows; first += learner->config.batch) {
        const size_t row_count = msense_min(learner->config.batch, rows.rows - first);
        float norms[MSENSE_PANEL];
        for (size_t r = 0; r < row_count; r++)
            norms[r] = msense_prepare(kernels, learner->config.metric,
                                      rows.data + (first + r) * rows.width, rows.width,
                                      learner->rows + r * rows.width);
        msense_dot_points(kernels, msense_by_rows(learner->rows, rows.width), row_count,
                          &learner->vectors, 0, count, learner->queue.squares, count);
        for (size_t r = 0; r < row_count; r++) {
            float *squares = learner->queue.squares + r * count;
            kernels->square_dots(norms[r], learner->vectors.norms, squares, count);
            verdicts[first + r] = verdict_on(learner, squares);
            if (observing)
                enqueue(learner, learner->rows + r * rows.width, norms[r], squares,
                        wearers ? wearers[first + r] : 0);
        }
    }
    return MSENSE_OK;
}

msense_status msense_learner_classify(msense_learner *learner, msense_matrix rows,
                                      msense_verdict *verdicts, size_t verdict_count,
                                      msense_error *error) {
    return judge(learner, rows, false, NULL, verdicts, verdict_count, error);
}

msense_status msense_learner_observe(msense_learner *learner, msense_matrix rows,
                                     msense_verdict *verdicts, size_t verdict_count,
                                     msense_error *error) {
    return judge(learner, rows, true, NULL, verdicts, verdict_count, error);
}

msense_status msense_learner_observe_pooled(msense_learner *learner, msense_matrix rows,
                                            const uint32_t *wearers, size_t wearer_count,
                                            msense_verdict *verdicts, size_t verdict_count,
                                            msense_error *error) {
    MSENSE_REQUIRE(wearer_count == rows.rows, "wearers must have one for each of the %zu rows",
                   rows.rows);
    return judge(learner, rows, true, wearers, verdicts, verdict_count, error);
}
