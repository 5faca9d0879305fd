/* Runs a model in steps. A step sends the rows of many clips, launches each stage once, and fetches
 * only the outputs. Where windows start and end is worked out here. */
#include "runner.h"
#include "model/checks.h"

#include "kernels/kernels.h"

typedef struct step {
    size_t pieces;
    bool last; /* whether the last piece ends its window, as all others do */
} step;

static size_t rows_in(const msense_cl_station *station, step s) {
    return station->pieces[s.pieces - 1].end;
}

static cl_int launch(const msense_cl_runner *self, size_t index, cl_uint rows) {
    const msense_stage *stage = &self->base.model->stages[index];
    const msense_cl_station *station = &self->stations[index + 1];
    const msense_cl_kind *kind = msense_cl_kind_of(stage);
    const size_t across = kind->columns > 0 ? (stage->out.width - 1) / kind->columns + 1 : 1;
    const size_t items =
        (size_t)msense_round_up(((rows - 1) / kind->rows + 1) * across, station->group_size);
    const cl_int code = clSetKernelArg(station->kernel, MSENSE_CL_ROWS, sizeof rows, &rows);
    return code != CL_SUCCESS
               ? code
               : clEnqueueNDRangeKernel(self->queue, station->kernel, 1, nullptr, &items,
                                        &station->group_size, 0, nullptr, nullptr);
}

static cl_int launch_total(msense_cl_runner *self, size_t index, const msense_cl_piece *input,
                           step s) {
    msense_cl_station *station = &self->stations[index + 1];
    msense_cl_piece *own = station->summed + s.pieces;
    const cl_uint8 settings = {{station->unfinished_set, station->unfinished}};
    for (cl_uint i = 0, written = 0; i < s.pieces; i++) {
        const bool ends = s.last || i + 1 < s.pieces;
        station->unfinished |= input[i].end > input[i].start;
        const bool writes = ends && station->unfinished;
        station->unfinished &= !ends;
        station->summed[i] =
            (msense_cl_piece){input[i].start, input[i].end, writes ? written : CL_UINT_MAX};
        own[i] = (msense_cl_piece){written, written + writes, 0};
        written += writes;
    }
    station->pieces = own;
    station->unfinished_set ^= 1;
    cl_int code =
        clEnqueueWriteBuffer(self->queue, station->tables[0], CL_FALSE, 0, s.pieces * sizeof *own,
                             station->summed, 0, nullptr, nullptr);
    if (code == CL_SUCCESS)
        code = clSetKernelArg(station->kernel, MSENSE_CL_SETTINGS, sizeof settings, &settings);
    return code != CL_SUCCESS ? code : launch(self, index, (cl_uint)s.pieces);
}

static cl_int run_stage(msense_cl_runner *self, size_t index, step s) {
    const msense_cl_station *input = &self->stations[self->base.model->stages[index].input[0]];
    msense_cl_station *station = &self->stations[index + 1];
    const size_t rows = rows_in(input, s);
    station->cost.rows += rows;
    if (station->summed)
        return launch_total(self, index, input->pieces, s);
    station->pieces = input->pieces;
    return rows > 0 ? launch(self, index, (cl_uint)rows) : CL_SUCCESS;
}

static msense_status deliver(const msense_cl_runner *self, size_t output, step s, msense_sink sink,
                             msense_error *error) {
    const msense_output *record = &self->base.model->outputs[output];
    const msense_cl_station *station = &self->stations[record->value];
    const size_t width = msense_shape_of(self->base.model, record->value)->width;
    const size_t floats = rows_in(station, s) * width;
    if (floats > 0)
        MSENSE_TRY(msense_cl_status(clEnqueueReadBuffer(self->queue, station->buffer, CL_TRUE, 0,
                                                        floats * sizeof(float), self->rows, 0,
                                                        nullptr, nullptr),
                                    "fetching results", error));
    const msense_kernels *kernels = msense_best_kernels();
    MSENSE_TRY(msense_check_results(kernels, record, self->rows, floats, error));
    for (size_t i = 0; i < s.pieces; i++) {
        const msense_cl_piece piece = station->pieces[i];
        const msense_matrix rows = {self->rows + piece.start * width, piece.end - piece.start,
                                    width};
        const msense_result result = {output, 0, s.last || i + 1 < s.pieces, rows};
        MSENSE_TRY(sink.receive(sink.user, &result, error));
    }
    return MSENSE_OK;
}

/* Charges a stage with the ticks since the last charge. */
static void charge(msense_cl_runner *self, size_t value, uint32_t *since) {
    if (!self->base.config.clock)
        return;
    clFinish(self->queue);
    const uint32_t now = self->base.config.clock();
    self->stations[value].cost.ticks += now - *since;
    *since = now;
}

static msense_status run_step(msense_cl_runner *self, const float *input, step s, msense_sink sink,
                              msense_error *error) {
    const msense_model *model = self->base.model;
    uint32_t since = self->base.config.clock ? self->base.config.clock() : 0;
    self->stations[0].pieces = self->pieces;
    const size_t size = rows_in(self->stations, s) * model->input.width * sizeof(float);
    cl_int code = size > 0 ? clEnqueueWriteBuffer(self->queue, self->stations[0].buffer, CL_FALSE,
                                                  0, size, input, 0, nullptr, nullptr)
                           : CL_SUCCESS;
    for (size_t i = 0; code == CL_SUCCESS && i < model->stage_count; i++) {
        code = run_stage(self, i, s);
        charge(self, i + 1, &since);
    }
    msense_status status = msense_cl_status(code, "running a step", error);
    for (size_t i = 0; status == MSENSE_OK && i < model->output_count; i++) {
        status = deliver(self, i, s, sink, error);
        charge(self, model->outputs[i].value, &since);
    }
    code = clFinish(self->queue); /* the queue must be done with the memory that it was lent */
    return status == MSENSE_OK ? msense_cl_status(code, "finishing a step", error) : status;
}

static msense_status run(msense_runner *runner, msense_feed feed, msense_sink sink,
                         msense_error *error) {
    msense_cl_runner *self = (msense_cl_runner *)runner;
    const size_t width = runner->model->input.width;
    for (size_t next = 0, taken = 0; next < feed.count;) {
        const float *input = self->rows;
        step s = {0};
        for (size_t rows = 0; next < feed.count && s.pieces < runner->config.step_clips &&
                              rows < runner->config.step_rows;) {
            const msense_matrix piece = feed.pieces[next];
            const size_t count = msense_min(piece.rows - taken, runner->config.step_rows - rows);
            const bool alone = rows == 0 && (feed.count == 1 || count == runner->config.step_rows);
            if (alone && count > 0)
                input = piece.data + taken * width;
            else if (count > 0)
                msense_copy(self->rows + rows * width, piece.data + taken * width, count * width);
            self->pieces[s.pieces++] = (msense_cl_piece){(cl_uint)rows, (cl_uint)(rows + count), 0};
            rows += count;
            taken = taken + count < piece.rows ? taken + count : 0;
            s.last = taken == 0 && msense_piece_ends(feed, next);
            next += taken == 0;
        }
        MSENSE_TRY(run_step(self, input, s, sink, error));
    }
    return MSENSE_OK;
}

msense_status msense_opencl_runner(const msense_opencl *self, const msense_model *model,
                                   const msense_stream_config *config, msense_allocator allocator,
                                   msense_runner **runner, msense_error *error) {
    for (size_t i = 0; i < model->stage_count; i++)
        if (!msense_opencl_runs(model, i))
            return MSENSE_FAIL(error, MSENSE_UNSUPPORTED, "stage %zu (%s) cannot run on OpenCL", i,
                               model->stages[i].kind->name);
    size_t local_size;
    MSENSE_TRY(msense_stream_size(model, config, &local_size, error)); /* checks the config */
    msense_cl_runner *made =
        msense_new_runner(sizeof *made + (model->stage_count + 1) * sizeof(msense_cl_station),
                          model, config, run, allocator);
    if (!made)
        return msense_out_of_memory(error);
    made->base.release = msense_cl_release;
    made->device = self;
    return msense_finish_runner(&made->base, msense_cl_upload(made, error), runner, error);
}

msense_stage_cost msense_opencl_cost(const msense_runner *self, size_t stage) {
    return self->run == run && stage < self->model->stage_count
               ? ((const msense_cl_runner *)self)->stations[stage + 1].cost
               : (msense_stage_cost){0};
}
