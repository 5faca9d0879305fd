/* A learner's config and its memory. */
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
