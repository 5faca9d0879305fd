/* The constraint that brings a matrix into its form while the network trains. */
#ifndef MSENSE_COMPRESS_WEIGHTS_SHAPING_H
#define MSENSE_COMPRESS_WEIGHTS_SHAPING_H

#include "compress/weights/goals.h"
#include "train/network/constraint.h"

/* From the rewrite's pool. The config has the schedule, and must outlive the constraint. */
msense_status msense_new_shaping(msense_rewrite *r, const msense_matrix_plan *plan,
                                 const msense_weights_config *config, uint64_t seed,
                                 msense_constraint **constraint, msense_error *error);

#endif
