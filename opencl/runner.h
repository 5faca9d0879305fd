/* A model on a device: put there by upload.c, and run by runner.c. */
#ifndef MSENSE_OPENCL_RUNNER_H
#define MSENSE_OPENCL_RUNNER_H

#include "device.h"
#include "kinds.h"
#include "offload/runner.h"

/* The arguments of every kernel. */
enum {
    MSENSE_CL_IN,
    MSENSE_CL_OUT,
    MSENSE_CL_TABLES,
    MSENSE_CL_SETTINGS = MSENSE_CL_TABLES + 2,
    MSENSE_CL_FIRST_SIZE,
    MSENSE_CL_IN_WIDTH,
    MSENSE_CL_OUT_WIDTH,
    MSENSE_CL_ROWS
};

/* Rows of one window in a step, and the output row that a `total` makes of them, if any. */
typedef struct msense_cl_piece {
    cl_uint start;
    cl_uint end;
    cl_uint sum_row;
} msense_cl_piece;

/* A value, and the stage that writes it. */
typedef struct msense_cl_station {
    cl_mem buffer;
    cl_mem tables[2];
    cl_kernel kernel;
    size_t group_size;
    const msense_cl_piece *pieces; /* in the present step */
    msense_stage_cost cost;

    msense_cl_piece *summed; /* of a total: its input's pieces, and then its own */
    cl_uint unfinished_set;  /* and where the sums of the window in progress lie, */
    bool unfinished;         /* if that has had rows */
} msense_cl_station;

typedef struct msense_cl_runner {
    msense_runner base;
    const msense_opencl *device;
    cl_command_queue queue;
    float *rows;                  /* one step of any value, on its way in or out */
    msense_cl_piece *pieces;      /* of the input */
    msense_cl_station stations[]; /* per value */
} msense_cl_runner;

/* Makes the queue, the buffers and the kernels. */
msense_status msense_cl_upload(msense_cl_runner *self, msense_error *error);

/* Releases those that exist. */
void msense_cl_release(msense_runner *runner);

#endif
