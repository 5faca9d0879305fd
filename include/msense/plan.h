/* Choosing where stages run. docs/planning.md has the cost model.
 *
 * Site 0 is home: the samples arrive there and the results are wanted there, so its wake, call and
 * transfers are usually free. As in a split (offload.h), the neighbouring stages that share a site
 * make one call, which takes its inputs from home and brings its results back. */
#ifndef MSENSE_PLAN_H
#define MSENSE_PLAN_H

#include "msense/cost.h"

MSENSE_BEGIN_DECLARATIONS

#define MSENSE_MAX_SITES 6

/* What one inference asks of one stage. */
typedef struct msense_demand {
    uint32_t input; /* as in msense_stage_info */
    uint32_t second_input;
    bool delivered;              /* it writes an output */
    double bytes;                /* that it writes */
    double memory;               /* bytes of its weights and tables */
    double ms[MSENSE_MAX_SITES]; /* INFINITY where it cannot run */
} msense_demand;

/* Fills in all but the times, from the terms of one inference, which have a row for each stage. */
msense_status msense_list_demands(const msense_model *model, msense_matrix terms,
                                  msense_demand *demands, size_t demands_size, msense_error *error);

typedef struct msense_app {
    const msense_site *sites;
    size_t site_count;
    const msense_demand *stages;
    size_t stage_count;
    double input_bytes;
    double limit_ms; /* for one inference; may be INFINITY */
} msense_app;

/* What one inference costs. It is INFINITY where a stage cannot run. */
typedef struct msense_estimate {
    double ms;
    double mj;
    double site_ms[MSENSE_MAX_SITES]; /* with calls and transfers, but without waking */
    double site_mj[MSENSE_MAX_SITES];
    uint32_t awake; /* a bit for each site */
    bool fits;      /* in each site's memory */
} msense_estimate;

/* `places` has a site for each stage. */
msense_status msense_estimate_placement(const msense_app *app, const int32_t *places, size_t stages,
                                        msense_estimate *estimate, msense_error *error);

/* MAUI (Cuervo and others, 2010): writes the placement of least energy that fits and meets the
 * limit, and fails if there is none. The problem is NP-hard, so the search gives up its proof after
 * about a second; the placement is then the best that it found, and `proven` is false. */
msense_status msense_plan_app(const msense_app *app, msense_allocator allocator, int32_t *chosen,
                              size_t chosen_size, bool *proven, msense_error *error);

/* One way to run an inference of an app, such as a placement. */
typedef struct msense_way {
    uint32_t app;
    uint32_t awake;
    float mj; /* without waking */
    float busy_ms[MSENSE_MAX_SITES];
} msense_way;

#define MSENSE_MAX_WAYS 256 /* of one app */

/* Lists the placements that are worth offering to the scheduler: of those that change site at most
 * once, and of MAUI's for each set of sites, all that fit, meet the limit and are beaten by no
 * other. `ways` needs room for MSENSE_MAX_WAYS, and `chosen` for as many placements. Each way's
 * `app` is 0, for the caller to set. */
msense_status msense_list_ways(const msense_app *app, msense_allocator allocator, msense_way *ways,
                               size_t ways_size, int32_t *chosen, size_t chosen_size,
                               size_t *listed, msense_error *error);

/* The inferences that several apps need within one period. */
typedef struct msense_workload {
    const msense_way *ways; /* those of app 0, then those of app 1, and so on */
    size_t way_count;
    const uint32_t *jobs; /* per app */
    size_t app_count;
    const float *capacity_ms; /* per site: how long it may be busy */
    const float *wake_mj;     /* per site: paid once if a job needs it awake */
    size_t site_count;
} msense_workload;

/* The memory that msense_schedule needs. It may have any alignment. */
msense_status msense_schedule_size(const msense_workload *workload, size_t *needed,
                                   msense_error *error);

/* LEO (Georgiev and others, 2016): writes how many jobs take each way, for little energy in all and
 * with no site over its capacity. It fails if it finds no such counts. It is a heuristic that does
 * not allocate, so a DSP can run it again whenever the load or the link changes. */
msense_status msense_schedule(const msense_workload *workload, void *memory, size_t memory_size,
                              int32_t *chosen, size_t chosen_size, msense_error *error);

MSENSE_END_DECLARATIONS

#endif
