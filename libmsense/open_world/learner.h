/* The inside of a learner. All distances here are squared. */
#ifndef MSENSE_OPEN_WORLD_LEARNER_H
#define MSENSE_OPEN_WORLD_LEARNER_H

#include "msense/learner.h"
#include "open_world/finch.h"

/* What is known of an extreme vector, or of a row that may become one. Saved as it is. */
typedef struct msense_extreme {
    uint32_t label;
    uint32_t support; /* rows that it was the first to cover */
    msense_weibull weibull;
    float spread; /* of the cluster that it was discovered in; 0 if it was taught */
} msense_extreme;

/* Rows to learn from. The first `labelled` are sorted by class, and are taken in two passes. */
typedef struct msense_lesson {
    msense_points points;
    msense_extreme *extremes;
    size_t labelled;
    size_t fitted;  /* rows that have their Weibull and their bits */
    size_t settled; /* rows whose class has its vectors */

    /* For each row, `words` of bits: the rows of its class that it covers. */
    uint32_t *covers;
    uint32_t *uncovered;
    size_t words;

    float *squares; /* for `batch` rows, to each vector and each labelled row */
    size_t batch;
    float *peers; /* those of one row to its class */
} msense_lesson;

/* The novelty above which a row is unfamiliar, and each vector's 1 / margin for that purpose. */
typedef struct msense_boundary {
    float threshold;
    float *weights;
} msense_boundary;

struct msense_learner {
    msense_learner_config config;
    const msense_kernels *kernels;
    uint32_t changes; /* dates the queue's rows and saved states; it may wrap round */
    uint32_t dropped_rows;
    uint32_t dropped_vectors;
    uint32_t discoveries; /* numbers their names */

    size_t classes;
    char *names;           /* that of the unknown, and then each class's */
    uint32_t *class_sizes; /* in vectors */

    msense_points vectors;
    msense_extreme *extremes;
    msense_boundary rejecting;
    msense_boundary queuing;

    msense_lesson queue; /* its rows without a label wait to be clustered */
    uint32_t *arrivals;

    msense_clustering clustering;
    float *rows; /* scratch for `batch` of them */
};

static inline size_t msense_words_for(size_t bits) {
    return (bits + 31) / 32;
}

static inline char *msense_name_at(const msense_learner *learner, size_t place) {
    return learner->names + place * learner->config.name_bytes;
}

static inline bool msense_same_text(const char *a, const char *b) {
    return strlen(a) == strlen(b) && memcmp(a, b, strlen(a)) == 0;
}

/* learner.c */

/* For lessons of up to `rows` rows, and `class_rows` in one class. */
msense_lesson msense_place_lesson(msense_layout *layout, const msense_learner_config *config,
                                  size_t rows, size_t class_rows, size_t batch);

/* Whether a row with these squares to the vectors belongs in the queue. */
bool msense_is_unfamiliar(const msense_learner *learner, const float *squares);

/* classes.c */

/* The place of a name: 0 for that of the unknown, 1 + a class's number, or SIZE_MAX for none. */
size_t msense_find_name(const msense_learner *learner, const char *name);

/* Requires a name that fits. */
msense_status msense_check_name(const msense_learner_config *config, const char *name,
                                msense_error *error);
void msense_put_name(msense_learner *learner, size_t place, const char *name);
uint32_t msense_new_class(msense_learner *learner, const char *name);

/* vectors.c */

/* Derives a vector's weights from its extreme and the thresholds. */
void msense_weigh(msense_learner *learner, size_t index);

/* Keeps a prepared row as a vector, by the rule for a full memory. */
void msense_keep_vector(msense_learner *learner, msense_extreme extreme, const float *row,
                        float norm);
float msense_mean_margin(const msense_learner *learner);

/* The square that a Weibull exceeds with probability e^-hazard. */
float msense_square_at(const msense_kernels *kernels, msense_weibull weibull, float hazard);

/* lesson.c */

/* Fits up to `rows` more rows, and returns how many. It leaves the learner as it is. */
size_t msense_fit_rows(const msense_learner *learner, msense_lesson *lesson, size_t rows);

/* Picks and keeps the vectors of the next class, once all rows are fitted. */
void msense_settle_class(msense_learner *learner, msense_lesson *lesson);

size_t msense_steps_left(const msense_lesson *lesson);

/* state.c */

size_t msense_state_size(const msense_learner *learner);

#endif
