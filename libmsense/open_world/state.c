/* The saved state, as docs/open-world.md specifies it.
 *
 * One walk over the learner serves to measure, to write and to read it, so they cannot disagree. */
#include "model/format.h"
#include "open_world/learner.h"

#define MAGIC 0x776f736dU /* "msow" */
enum { VERSION = 1 };
enum { MAGIC_WORD, VERSION_WORD, SIZE_WORD, CHANGES_WORD, PREFACE_WORDS };

typedef struct cursor {
    const uint8_t *source;                                    /* if reading */
    bool (*write)(void *user, const void *data, size_t size); /* if writing */
    void *user;
    uint64_t done; /* bytes */
    uint64_t size;
    uint32_t checksum;
    bool failed;
} cursor;

static void pass(cursor *c, void *data, size_t size) {
    c->failed |= size > c->size - c->done;
    if (c->failed || size == 0)
        return;
    if (c->source)
        memcpy(data, c->source + c->done, size);
    if (c->write) {
        c->checksum = msense_adler(c->checksum, data, size);
        c->failed = !c->write(c->user, data, size);
    }
    c->done += size;
}

static size_t pass_count(cursor *c, size_t count) {
    uint32_t word = (uint32_t)count;
    pass(c, &word, sizeof word);
    return word;
}

/* A value that is out of range becomes one that is too, but that any enum can hold. */
static unsigned pass_choice(cursor *c, unsigned choice) {
    return (unsigned)msense_min(pass_count(c, choice), 127);
}

static void pass_config(cursor *c, msense_learner_config *config) {
    size_t *const counts[] = {&config->width,   &config->vectors,    &config->queue,
                              &config->classes, &config->name_bytes, &config->batch,
                              &config->tail,    &config->min_cluster};
    float *const reals[] = {&config->tail_share, &config->cover,    &config->link,
                            &config->radius,     &config->contrast, &config->join};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        *counts[i] = pass_count(c, *counts[i]);
    for (size_t i = 0; i < sizeof reals / sizeof *reals; i++)
        pass(c, reals[i], sizeof(float));
    config->metric = (msense_metric)pass_choice(c, config->metric);
    config->label_type = (msense_label_type)pass_choice(c, config->label_type);
    config->average = pass_count(c, config->average) != 0;
}

/* For a count of what the learner holds, which must not lead outside its memory. */
static size_t pass_up_to(cursor *c, size_t count, size_t most) {
    count = pass_count(c, count);
    c->failed |= count > most;
    return c->failed ? 0 : count;
}

static void pass_points(cursor *c, msense_learner *learner, msense_points *points,
                        size_t capacity) {
    const msense_metric metric = learner->config.metric;
    const size_t count = pass_up_to(c, points->count, capacity);
    float *row = learner->rows;
    for (size_t i = 0; i < count && !c->failed; i++) {
        if (c->write)
            msense_get_point(points, i, row);
        pass(c, row, points->width * sizeof *row);
        if (c->source && !c->failed) {
            const float norm = learner->kernels->prepare_row(row, points->width, false, row);
            c->failed = !(norm <= MSENSE_MOST_SQUARE / 4);
            msense_put_point(points, msense_new_point(points), row,
                             msense_norm_for(metric, row, points->width, norm));
        }
    }
}

static void pass_queue(cursor *c, msense_learner *learner) {
    msense_lesson *queue = &learner->queue;
    pass_points(c, learner, &queue->points, learner->config.queue);
    pass(c, learner->arrivals, queue->points.count * sizeof *learner->arrivals);
    queue->labelled = pass_up_to(c, queue->labelled, queue->points.count);
    queue->fitted = pass_up_to(c, queue->fitted, queue->labelled);
    queue->settled = pass_up_to(c, queue->settled, queue->fitted);
    pass(c, queue->extremes, queue->labelled * sizeof *queue->extremes);
    pass(c, queue->covers, queue->fitted * queue->words * sizeof *queue->covers);
}

static void pass_contents(cursor *c, msense_learner *learner) {
    pass(c, &learner->rejecting.threshold, sizeof(float));
    pass(c, &learner->familiar.threshold, sizeof(float));
    pass(c, &learner->dropped_rows, sizeof(uint32_t));
    pass(c, &learner->dropped_vectors, sizeof(uint32_t));
    pass(c, &learner->discoveries, sizeof(uint32_t));
    learner->classes = pass_up_to(c, learner->classes, learner->config.classes);
    pass(c, learner->names, (learner->classes + 1) * learner->config.name_bytes);
    pass_points(c, learner, &learner->vectors, learner->config.vectors);
    pass(c, learner->extremes, learner->vectors.count * sizeof *learner->extremes);
    pass_queue(c, learner);
}

/* Takes a copy of the learner, since the walk assigns what it passes. */
static void pass_out(cursor *c, msense_learner learner, size_t size) {
    uint32_t preface[PREFACE_WORDS] = {MAGIC, VERSION, (uint32_t)size, learner.changes};
    pass(c, preface, sizeof preface);
    pass_config(c, &learner.config);
    pass_contents(c, &learner);
    pass_count(c, c->checksum);
}

size_t msense_state_size(const msense_learner *learner) {
    cursor measuring = {.size = UINT64_MAX};
    pass_out(&measuring, *learner, 0);
    return (size_t)measuring.done;
}

msense_status msense_learner_write(const msense_learner *learner,
                                   bool (*write)(void *user, const void *data, size_t size),
                                   void *user, msense_error *error) {
    cursor c = {.write = write, .user = user, .size = msense_state_size(learner), .checksum = 1};
    pass_out(&c, *learner, (size_t)c.size);
    return c.failed ? MSENSE_FAIL(error, MSENSE_CANCELLED, "the state could not be written")
                    : MSENSE_OK;
}

static bool append(void *user, const void *data, size_t size) {
    uint8_t **next = (uint8_t **)user;
    *next = (uint8_t *)memcpy(*next, data, size) + size;
    return true;
}

msense_status msense_learner_save(const msense_learner *learner, void *memory, size_t memory_size,
                                  msense_error *error) {
    uint8_t *next = memory;
    MSENSE_TRY(
        msense_check_memory("memory", memory, memory_size, msense_state_size(learner), error));
    return msense_learner_write(learner, append, (void *)&next, error);
}

static msense_status damaged(const char *how, msense_error *error) {
    return MSENSE_FAIL(error, MSENSE_BAD_MODEL, "the learner's state is %s", how);
}

/* Checks that a state is whole. Leaves the cursor after its preface, and ending at its checksum. */
static msense_status open_state(const void *bytes, size_t size, cursor *c, uint32_t *changes,
                                msense_error *error) {
    uint32_t preface[PREFACE_WORDS] = {0};
    uint32_t checksum;
    *c = (cursor){.source = bytes, .size = bytes ? size : 0};
    pass(c, preface, sizeof preface);
    if (preface[MAGIC_WORD] != MAGIC)
        return MSENSE_FAIL(error, MSENSE_BAD_MODEL, "this is not the state of an msense learner");
    if (preface[VERSION_WORD] != VERSION)
        return MSENSE_FAIL(error, MSENSE_UNSUPPORTED,
                           "the learner's state has version %zu, and this msense reads %zu",
                           (size_t)preface[VERSION_WORD], (size_t)VERSION);
    if (preface[SIZE_WORD] > size || preface[SIZE_WORD] < sizeof preface + sizeof checksum)
        return damaged("cut short", error);
    c->size = preface[SIZE_WORD] - sizeof checksum;
    memcpy(&checksum, c->source + c->size, sizeof checksum);
    if (checksum != msense_adler(1, bytes, (size_t)c->size))
        return damaged("damaged: its checksum is wrong", error);
    *changes = preface[CHANGES_WORD];
    return MSENSE_OK;
}

const void *msense_newer_state(const void *first, const void *second, size_t slot_size) {
    cursor c;
    uint32_t changes[2];
    const bool has_first = open_state(first, slot_size, &c, &changes[0], NULL) == MSENSE_OK;
    if (open_state(second, slot_size, &c, &changes[1], NULL) != MSENSE_OK)
        return has_first ? first : NULL;
    return has_first && changes[0] - changes[1] <= INT32_MAX ? first : second;
}

static msense_status read_config(cursor *c, msense_learner_config *config, size_t *needed,
                                 msense_error *error) {
    *config = (msense_learner_config){0};
    pass_config(c, config);
    const msense_status status = msense_learner_size(config, needed, error);
    return c->failed || status == MSENSE_BAD_ARGUMENT
               ? damaged("invalid: a setting is out of range", error)
               : status;
}

msense_status msense_state_needs(const void *bytes, size_t size, size_t *needed,
                                 msense_error *error) {
    cursor c;
    uint32_t changes;
    msense_learner_config config;
    MSENSE_TRY(open_state(bytes, size, &c, &changes, error));
    return read_config(&c, &config, needed, error);
}

static bool names_are_sound(const msense_learner *learner) {
    for (size_t place = 0; place <= learner->classes; place++) {
        const char *name = msense_name_at(learner, place);
        if (name[learner->config.name_bytes - 1] != '\0' ||
            msense_find_name(learner, name) != place)
            return false;
    }
    return true;
}

static bool is_sound(const msense_learner *learner, msense_extreme extreme, bool fitted) {
    const msense_weibull weibull = extreme.weibull;
    return extreme.label < learner->classes && extreme.spread >= 0 && isfinite(extreme.spread) &&
           (extreme.spread == 0 || extreme.people > 0) &&
           (!fitted || (weibull.shape > 0 && weibull.shape <= MSENSE_MAX_SHAPE &&
                        weibull.scale > 0 && weibull.scale <= 2 * MSENSE_MOST_SQUARE));
}

/* Counts the classes' vectors. Each class must have one or be about to get one, and those that are
 * being learnt need vectors of another class to measure their margins to. */
static bool classes_are_sound(msense_learner *learner) {
    const msense_lesson *queue = &learner->queue;
    memset(learner->class_sizes, 0, learner->classes * sizeof *learner->class_sizes);
    for (size_t i = 0; i < learner->vectors.count; i++) {
        if (!is_sound(learner, learner->extremes[i], true))
            return false;
        learner->class_sizes[learner->extremes[i].label]++;
    }
    size_t classes = 0;
    for (size_t c = 0; c < learner->classes; c++)
        classes += learner->class_sizes[c] > 0;
    for (size_t row = 0; row < queue->labelled; row++) {
        const uint32_t label = queue->extremes[row].label;
        const bool is_first = row == 0 || label > queue->extremes[row - 1].label;
        if (!is_sound(learner, queue->extremes[row], row < queue->fitted) ||
            (!is_first && (label < queue->extremes[row - 1].label || row == queue->settled)) ||
            learner->class_sizes[label] == learner->vectors.count)
            return false;
        classes += is_first && row >= queue->settled && learner->class_sizes[label] == 0;
    }
    return classes == learner->classes && (learner->classes > 0 || queue->points.count == 0) &&
           (queue->settled == 0 ||
            (queue->settled < queue->fitted && queue->fitted == queue->labelled));
}

/* Or else a class could be left without a vector. */
static bool rows_cover_themselves(const msense_lesson *queue) {
    for (size_t row = 0, start = 0; row < queue->fitted; row++) {
        start = queue->extremes[row].label == queue->extremes[start].label ? start : row;
        if (!msense_has_bit(queue->covers + row * queue->words, row - start))
            return false;
    }
    return true;
}

msense_status msense_learner_load(const void *bytes, size_t size, msense_simd simd, void *memory,
                                  size_t memory_size, msense_learner **learner,
                                  msense_error *error) {
    cursor c;
    uint32_t changes;
    size_t needed;
    msense_learner_config config;
    msense_learner *loaded;
    MSENSE_TRY(open_state(bytes, size, &c, &changes, error));
    MSENSE_TRY(read_config(&c, &config, &needed, error));
    config.simd = simd;
    MSENSE_TRY(msense_learner_open(&config, "", memory, memory_size, &loaded, error));
    pass_contents(&c, loaded);
    if (c.failed || c.done != c.size || !names_are_sound(loaded) || !classes_are_sound(loaded) ||
        !rows_cover_themselves(&loaded->queue) ||
        msense_learner_set_thresholds(loaded, loaded->rejecting.threshold,
                                      loaded->familiar.threshold, NULL) != MSENSE_OK)
        return damaged("invalid: its contents disagree", error);
    loaded->changes = changes;
    *learner = loaded;
    return MSENSE_OK;
}
