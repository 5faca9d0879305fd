/* What streams, runners and remotes all refuse. */
#ifndef MSENSE_MODEL_CHECKS_H
#define MSENSE_MODEL_CHECKS_H

#include "kernels/kernels.h"
#include "model/model.h"

/* What input is held against. */
typedef struct msense_gauge {
    const msense_model *model;
    const msense_kernels *kernels;
    size_t clip_limit; /* or SIZE_MAX */
    size_t clip_rows;  /* pushed since the last flush */
} msense_gauge;

msense_status msense_check_length(msense_gauge gauge, size_t more_rows, msense_error *error);

/* Also refuses rows of another width than the model's, and rows that are not finite. */
msense_status msense_check_chunk(msense_gauge gauge, msense_matrix chunk, msense_error *error);

/* The same for whole clips, which cannot follow a part of one. */
msense_status msense_check_clips(msense_gauge gauge, const msense_matrix *clips, size_t count,
                                 msense_error *error);

/* Finite input that gives results which are not was too large. */
msense_status msense_check_results(const msense_kernels *kernels, const msense_output *output,
                                   const float *values, size_t count, msense_error *error);

#endif
