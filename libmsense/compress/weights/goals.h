/* Which form each matrix of a model is to have. */
#ifndef MSENSE_COMPRESS_WEIGHTS_GOALS_H
#define MSENSE_COMPRESS_WEIGHTS_GOALS_H

#include "compress/weights/coded.h"

typedef struct msense_matrix_plan {
    msense_goal now; /* without a source where there is no matrix */
    msense_goal goal;
    bool changes;
} msense_matrix_plan;

/* Gives MSENSE_MAX_MATRICES plans for each stage, from the pool. */
msense_status msense_plan_matrices(const msense_model *model, const msense_weights_config *config,
                                   const int32_t *stages, size_t stage_count, msense_pool *pool,
                                   msense_matrix_plan **plans, msense_error *error);

#endif
