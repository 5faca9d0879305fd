/* An open device, with the kernels compiled for it. */
#ifndef MSENSE_OPENCL_DEVICE_H
#define MSENSE_OPENCL_DEVICE_H

#include "base/error.h"
#include "msense/opencl.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

struct msense_opencl {
    msense_allocator allocator;
    cl_device_id id;
    cl_context context;
    cl_program program;
    char name[256];
};

static inline msense_status msense_cl_status(cl_int code, const char *doing, msense_error *error) {
    if (code == CL_SUCCESS)
        return MSENSE_OK;
    return MSENSE_FAIL(error, MSENSE_WORKER_FAILED, "OpenCL gave error -%zu when %s", (size_t)-code,
                       doing);
}

#endif
