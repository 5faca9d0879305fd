/* Putting a model's tables, buffers and kernels on a device, and taking them off again. */
#include "classifiers/gmm.h"
#include "classifiers/network/layers.h"
#include "msense/classifiers.h"
#include "runner.h"

/* One size throughout, since some drivers compile a kernel again for each. */
enum { GROUP_SIZE = 64 };

static msense_status new_buffer(const msense_cl_runner *self, const void *data, size_t size,
                                cl_mem *buffer, msense_error *error) {
    cl_int code;
    const cl_mem_flags flags = data ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
    *buffer = clCreateBuffer(self->device->context, flags, size, (void *)data, &code);
    return msense_cl_status(code, "making a buffer", error);
}

/* Puts a component in each lane, as the gmm kernel describes. Spare lanes have no density. */
static msense_status upload_mixtures(const msense_cl_runner *self, const msense_stage *stage,
                                     cl_mem *buffer, msense_error *error) {
    const size_t components = stage->setting[MSENSE_COMPONENTS].count;
    const size_t padded = (size_t)msense_round_up(components, MSENSE_CL_LANES);
    const size_t each = 2 * (size_t)stage->in[0].width + 1;
    const size_t count = stage->out.width * padded * each;
    msense_pool pool = {.allocator = self->base.pool.allocator};
    float *laid = MSENSE_TAKE(&pool, float, count);
    if (!laid)
        return msense_out_of_memory(error);
    const float *constants = stage->table[MSENSE_GMM_CONSTANTS].data;
    const float *terms = stage->table[MSENSE_GMM_TERMS].data;
    for (size_t i = 0; i < stage->out.width * padded; i++) {
        float *lane = laid + (i - i % MSENSE_CL_LANES) * each + i % MSENSE_CL_LANES;
        const bool spare = i % padded >= components;
        lane[0] = spare ? -INFINITY : *constants++;
        for (size_t term = 1; !spare && term < each; term++)
            lane[term * MSENSE_CL_LANES] = *terms++;
    }
    const msense_status status = new_buffer(self, laid, count * sizeof *laid, buffer, error);
    msense_pool_release(&pool);
    return status;
}

static msense_status upload_unpacked(const msense_cl_runner *self, msense_weights weights,
                                     cl_mem *buffer, msense_error *error) {
    const uint64_t count = msense_padded(weights.depth, weights.columns);
    msense_pool pool = {.allocator = self->base.pool.allocator};
    float *matrix = MSENSE_TAKE(&pool, float, count);
    float *panels = MSENSE_TAKE(&pool, float, count);
    if (panels) {
        msense_read_weights(weights, matrix);
        msense_pack_panels(msense_by_rows(matrix, weights.columns), weights.depth, weights.columns,
                           panels);
    }
    const msense_status status =
        panels ? new_buffer(self, panels, (size_t)count * sizeof *panels, buffer, error)
               : msense_out_of_memory(error);
    msense_pool_release(&pool);
    return status;
}

static msense_status upload_tables(msense_cl_runner *self, const msense_stage *stage,
                                   msense_cl_station *station, msense_error *error) {
    if (stage->kind == &msense_gmm_stage)
        return upload_mixtures(self, stage, &station->tables[0], error);
    if (stage->kind == &msense_total_stage) {
        const size_t pieces = self->base.config.step_clips;
        station->summed = MSENSE_TAKE(&self->base.pool, msense_cl_piece, 2 * (uint64_t)pieces);
        MSENSE_TRY(new_buffer(self, nullptr, pieces * sizeof(msense_cl_piece), &station->tables[0],
                              error));
        return new_buffer(self, nullptr, stage->out.width * sizeof(cl_float2[2]),
                          &station->tables[1], error);
    }
    if (stage->kind == &msense_dense_stage)
        MSENSE_TRY(upload_unpacked(self, stage->kind->weights(stage, 0),
                                   &station->tables[MSENSE_WEIGHTS], error));
    for (size_t slot = 0; slot < 2; slot++)
        if (stage->table[slot].size > 0 && !station->tables[slot])
            MSENSE_TRY(new_buffer(self, stage->table[slot].data, stage->table[slot].size,
                                  &station->tables[slot], error));
    return MSENSE_OK;
}

static msense_status make_kernel(const msense_cl_runner *self, const msense_stage *stage,
                                 msense_cl_station *station, msense_error *error) {
    cl_int code;
    station->kernel = clCreateKernel(self->device->program, stage->kind->name, &code);
    MSENSE_TRY(msense_cl_status(code, "making a kernel", error));
    code = clGetKernelWorkGroupInfo(station->kernel, self->device->id, CL_KERNEL_WORK_GROUP_SIZE,
                                    sizeof(size_t), &station->group_size, nullptr);
    station->group_size = msense_min(station->group_size, GROUP_SIZE);

    const cl_uint first_size = stage->table[0].size / 4;
    const msense_table arguments[] = {
        [MSENSE_CL_IN] = {(const void *)&self->stations[stage->input[0]].buffer, sizeof(cl_mem)},
        [MSENSE_CL_OUT] = {(const void *)&station->buffer, sizeof(cl_mem)},
        [MSENSE_CL_TABLES] = {(const void *)&station->tables[0], sizeof(cl_mem)},
        {(const void *)&station->tables[1], sizeof(cl_mem)},
        [MSENSE_CL_SETTINGS] = {stage->setting, sizeof(cl_uint8)},
        [MSENSE_CL_FIRST_SIZE] = {&first_size, sizeof(cl_uint)},
        [MSENSE_CL_IN_WIDTH] = {&stage->in[0].width, sizeof(cl_uint)},
        [MSENSE_CL_OUT_WIDTH] = {&stage->out.width, sizeof(cl_uint)}};
    for (cl_uint i = 0; code == CL_SUCCESS && i < MSENSE_CL_ROWS; i++)
        code = clSetKernelArg(station->kernel, i, arguments[i].size, arguments[i].data);
    return msense_cl_status(code, "preparing a kernel", error);
}

msense_status msense_cl_upload(msense_cl_runner *self, msense_error *error) {
    const msense_model *model = self->base.model;
    const msense_stream_config *config = &self->base.config;
    const uint64_t rows = msense_max(config->step_rows, config->step_clips);
    cl_int code;
    self->queue = clCreateCommandQueue(self->device->context, self->device->id, 0, &code);
    MSENSE_TRY(msense_cl_status(code, "making a queue", error));

    uint64_t most = 0;
    for (size_t value = 0; value <= model->stage_count; value++) {
        msense_cl_station *station = &self->stations[value];
        const uint64_t floats = rows * msense_shape_of(model, value)->width;
        MSENSE_REQUIRE(floats <= INT32_MAX / sizeof(float), "a step must be smaller than 2 GiB");
        most = floats > most ? floats : most;
        MSENSE_TRY(
            new_buffer(self, nullptr, (size_t)floats * sizeof(float), &station->buffer, error));
        if (value == 0)
            continue;
        MSENSE_TRY(upload_tables(self, &model->stages[value - 1], station, error));
        MSENSE_TRY(make_kernel(self, &model->stages[value - 1], station, error));
    }
    self->rows = msense_pool_take_unzeroed(&self->base.pool, most, sizeof(float));
    self->pieces = MSENSE_TAKE(&self->base.pool, msense_cl_piece, config->step_clips);
    return MSENSE_OK;
}

void msense_cl_release(msense_runner *runner) {
    const msense_cl_runner *self = (msense_cl_runner *)runner;
    for (size_t value = 0; value <= runner->model->stage_count; value++) {
        const msense_cl_station *station = &self->stations[value];
        const cl_mem buffers[] = {station->buffer, station->tables[0], station->tables[1]};
        for (size_t i = 0; i < 3; i++)
            if (buffers[i])
                clReleaseMemObject(buffers[i]);
        if (station->kernel)
            clReleaseKernel(station->kernel);
    }
    if (self->queue)
        clReleaseCommandQueue(self->queue);
}
