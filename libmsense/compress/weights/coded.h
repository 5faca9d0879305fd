/* A weight matrix on its way into a compressed form. */
#ifndef MSENSE_COMPRESS_WEIGHTS_CODED_H
#define MSENSE_COMPRESS_WEIGHTS_CODED_H

#include "compress/rewrite.h"
#include "train/sort.h"

/* What it is to become. */
typedef struct msense_goal {
    msense_weights source;
    msense_structure structure;
    size_t kept; /* weights in each column */
    msense_coding coding;
    size_t levels;
    msense_rounding_rule rounding;
} msense_goal;

/* The matrices are depth x columns. */
typedef struct msense_coded {
    msense_goal goal;
    size_t depth;
    size_t columns;
    float *exact;   /* in full precision, and 0 where pruned */
    uint8_t *mask;  /* 1 where not pruned */
    float *scales;  /* for each column: the step between uniform levels, or the unit of halves */
    float *table;   /* the shared or hashed levels */
    uint32_t *ties; /* each weight's level there, plus MSENSE_NEGATED for a hashed minus */
    msense_keyed *keys[2]; /* for sorting */
} msense_coded;

#define MSENSE_NEGATED 0x80000000U

static inline bool msense_is_tied(msense_coding coding) {
    return coding == MSENSE_SHARED || coding == MSENSE_HASHED;
}

/* Reads the goal's source, and masks what is pruned in it already. */
msense_status msense_new_coded(const msense_goal *goal, msense_pool *pool, msense_coded *coded,
                               msense_error *error);

/* Keeps that many of the largest weights, or blocks of them, in each column. */
void msense_prune_to(const msense_coded *coded, size_t kept);

/* Chooses the scales, or the table and the ties, for the exact weights. */
void msense_fit_levels(const msense_coded *coded);

/* Writes the weights as their levels give them. A `key` other than 0 draws stochastic ones. */
void msense_round_weights(const msense_coded *coded, uint32_t key, float *out);

/* Of the table for a goal; a few more if its scattered weights turn out to need padding. */
uint64_t msense_goal_bytes(const msense_goal *goal);

/* Gives a stage the table for these rounded weights. A failure shows in the builder's pool. */
void msense_pack_weights(const msense_coded *coded, const float *rounded, msense_builder *builder,
                         msense_stage *stage);

/* 1-D k-means on sorted numbers. Writes up to `count` rising centres, and returns how many. */
size_t msense_find_centres(const msense_keyed *sorted, const float *numbers, size_t total,
                           size_t count, float *centres);

#endif
