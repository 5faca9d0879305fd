/* Turning counted work into modelled time and energy. */
#ifndef MSENSE_COST_H
#define MSENSE_COST_H

#include "msense/model.h"

MSENSE_BEGIN_DECLARATIONS

typedef struct msense_processor {
    double ticks_per_second; /* packets, instructions or nanoseconds */
    double active_mw;
} msense_processor;

typedef struct msense_cost {
    double ms;
    double mj;
} msense_cost;

msense_cost msense_cost_of(const msense_processor *processor, double ticks);

/* Somewhere that stages can run, with what it costs the device to use it. */
typedef struct msense_site {
    double active_mw;    /* while stages run there */
    msense_cost wake;    /* once, however often an inference goes there */
    msense_cost call;    /* for each run of neighbouring stages */
    msense_cost send;    /* for each byte on its way there */
    msense_cost receive; /* and back */
    double memory;       /* bytes of weights and tables that it can hold; may be INFINITY */
    size_t via;          /* an earlier site that has to be awake as well, or 0 */
} msense_site;

/* While data moves, a radio draws base_mw, and more in proportion to the speed (Huang and others,
 * 2012). Afterwards it stays awake for a tail. */
typedef struct msense_radio {
    double up_mbps;
    double down_mbps;
    double round_trip_ms;
    double base_mw;
    double up_mw_per_mbps;
    double down_mw_per_mbps;
    double wake_ms;
    double wake_mw;
    double tail_ms;
    double tail_mw;
} msense_radio;

/* A server behind a radio that is used every `interval_ms`. Where that is within the tail, the
 * radio never sleeps: it draws the tail's power throughout, and needs no waking. */
msense_site msense_radio_site(const msense_radio *radio, double interval_ms);

/* What a stage's time is taken to be a weighted sum of. */
typedef enum msense_term {
    MSENSE_TERM_CALLS,      /* clips or windows in which it had rows */
    MSENSE_TERM_PRODUCTS,   /* operations of matrix products, but for those on a recurrent state */
    MSENSE_TERM_OPERATIONS, /* all others */
    MSENSE_TERM_PADDING,    /* those that rounding a layer's channels up to 16 adds */
    MSENSE_TERM_STEPS,      /* a layer's pixels or time steps; otherwise rows */
    MSENSE_TERM_READ,       /* numbers */
    MSENSE_TERM_WRITTEN,
    MSENSE_TERM_BEYOND_L1, /* bytes of weights that are read, and do not stay in 32 KB of cache */
    MSENSE_TERM_BEYOND_L2, /* nor in 768 KB */
    MSENSE_TERM_COUNT
} msense_term;

/* Runs the clips here, since gates make the work depend on the data, and writes the terms of each
 * stage in turn. `inferences` is the number of clips, or of the first output's sliding windows. */
msense_status msense_count_terms(const msense_model *model, const msense_matrix *clips,
                                 size_t count, msense_allocator allocator, float *out,
                                 size_t out_size, size_t *inferences, msense_error *error);

#define MSENSE_MAX_RATES 10

/* Writes a rate for each column of `terms`, none of them negative, such that the rows' weighted
 * sums have the least squared relative error against what was measured. */
msense_status msense_fit_rates(msense_matrix terms, const double *measured, size_t measured_count,
                               float *out, size_t out_size, msense_error *error);

MSENSE_END_DECLARATIONS

#endif
