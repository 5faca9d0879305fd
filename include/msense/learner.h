/* A classifier that notices what it does not know, and learns it, in memory that you give it.
 *
 * It is an Extreme Value Machine (Rudd et al., 2018) on the rows that a model gives as an
 * embedding. Each of its vectors has a margin: the median of a Weibull that is fitted to the
 * distances to the nearest rows of other classes. A row's novelty is its least distance to a vector
 * in units of that vector's margin. It gets that vector's class, or is unknown above a threshold.
 *
 *     msense_learner_load(state, size, MSENSE_SIMD_BEST, memory, sizeof memory, &learner, &error);
 *     for each embedding:
 *         msense_learner_observe(learner, embedding, &verdict, 1, &error);
 *     when idle:
 *         msense_learner_discover(learner);
 *         msense_learner_learn_within(learner, idle_ticks, step_ticks, clock);
 *         msense_learner_write(learner, write_flash, older_slot, &error);
 *
 * Only teaching takes an allocator. A learner serves one thread at a time, and a call that fails
 * leaves it as it was. */
#ifndef MSENSE_LEARNER_H
#define MSENSE_LEARNER_H

#include "msense/open_set.h"

MSENSE_BEGIN_DECLARATIONS

#define MSENSE_UNKNOWN (-1)
#define MSENSE_ANYONE 0xffffffffU
#define MSENSE_MAX_QUEUE 16384
#define MSENSE_MAX_VECTORS 1048576

typedef struct msense_learner msense_learner;

typedef struct msense_learner_config {
    size_t width;
    msense_metric metric;
    msense_label_type label_type; /* any but boolean */

    /* What the memory has room for. When the vectors are full, a new one replaces the one that
     * stands for the fewest rows in the class that has the most, so no class loses its last. When
     * the queue is, a new row replaces the oldest familiar one if those fill over a quarter of it,
     * and else the oldest. When the classes are, none is discovered. */
    size_t vectors;
    size_t queue;
    size_t classes;
    size_t name_bytes; /* of a class, with the closing zero */
    size_t batch;      /* rows worked on at once, up to 16: more is faster, and changes no result */

    /* A Weibull is fitted to the `tail` nearest rows of other classes or, for 0, to that share. */
    size_t tail;
    float tail_share;

    /* A row covers those of its class that its Weibull of half distances includes with this
     * probability. Rows are kept until all are covered; 1 keeps all. */
    float cover;
    bool average; /* a row that is kept moves to the mean of those that it covers */

    /* FINCH joins no clusters whose means are further apart than `link`, and leaves out rows that
     * are further than `radius` from theirs. Both are shares of the mean margin; of its square, for
     * Euclidean distances. A cluster needs `min_cluster` rows to become a class. */
    float link;
    float radius;
    size_t min_cluster;

    /* A familiar cluster is new all the same if its wearer has another at the same taught class,
     * and it is `contrast` times as far from that class. INFINITY turns that off. */
    float contrast;

    /* New clusters of different wearers make one class if they are within `join` of each other on
     * average, which is measured as `link` is. */
    float join;

    msense_simd simd;
} msense_learner_config;

/* For a microcontroller: the cosine, 128 vectors, a queue of 64 and 32 classes. */
msense_learner_config msense_learner_defaults(size_t width);

/* The bytes that a learner needs, which are the same on every target. */
msense_status msense_learner_size(const msense_learner_config *config, size_t *needed,
                                  msense_error *error);

/* Sets config->vectors to the most that fit in a budget of bytes. */
msense_status msense_learner_fit_budget(msense_learner_config *config, size_t budget,
                                        msense_error *error);

/* Starts a learner without classes. It needs no closing. `unknown` names what it rejects. */
msense_status msense_learner_open(const msense_learner_config *config, const char *unknown,
                                  void *memory, size_t memory_size, msense_learner **learner,
                                  msense_error *error);

/* Learns labelled rows at once. `labels` names their classes, which may be known or new. Vectors
 * from earlier stay as they are. The first lesson needs two classes. */
msense_status msense_learner_teach(msense_learner *learner, const msense_examples *examples,
                                   const char *const *labels, size_t label_count,
                                   const msense_context *context, msense_error *error);

/* Rows are rejected above one novelty, and familiar up to another that is no higher. Both start at
 * 0.5, the half-way point of the paper; msense_rejection_threshold finds better ones. */
msense_status msense_learner_set_thresholds(msense_learner *learner, float rejecting,
                                            float familiar, msense_error *error);

typedef struct msense_verdict {
    int32_t label; /* the number of a class, or MSENSE_UNKNOWN */
    float novelty;
} msense_verdict;

/* Gives a verdict on each row. To observe also queues them, as one wearer's: number 0. */
msense_status msense_learner_classify(msense_learner *learner, msense_matrix rows,
                                      msense_verdict *verdicts, size_t verdict_count,
                                      msense_error *error);
msense_status msense_learner_observe(msense_learner *learner, msense_matrix rows,
                                     msense_verdict *verdicts, size_t verdict_count,
                                     msense_error *error);

/* Observes the rows of several people. `wearers` has any number for each person that stays theirs,
 * or MSENSE_ANYONE where it is not known whose a row is. */
msense_status msense_learner_observe_pooled(msense_learner *learner, msense_matrix rows,
                                            const uint32_t *wearers, size_t wearer_count,
                                            msense_verdict *verdicts, size_t verdict_count,
                                            msense_error *error);

/* Clusters the queue. A large enough cluster is new if its mean is unfamiliar, or by `contrast`;
 * other large ones are dropped, and the rest stay. New ones join those of other wearers, or a class
 * that was discovered in theirs, or make a class named "new 1", "new 2" ... or with a negative
 * number. Returns the number of new classes, which are the last ones. Until all that it admitted
 * has been learnt, this does nothing. */
size_t msense_learner_discover(msense_learner *learner);

/* Takes up to that many of the steps that are pending, and returns how many. A step fits one row's
 * Weibull, or picks one class's vectors. How the steps are split up changes no result. */
size_t msense_learner_learn(msense_learner *learner, size_t steps);

/* Takes the steps that fit in an idle time (OpenSense's Algorithm 2), if each lasts `step` ticks.
 * Given a clock, it counts the time that they really take, and starts none unless one as slow as
 * the slowest so far would end in time. */
size_t msense_learner_learn_within(msense_learner *learner, uint64_t idle, uint64_t step,
                                   uint32_t (*clock)(void));

msense_status msense_learner_rename(msense_learner *learner, size_t label, const char *name,
                                    msense_error *error);

/* These take a class away, so the numbers of later ones fall by 1. Merging gives its vectors to
 * another. Both first take all pending steps. The last class cannot be forgotten. */
msense_status msense_learner_merge(msense_learner *learner, size_t label, size_t into,
                                   msense_error *error);
msense_status msense_learner_forget(msense_learner *learner, size_t label, msense_error *error);

typedef struct msense_learner_info {
    msense_learner_config config;
    float rejecting; /* the thresholds */
    float familiar;
    float margin; /* the mean squared distance that `link` and `radius` are shares of */
    size_t classes;
    size_t vectors;
    size_t queued;
    size_t pending_steps;
    size_t dropped_rows; /* unfamiliar ones so far, because the queue was full */
    size_t dropped_vectors;
    size_t state_size; /* bytes, if saved now */
} msense_learner_info;

msense_learner_info msense_learner_describe(const msense_learner *learner);

/* The name of a class or of MSENSE_UNKNOWN; NULL for any other number. */
const char *msense_learner_name(const msense_learner *learner, int32_t label);

typedef struct msense_vector_info {
    size_t label;
    size_t support;         /* the rows that it stands for */
    msense_weibull weibull; /* of whole distances */
} msense_vector_info;

/* Describes a vector, and writes its `width` numbers. */
msense_status msense_learner_vector(const msense_learner *learner, size_t index, float *out,
                                    size_t out_size, msense_vector_info *vector,
                                    msense_error *error);

/* Appends a snapshot that gives the same verdicts, with the outputs of msense_add_rejection. */
msense_status msense_add_learner(msense_builder *builder, const msense_learner *learner,
                                 msense_error *error);

/* Hands over the whole state, the queue and half-done learning too, in pieces that are multiples of
 * four bytes. `write` returns false on failure. The checksum comes last, so a state that is cut off
 * never loads: keep two slots, overwrite the older, and one always survives a loss of power. */
msense_status msense_learner_write(const msense_learner *learner,
                                   bool (*write)(void *user, const void *data, size_t size),
                                   void *user, msense_error *error);

/* The same into a buffer of at least `state_size` bytes. */
msense_status msense_learner_save(const msense_learner *learner, void *memory, size_t memory_size,
                                  msense_error *error);

/* Of two slots of that size, the one with the later whole state; NULL if neither has one. */
const void *msense_newer_state(const void *first, const void *second, size_t slot_size);

/* The memory that loading a state needs. Bytes after its end are ignored. */
msense_status msense_state_needs(const void *bytes, size_t size, size_t *needed,
                                 msense_error *error);

/* Validates a state in full, and resumes it in `memory`. The bytes are not needed afterwards.
 * A state that is refused may have overwritten that memory. */
msense_status msense_learner_load(const void *bytes, size_t size, msense_simd simd, void *memory,
                                  size_t memory_size, msense_learner **learner,
                                  msense_error *error);

MSENSE_END_DECLARATIONS

#endif
