/* Finding a device, and compiling the kernels for it. */
#include "device.h"

/* The kernels are compiled for the device at run time, so the library holds their text. */
static const char kernel_text[] = {
#embed "kernels.cl" suffix(, '\0')
};

enum { MOST_LISTED = 32 };

static bool find_on(cl_platform_id platform, cl_device_type type, const char *name,
                    msense_opencl *self) {
    cl_device_id ids[MOST_LISTED];
    cl_uint count;
    if (clGetDeviceIDs(platform, type, MOST_LISTED, ids, &count) != CL_SUCCESS)
        return false;
    for (size_t i = 0; i < msense_min(count, MOST_LISTED); i++) {
        self->id = ids[i];
        if (clGetDeviceInfo(ids[i], CL_DEVICE_NAME, sizeof self->name, self->name, nullptr) ==
                CL_SUCCESS &&
            strstr(self->name, name))
            return true;
    }
    return false;
}

static bool find(cl_device_type type, const char *name, msense_opencl *self) {
    cl_platform_id platforms[MOST_LISTED];
    cl_uint count;
    if (clGetPlatformIDs(MOST_LISTED, platforms, &count) != CL_SUCCESS)
        return false;
    for (size_t i = 0; i < msense_min(count, MOST_LISTED); i++)
        if (find_on(platforms[i], type, name, self))
            return true;
    return false;
}

static msense_status prepare(msense_opencl *self, const char *name, msense_error *error) {
    if (!find(CL_DEVICE_TYPE_GPU, name, self) && !find(CL_DEVICE_TYPE_ALL, name, self))
        return MSENSE_FAIL(error, MSENSE_UNSUPPORTED, "there is no OpenCL device%s%s",
                           *name ? " named " : "", name);
    cl_int code;
    self->context = clCreateContext(nullptr, 1, &self->id, nullptr, nullptr, &code);
    MSENSE_TRY(msense_cl_status(code, "making a context", error));
    const char *source = kernel_text;
    self->program = clCreateProgramWithSource(self->context, 1, &source, nullptr, &code);
    MSENSE_TRY(msense_cl_status(code, "reading the kernels", error));
    /* Without -w, some drivers print remarks on wide vectors to the program's standard error. */
    return msense_cl_status(clBuildProgram(self->program, 1, &self->id, "-w", nullptr, nullptr),
                            "compiling the kernels", error);
}

msense_status msense_opencl_open(const char *name, msense_allocator allocator,
                                 msense_opencl **device, msense_error *error) {
    msense_opencl *self = allocator.allocate(allocator.user, sizeof *self);
    if (!self)
        return msense_out_of_memory(error);
    *self = (msense_opencl){.allocator = allocator};
    const msense_status status = prepare(self, name ? name : "", error);
    if (status == MSENSE_OK)
        *device = self;
    else
        msense_opencl_release(self);
    return status;
}

void msense_opencl_release(msense_opencl *self) {
    if (!self)
        return;
    if (self->program)
        clReleaseProgram(self->program);
    if (self->context)
        clReleaseContext(self->context);
    self->allocator.release(self->allocator.user, self);
}

const char *msense_opencl_name(const msense_opencl *self) {
    return self->name;
}
