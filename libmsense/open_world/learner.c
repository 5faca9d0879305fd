/* A learner's memory, and its verdicts. */
#include "open_world/learner.h"

/* For the struct, whose own size depends on the target. */
enum { HEADER_BYTES = 640 };
_Static_assert(sizeof(msense_learner) <= HEADER_BYTES, "the header must hold the learner");

/* So that any target can address it, and a word can hold the size of its state. */
enum { MOST_BYTES = 1 << 30 };

msense_learner_config msense_learner_defaults(size_t width) {
    return (msense_learner_config){
        .width = width,
        .vectors = 128,
        .queue = 64,
        .classes = 32,
        .name_bytes = 32,
        .batch = 1,
        .tail_share = 0.4F,
        .cover = 0.5F,
        .average = true,
        .link = 0.11F,
        .radius = 0.5F,
        .min_cluster = 8,
        .contrast = 1.25F,
        .join = 0.9F,
    };
}

static msense_status require_range(const char *name, size_t value, size_t least, size_t most,
                                   msense_error *error) {
    MSENSE_REQUIRE(least <= value && value <= most, "%s must be from %zu to %zu, not %zu", name,
                   least, most, value);
    return MSENSE_OK;
}

static msense_status check_config(const msense_learner_config *config, msense_error *error) {
    MSENSE_REQUIRE((unsigned)config->metric <= MSENSE_POLAR, "metric is unknown");
    MSENSE_REQUIRE((unsigned)config->label_type <= MSENSE_LABEL_REAL,
                   "label_type must be text, integer or real");
    MSENSE_TRY(require_range("width", config->width, 1, MSENSE_MAX_WIDTH, error));
    MSENSE_TRY(require_range("classes", config->classes, 2, MSENSE_MAX_CLASSES, error));
    MSENSE_TRY(
        require_range("vectors", config->vectors, config->classes, MSENSE_MAX_VECTORS, error));
    MSENSE_TRY(require_range("queue", config->queue, 2, MSENSE_MAX_QUEUE, error));
    MSENSE_TRY(require_range("min_cluster", config->min_cluster, 2, config->queue, error));
    MSENSE_TRY(require_range("name_bytes", config->name_bytes, 16, 4096, error));
    MSENSE_TRY(require_range("batch", config->batch, 1, MSENSE_PANEL, error));
    MSENSE_TRY(require_range("tail", config->tail, 0, INT32_MAX, error));
    MSENSE_REQUIRE(config->name_bytes % 4 == 0, "name_bytes must be a multiple of 4");
    MSENSE_REQUIRE(config->tail_share > 0 && config->tail_share <= 1,
                   "the tail's share must be above 0, and at most 1");
    MSENSE_REQUIRE(config->cover > 0 && config->cover <= 1, "cover must be above 0, and at most 1");
    MSENSE_REQUIRE(config->link >= 0 && config->radius > 0,
                   "link must be 0 or more, and radius above 0");
    MSENSE_REQUIRE(config->contrast >= 1, "contrast must be 1 or more");
    MSENSE_REQUIRE(config->join >= 0, "join must be 0 or more");
    return MSENSE_OK;
}

msense_lesson msense_place_lesson(msense_layout *layout, const msense_learner_config *config,
                                  size_t rows, size_t class_rows, size_t batch) {
    const uint64_t words = msense_words_for(class_rows);
    msense_lesson lesson = {.points = msense_place_points(layout, rows, config->width),
                            .words = (size_t)words,
                            .batch = batch};
    lesson.extremes = MSENSE_PLACE(layout, msense_extreme, rows);
    lesson.covers = MSENSE_PLACE(layout, uint32_t, rows * words);
    lesson.uncovered = MSENSE_PLACE(layout, uint32_t, words);
    lesson.squares = MSENSE_PLACE(layout, float, ((uint64_t)config->vectors + rows) * batch);
    lesson.peers = MSENSE_PLACE(layout, float, class_rows);
    return lesson;
}

static msense_learner place(msense_layout *layout, const msense_learner_config *config,
                            const msense_kernels *kernels) {
    msense_learner learner = {.config = *config, .kernels = kernels};
    msense_layout_take(layout, HEADER_BYTES);
    learner.names = MSENSE_PLACE(layout, char, (config->classes + 1) * config->name_bytes);
    learner.class_sizes = MSENSE_PLACE(layout, uint32_t, config->classes);
    learner.vectors = msense_place_points(layout, config->vectors, config->width);
    learner.extremes = MSENSE_PLACE(layout, msense_extreme, config->vectors);
    learner.rejecting = (msense_boundary){0.5F, MSENSE_PLACE(layout, float, config->vectors)};
    learner.familiar = (msense_boundary){0.5F, MSENSE_PLACE(layout, float, config->vectors)};
    learner.queue =
        msense_place_lesson(layout, config, config->queue, config->queue, config->batch);
    learner.arrivals = MSENSE_PLACE(layout, msense_arrival, config->queue);
    learner.clustering =
        msense_place_clustering(layout, config->queue, config->width, config->batch, kernels);
    learner.candidates = MSENSE_PLACE(layout, msense_candidate, config->queue / 2);
    learner.rows = MSENSE_PLACE(layout, float, config->batch * config->width);
    return learner;
}

msense_status msense_learner_size(const msense_learner_config *config, size_t *needed,
                                  msense_error *error) {
    MSENSE_TRY(check_config(config, error));
    msense_layout layout = msense_layout_over(NULL, MSENSE_POINTS_ALIGNMENT);
    place(&layout, config, NULL);
    MSENSE_REQUIRE(layout.used < MOST_BYTES, "a learner must take less than 1 GiB");
    return msense_layout_size(&layout, needed, error);
}

msense_status msense_learner_fit_budget(msense_learner_config *config, size_t budget,
                                        msense_error *error) {
    msense_learner_config trial = *config;
    trial.vectors = trial.classes;
    size_t size;
    MSENSE_TRY(msense_learner_size(&trial, &size, error));
    MSENSE_REQUIRE(size <= budget,
                   "memory: %zu bytes are too few; a queue of %zu and %zu classes need %zu with "
                   "rows of %zu",
                   budget, trial.queue, trial.classes, size, trial.width);
    config->vectors = trial.vectors;
    for (size_t more = MSENSE_MAX_VECTORS; more > 0; more /= 2) {
        trial.vectors = config->vectors + more;
        if (msense_learner_size(&trial, &size, NULL) == MSENSE_OK && size <= budget)
            config->vectors = trial.vectors;
    }
    return MSENSE_OK;
}

msense_status msense_learner_open(const msense_learner_config *config, const char *unknown,
                                  void *memory, size_t memory_size, msense_learner **learner,
                                  msense_error *error) {
    size_t needed;
    const msense_kernels *kernels;
    MSENSE_TRY(msense_learner_size(config, &needed, error));
    MSENSE_TRY(msense_find_kernels(config->simd, &kernels, error));
    MSENSE_TRY(msense_check_memory("memory", memory, memory_size, needed, error));
    MSENSE_TRY(msense_check_name(config, unknown, error));
    msense_layout layout = msense_layout_over(memory, MSENSE_POINTS_ALIGNMENT);
    *learner = (msense_learner *)layout.start;
    **learner = place(&layout, config, kernels);
    msense_put_name(*learner, 0, unknown);
    return MSENSE_OK;
}

msense_learner_info msense_learner_describe(const msense_learner *learner) {
    return (msense_learner_info){
        .config = learner->config,
        .rejecting = learner->rejecting.threshold,
        .familiar = learner->familiar.threshold,
        .margin = msense_mean_margin(learner),
        .classes = learner->classes,
        .vectors = learner->vectors.count,
        .queued = learner->queue.points.count,
        .pending_steps = msense_steps_left(&learner->queue),
        .dropped_rows = learner->dropped_rows,
        .dropped_vectors = learner->dropped_vectors,
        .state_size = msense_state_size(learner),
    };
}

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
