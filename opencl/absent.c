/* What a build without OpenCL answers. Since no device opens, the other calls have none to use. */
#include "base/error.h"
#include "msense/opencl.h"

static msense_status refuse(msense_error *error) {
    return MSENSE_FAIL(error, MSENSE_UNSUPPORTED, "this msense was built without OpenCL");
}

/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic ignored "-Wunused-parameter"

msense_status msense_opencl_open(const char *name, msense_allocator allocator,
                                 msense_opencl **device, msense_error *error) {
    return refuse(error);
}

void msense_opencl_release(msense_opencl *self) {}

const char *msense_opencl_name(const msense_opencl *self) {
    return "";
}

msense_status msense_opencl_runner(const msense_opencl *self, const msense_model *model,
                                   const msense_stream_config *config, msense_allocator allocator,
                                   msense_runner **runner, msense_error *error) {
    return refuse(error);
}

msense_stage_cost msense_opencl_cost(const msense_runner *self, size_t stage) {
    return (msense_stage_cost){0};
}
/* NOLINTEND(misc-unused-parameters) */
