/* The kinds of stage that have a kernel, which is named like the kind. */
#ifndef MSENSE_OPENCL_KINDS_H
#define MSENSE_OPENCL_KINDS_H

#include "model/model.h"

/* As kernels.cl has them. */
enum { MSENSE_CL_TILE = 4, MSENSE_CL_LANES = 16 };

typedef struct msense_cl_kind {
    const msense_stage_kind *kind;
    size_t rows;    /* that one work item computes */
    size_t columns; /* likewise; 0 for whole rows */
} msense_cl_kind;

/* NULL if it has no kernel. */
const msense_cl_kind *msense_cl_kind_of(const msense_stage *stage);

#endif
