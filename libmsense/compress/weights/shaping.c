/* First the matrix is pruned along the schedule. Then its levels are fitted, and from there on
 * either they learn, if weights are tied to them, or else the exact weights learn from the
 * gradients of the rounded ones. */
#include "compress/weights/shaping.h"

#include "compress/retrain.h"
#include "train/network/layer.h"

typedef struct shaping {
    msense_constraint constraint;
    msense_coded coded;
    const msense_kernels *kernels;
    const msense_weights_config *config;
    size_t first_kept;
    bool has_levels;
    size_t steps;
    msense_random random;
    msense_parameters levels; /* whose values are the table */
    float *rounded;
} shaping;

static void end_pruning(shaping *s) {
    msense_prune_to(&s->coded, s->coded.goal.kept);
    msense_fit_levels(&s->coded);
    s->has_levels = true;
}

static void follow_schedule(shaping *s, double done) {
    const msense_weights_config *config = s->config;
    const size_t kept = s->coded.goal.kept;
    if (done >= config->end) {
        end_pruning(s);
    } else if (done >= config->begin && s->steps++ % config->interval == 0) {
        const double left =
            msense_left_to_prune((done - config->begin) / (config->end - config->begin));
        msense_prune_to(&s->coded, kept + (size_t)(left * (double)(s->first_kept - kept)));
    }
}

/* A level's gradient is the sum of those of its weights. A shared level moves thousands of them the
 * same way, so it takes smaller steps. */
static void descend_levels(const shaping *s, const msense_descent *descent,
                           const float *gradients) {
    const msense_coded c = s->coded;
    float *sums = memset(s->levels.gradients, 0, s->levels.count * sizeof *sums);
    for (size_t i = 0; i < c.depth * c.columns; i++) {
        const msense_setting gradient = {.real = gradients[i]};
        if (c.mask[i])
            sums[c.ties[i] & ~MSENSE_NEGATED] +=
                (msense_setting){gradient.count ^ (c.ties[i] & MSENSE_NEGATED)}.real;
    }
    msense_descent own = *descent;
    if (c.goal.coding == MSENSE_SHARED) {
        own.rate /= 10;
        own.shrink = 1;
    }
    s->kernels->training->descend(&own, &s->levels);
}

/* A weight that strayed far beyond its last level would take long to come back. */
static void keep_near_levels(const msense_coded *coded) {
    const msense_coded c = *coded;
    const float steps = (float)c.goal.levels / 2;
    for (float *row = c.exact; row < c.exact + c.depth * c.columns; row += c.columns)
        for (size_t i = 0; i < c.columns; i++) {
            const float limit = steps * c.scales[i];
            const float below = row[i] < limit ? row[i] : limit;
            row[i] = below > -limit ? below : -limit;
        }
}

static void descend_exact(const shaping *s, const msense_descent *descent,
                          msense_parameters exact) {
    const msense_coded c = s->coded;
    exact.values = c.exact;
    s->kernels->training->descend(descent, &exact);
    for (size_t i = 0; c.goal.structure != MSENSE_FULL && i < exact.count; i++)
        c.exact[i] *= (float)c.mask[i];
    if (s->has_levels && c.goal.levels > 0)
        keep_near_levels(&c);
    if (s->has_levels && c.goal.levels == 2)
        msense_fit_levels(&c);
}

static void descend(msense_constraint *self, const msense_descent *descent,
                    const msense_parameters *weights, double done) {
    shaping *s = (shaping *)self;
    if (s->has_levels && msense_is_tied(s->coded.goal.coding))
        descend_levels(s, descent, weights->gradients);
    else
        descend_exact(s, descent, *weights);
    if (!s->has_levels)
        follow_schedule(s, done);
    if (s->has_levels && s->coded.goal.levels > 0)
        msense_round_weights(&s->coded, (uint32_t)msense_random_next(&s->random) | 1,
                             weights->values);
    else
        msense_copy(weights->values, s->coded.exact, weights->count);
}

static void store(msense_constraint *self, msense_builder *builder, msense_stage *stage) {
    shaping *s = (shaping *)self;
    if (!s->has_levels || s->coded.goal.levels == 0) /* halves are too fine to train with */
        end_pruning(s);
    msense_round_weights(&s->coded, 0, s->rounded);
    msense_pack_weights(&s->coded, s->rounded, builder, stage);
}

msense_status msense_new_shaping(msense_rewrite *r, const msense_matrix_plan *plan,
                                 const msense_weights_config *config, uint64_t seed,
                                 msense_constraint **constraint, msense_error *error) {
    const msense_goal *goal = &plan->goal;
    const size_t count = goal->source.depth * goal->source.columns;
    shaping made = {.constraint = {NULL, goal->coding == MSENSE_XNOR, descend, store},
                    .kernels = r->kernels,
                    .config = config,
                    .first_kept = plan->now.kept,
                    .random = {seed}};
    made.levels = msense_new_parameters(&r->pool, msense_is_tied(goal->coding) ? goal->levels : 0);
    made.constraint.start = made.rounded = MSENSE_TAKE(&r->pool, float, count);
    shaping *s = MSENSE_TAKE(&r->pool, shaping, 1);
    MSENSE_TRY(msense_new_coded(goal, &r->pool, &made.coded, error));
    made.levels.values = made.coded.table;
    *s = made;
    if (goal->kept == plan->now.kept || config->end == 0) {
        end_pruning(s);
        msense_round_weights(&s->coded, 0, s->rounded);
    } else {
        msense_copy(s->rounded, s->coded.exact, count);
    }
    *constraint = &s->constraint;
    return MSENSE_OK;
}
