/* Pairs whose kernel matrix is too large to hold. They are improved on a working set of rows at a
 * time, and one matrix product then tells all other rows what changed. */
#ifndef MSENSE_TRAIN_WORKING_SET_H
#define MSENSE_TRAIN_WORKING_SET_H

#include "train/smo.h"

typedef struct msense_working_set msense_working_set;

/* For a solver of up to `rows` rows, whose matrix has room for `matrix_rows`. Failure shows in the
 * pool. */
msense_working_set *msense_working_set_new(msense_pool *pool, const msense_smo *whole, size_t rows,
                                           size_t matrix_rows);

/* As msense_smo_improve, to the problem's tolerance. */
msense_status msense_solve_by_sets(msense_working_set *set, msense_smo *whole, msense_error *error);

#endif
