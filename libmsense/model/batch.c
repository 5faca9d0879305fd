/* Running whole clips, in parts where there are threads. */
#include "base/context.h"
#include "base/pool.h"
#include "model/rows.h"
#include "model/stream.h"

/* Each thread gets this many parts, so that one that is held up delays the end by little. */
enum { PARTS_PER_THREAD = 8, WINDOWS_PER_REPORT = 16 };

typedef struct batch {
    const msense_model *model;
    const msense_context *context;
    const msense_matrix *clips;
    size_t count;
    size_t total_rows;
    msense_stream_config config;
    size_t workspace_size;
    uint8_t *workspaces; /* one for each thread */
    struct part *parts;
} batch;

/* Some of the clips, or some rows of the only clip. */
typedef struct part {
    const batch *whole;
    size_t number;
    size_t of;
    const msense_matrix *clips;
    size_t count;
    msense_matrix slice;
    msense_rows rows;
    msense_status status;
} part;

/* Collects results, and lets the caller cancel in between. */
static msense_status watch(void *user, const msense_result *result, msense_error *error) {
    part *own = user;
    MSENSE_TRY(msense_rows_sink(&own->rows).receive(&own->rows, result, error));
    if (result->last && result->window % WINDOWS_PER_REPORT != 0)
        return MSENSE_OK;
    const size_t done = own->number * own->count + msense_min((size_t)result->window, own->count);
    return msense_report(own->whole->context, done, own->of * own->count, error);
}

static msense_status run_part(part *own, size_t thread, msense_error *error) {
    const batch *job = own->whole;
    msense_stream *stream;
    MSENSE_TRY(msense_stream_open(job->model, &job->config,
                                  job->workspaces + thread * job->workspace_size,
                                  job->workspace_size, &stream, error));
    return msense_push_clips(stream, own->clips, own->count, (msense_sink){watch, own}, error);
}

/* The most rows and windows that a part can give, which is what one step of all of it could. */
static msense_extent most_from(const part *own, size_t output) {
    msense_stream_config all = {.step_clips = msense_max(own->count, 1)};
    for (size_t i = 0; i < own->count; i++)
        all.step_rows += own->clips[i].rows;
    const msense_model *model = own->whole->model;
    return msense_extent_of(model, &all, model->outputs[output].value);
}

static bool reserve_for(msense_rows *rows, msense_extent most) {
    return (double)(most.step_rows + most.step_ends) * (double)rows->width <
               (double)(SIZE_MAX / 32) &&
           msense_rows_reserve(rows, (size_t)most.step_rows, (size_t)most.step_ends);
}

static msense_status run_alone(const batch *job, msense_rows *rows, msense_error *error) {
    part all = {.whole = job, .of = 1, .clips = job->clips, .count = job->count, .rows = *rows};
    const msense_status status = reserve_for(&all.rows, most_from(&all, rows->output))
                                     ? run_part(&all, 0, error)
                                     : msense_out_of_memory(error);
    *rows = all.rows;
    return status;
}

/* A part has at least a step's rows. Only a model without state can have its one clip cut. */
static size_t part_count(const batch *job) {
    const size_t threads = msense_thread_count(job->context);
    if (threads == 1)
        return 1;
    const size_t steps = (job->total_rows + job->config.step_rows - 1) / job->config.step_rows;
    const bool slices = job->count == 1 && msense_model_describe(job->model).rowwise;
    const size_t most = msense_min(slices ? steps : job->count, steps);
    return msense_min(most > threads ? most / threads * threads : most, threads * PARTS_PER_THREAD);
}

static void cut_part(const batch *job, size_t number, size_t of, part *own) {
    const uint64_t pieces = job->count > 1 ? job->count : job->total_rows;
    const size_t first = (size_t)(pieces * number / of);
    const size_t length = (size_t)(pieces * (number + 1) / of) - first;
    *own = (part){.whole = job, .number = number, .of = of, .clips = &own->slice, .count = 1};
    if (job->count > 1) {
        own->clips = job->clips + first;
        own->count = length;
    } else {
        const size_t width = job->clips->width;
        own->slice = (msense_matrix){job->clips->data + first * width, length, width};
    }
}

static void *refuse(void *user, size_t size) {
    (void)user;
    (void)size;
    return NULL;
}

/* Only the calling thread may allocate, so parts write into room that it has reserved. */
static bool lend_room(const batch *job, size_t parts, msense_rows *rows) {
    msense_extent sum = {0};
    for (size_t i = 0; i < parts; i++) {
        const msense_extent most = most_from(&job->parts[i], rows->output);
        sum = (msense_extent){.step_rows = sum.step_rows + most.step_rows,
                              .step_ends = sum.step_ends + most.step_ends};
    }
    if (!reserve_for(rows, sum))
        return false;
    msense_rows room = msense_rows_new((msense_allocator){.allocate = refuse}, rows->output);
    room.data = rows->data + rows->count * rows->width;
    room.ends = rows->ends + rows->windows;
    for (size_t i = 0; i < parts; i++) {
        const msense_extent most = most_from(&job->parts[i], rows->output);
        room.data_capacity = (size_t)most.step_rows * rows->width * sizeof(float);
        room.ends_capacity = (size_t)most.step_ends * sizeof(size_t);
        job->parts[i].rows = room;
        room.data += most.step_rows * rows->width;
        room.ends += most.step_ends;
    }
    return true;
}

static void part_task(void *user, size_t index, size_t thread) {
    part *own = &((batch *)user)->parts[index];
    own->status = run_part(own, thread, NULL);
}

/* Closes the gaps between the parts' results. Slices of a clip end its window only once. */
static void join_parts(const batch *job, size_t parts, msense_rows *rows) {
    for (size_t i = 0; i < parts; i++) {
        const msense_rows *own = &job->parts[i].rows;
        float *place = rows->data + rows->count * rows->width;
        if (place != own->data)
            memmove(place, own->data, own->count * rows->width * sizeof(float));
        for (size_t w = 0; (job->count > 1 || i + 1 == parts) && w < own->windows; w++)
            rows->ends[rows->windows++] = rows->count + own->ends[w];
        rows->count += own->count;
    }
}

static msense_status run_in_parts(batch *job, size_t parts, msense_rows *rows,
                                  msense_error *error) {
    for (size_t i = 0; i < parts; i++)
        cut_part(job, i, parts, &job->parts[i]);
    if (!lend_room(job, parts, rows))
        return msense_out_of_memory(error);
    msense_parallel(job->context, parts, part_task, job);
    MSENSE_TRY(msense_report(job->context, 1, 1, error));
    for (size_t i = 0; i < parts; i++)
        if (job->parts[i].status != MSENSE_OK) /* run as one, it fails with the right numbers */
            return run_alone(job, rows, error);
    join_parts(job, parts, rows);
    return MSENSE_OK;
}

msense_status msense_run(const msense_model *model, const msense_matrix *clips, size_t count,
                         const msense_context *context, msense_rows *rows, msense_error *error) {
    MSENSE_REQUIRE(rows->output < model->output_count, "the model has no output %zu", rows->output);
    const size_t width = msense_shape_of(model, model->outputs[rows->output].value)->width;
    MSENSE_TRY(msense_rows_set_width(rows, width, error));
    batch job = {.model = model, .context = context, .clips = clips, .count = count};
    size_t longest = 0;
    for (size_t i = 0; i < count; i++) {
        job.total_rows += clips[i].rows;
        longest = msense_max(longest, clips[i].rows);
    }
    job.config = msense_batch_config(model, count, job.total_rows, longest);
    job.config.simd = context->simd;
    MSENSE_TRY(msense_stream_size(model, &job.config, &job.workspace_size, error));

    const size_t parts = part_count(&job);
    msense_pool pool = {.allocator = context->allocator};
    job.workspaces =
        msense_pool_take_unzeroed(&pool, parts > 1 ? context->threads : 1, job.workspace_size);
    job.parts = parts > 1 ? MSENSE_TAKE(&pool, part, parts) : NULL;
    const msense_status status = pool.failed ? msense_out_of_memory(error)
                                 : parts > 1 ? run_in_parts(&job, parts, rows, error)
                                             : run_alone(&job, rows, error);
    msense_pool_release(&pool);
    return status;
}

msense_status msense_builder_run(msense_builder *builder, const msense_matrix *clips, size_t count,
                                 const msense_context *context, msense_rows *rows,
                                 msense_error *error) {
    msense_model *model;
    MSENSE_TRY(msense_builder_finish(builder, &model, error));
    const msense_status status = msense_run(model, clips, count, context, rows, error);
    builder->pool.allocator.release(builder->pool.allocator.user, model);
    return status;
}
