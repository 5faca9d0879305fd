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

    /* Of the cluster that it was discovered in, and all 0 if it was taught. */
    float spread;
    uint32_t wearer;
    uint32_t people; /* the clusters that were joined, this one included */
} msense_extreme;

/* What is known of a row in the queue. Saved as it is. */
typedef struct msense_arrival {
    uint32_t time; /* in changes */
    uint32_t wearer;
    uint32_t is_familiar;
} msense_arrival;

#define MSENSE_NO_CLASS UINT32_MAX

/* A cluster on its way to a class. A group of them goes by its first, which speaks for all. */
typedef struct msense_candidate {
    uint32_t wearer;  /* of most of its rows */
    uint32_t nearest; /* vector */
    float novelty;    /* the square to that vector, in its margins */
    uint32_t group;
    uint32_t people; /* the clusters that it speaks for; 0 if it is not admitted */
    uint32_t label;  /* of the class that they go to */
    float square;    /* to that class */
} msense_candidate;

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
    msense_boundary familiar;

    msense_lesson queue; /* its rows without a label wait to be clustered */
    msense_arrival *arrivals;

    msense_clustering clustering;
    msense_candidate *candidates; /* one for each cluster */
    float *rows;                  /* scratch for `batch` of them */
};

static inline size_t msense_words_for(size_t bits) {
    return (bits + 31) / 32;
}

static inline bool msense_has_bit(const uint32_t *words, size_t bit) {
    return words[bit / 32] >> bit % 32 & 1;
}

static inline char *msense_name_at(const msense_learner *learner, size_t place) {
    return learner->names + place * learner->config.name_bytes;
}

/* learner.c */

/* For lessons of up to `rows` rows, and `class_rows` in one class. */
msense_lesson msense_place_lesson(msense_layout *layout, const msense_learner_config *config,
                                  size_t rows, size_t class_rows, size_t batch);

/* verdicts.c */

/* Of a row's least square to a vector, weighted for the familiar boundary. */
bool msense_is_familiar(const msense_learner *learner, float least);

/* discover.c */

/* Writes the squares from a cluster's mean to each of the points. */
void msense_square_mean(const msense_learner *learner, size_t cluster, const msense_points *points,
                        float *squares);

/* join.c */

/* Groups the admitted candidates whose mean square is below `limit`, and gives a group the label
 * of a class that was discovered earlier if it belongs there. That spoils the clusters' means. */
void msense_join_candidates(msense_learner *learner, float limit);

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
