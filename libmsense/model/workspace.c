/* Working out the memory that a stream needs, and laying it out. */
#include "base/layout.h"
#include "model/stream.h"

static bool is_read_from(const msense_model *model, size_t value, size_t first_stage) {
    for (size_t i = first_stage; i < model->stage_count; i++)
        if (model->stages[i].input[0] == value || model->stages[i].input[1] == value)
            return true;
    return false;
}

/* Outputs go to the sink as soon as they are written, so only stages keep a value alive. */
void msense_assign_buffers(msense_model *model) {
    model->buffer_of[0] = 0;
    model->buffer_count = 1;
    for (size_t value = 1; value <= model->stage_count; value++) {
        size_t buffer = 0;
        for (; buffer < model->buffer_count; buffer++) {
            size_t holder = value - 1;
            while (model->buffer_of[holder] != buffer)
                holder--;
            if (!is_read_from(model, holder, value - 1))
                break;
        }
        model->buffer_of[value] = (uint16_t)buffer;
        model->buffer_count = msense_max(model->buffer_count, buffer + 1);
    }
}

/* Counts stop here, beyond any memory, so that kinds can multiply them without overflowing. */
static uint64_t capped(uint64_t rows) {
    const uint64_t cap = (uint64_t)1 << 36;
    return rows < cap ? rows : cap;
}

static uint64_t most_rows(const msense_stage *stage, uint64_t rows) {
    return capped(stage->kind->most_rows ? stage->kind->most_rows(stage, rows) : rows);
}

static bool passes_windows(const msense_model *model, const msense_stream_config *config,
                           size_t cutter) {
    const msense_stage *stage = &model->stages[cutter - 1];
    bool passes = stage->kind->id == MSENSE_WINDOWS_ID && stage->cut.hop >= stage->cut.length &&
                  config->step_rows < stage->cut.length;
    for (size_t i = 0; passes && i < model->output_count; i++) {
        const msense_shape *shape = msense_shape_of(model, model->outputs[i].value);
        passes = shape->cutter != cutter || shape->per_window;
    }
    for (size_t i = cutter; passes && i < model->stage_count; i++) /* it would be kept anyway */
        passes = model->stages[i].kind->pace != MSENSE_WHOLE_WINDOW ||
                 model->stages[i].in[0].pacer != cutter;
    return passes;
}

/* Windows that were held lie whole within a step; others may have to be gathered over several. */
static bool gathers(const msense_model *model, const msense_stream_config *config,
                    const msense_stage *stage) {
    const size_t cutter = stage->in[0].cutter;
    return stage->kind->pace == MSENSE_WHOLE_WINDOW &&
           (cutter == 0 || passes_windows(model, config, cutter));
}

static msense_extent extent_after(const msense_model *model, const msense_stream_config *config,
                                  size_t pacer, msense_extent in) {
    const msense_stage *stage = &model->stages[pacer - 1];
    if (passes_windows(model, config, pacer))
        return (msense_extent){in.step_rows, in.step_rows / stage->cut.hop + 2, stage->cut.length};
    const uint64_t held = gathers(model, config, stage) ? in.window_rows : 0;
    /* A step has at most as many pieces as ends, and each piece is a call. */
    const uint64_t rows =
        most_rows(stage, in.step_rows + held) + (in.step_ends - 1) * most_rows(stage, 0);
    if (stage->cut.length > 0)
        return (msense_extent){capped(rows), capped(rows) / stage->cut.length, stage->cut.length};
    return (msense_extent){capped(rows), in.step_ends, most_rows(stage, in.window_rows)};
}

/* Not by recursion, or a long model would overflow a microcontroller's stack. */
msense_extent msense_extent_of(const msense_model *model, const msense_stream_config *config,
                               size_t value) {
    msense_extent extent = {config->step_rows, config->step_clips, capped(config->longest_clip)};
    value = msense_shape_of(model, value)->pacer;
    if (value == 0)
        return extent;
    uint8_t on_the_way[MSENSE_MAX_STAGES / 8 + 1] = {0}; /* a bit for each value */
    for (size_t pacer = value; pacer > 0; pacer = model->stages[pacer - 1].in[0].pacer)
        on_the_way[pacer / 8] |= (uint8_t)(1U << pacer % 8);
    for (size_t pacer = 1; pacer <= value; pacer++)
        if (on_the_way[pacer / 8] >> pacer % 8 & 1)
            extent = extent_after(model, config, pacer, extent);
    return extent;
}

static msense_cutting cutting_of(const msense_model *model, const msense_stream_config *config,
                                 size_t value) {
    if (value == 0 || model->stages[value - 1].kind->id != MSENSE_WINDOWS_ID)
        return MSENSE_BY_THE_STAGE;
    if (passes_windows(model, config, value))
        return MSENSE_PASSED_ON;
    const msense_stage *stage = &model->stages[value - 1];
    return stage->cut.hop <= stage->cut.length &&
                   msense_extent_of(model, config, stage->input[0]).step_rows <= stage->cut.hop
               ? MSENSE_LEFT_IN_PLACE
               : MSENSE_BY_THE_STAGE;
}

static uint64_t buffer_bytes(const msense_model *model, const msense_stream_config *config,
                             size_t buffer) {
    uint64_t most = 0;
    for (size_t value = 0; value <= model->stage_count; value++) {
        if (model->buffer_of[value] != buffer ||
            cutting_of(model, config, value) == MSENSE_LEFT_IN_PLACE)
            continue;
        const uint64_t bytes = msense_extent_of(model, config, value).step_rows *
                               msense_shape_of(model, value)->width * sizeof(float);
        most = bytes > most ? bytes : most;
    }
    return most;
}

static msense_needs needs_of(const msense_stage *stage, uint64_t rows, size_t lanes) {
    if (!stage->kind->needs)
        return (msense_needs){0};
    msense_needs needs = stage->kind->needs(stage, rows, lanes);
    if (lanes == 4) { /* Helium falls back on plain floats */
        const msense_needs other = stage->kind->needs(stage, rows, 1);
        needs.state = other.state > needs.state ? other.state : needs.state;
        needs.scratch = other.scratch > needs.scratch ? other.scratch : needs.scratch;
    }
    return needs;
}

/* Takes what one stage keeps to itself, and returns the scratch that it needs. */
static uint64_t lay_out_stage(const msense_stream *plan, size_t index, msense_layout *layout,
                              msense_station *station) {
    const msense_stage *stage = &plan->model->stages[index];
    const msense_extent in = msense_extent_of(plan->model, &plan->config, stage->input[0]);
    const bool whole = stage->kind->pace == MSENSE_WHOLE_WINDOW;
    const bool within_window = stage->kind->pace == MSENSE_FLOWING && stage->in[0].cutter != 0 &&
                               in.window_rows < in.step_rows;
    station->cutting = cutting_of(plan->model, &plan->config, index + 1);
    const msense_needs needs =
        station->cutting != MSENSE_BY_THE_STAGE
            ? (msense_needs){0}
            : needs_of(stage, whole || within_window ? in.window_rows : in.step_rows, plan->lanes);

    station->state = msense_layout_take_guarded(layout, needs.state);
    station->state_size = (size_t)needs.state;
    if (stage->out.pacer == index + 1)
        station->ends = msense_layout_take_guarded(
            layout,
            msense_extent_of(plan->model, &plan->config, index + 1).step_ends * sizeof(size_t));
    if (gathers(plan->model, &plan->config, stage))
        station->window =
            msense_layout_take_guarded(layout, in.window_rows * stage->in[0].width * sizeof(float));
    if (station->cutting == MSENSE_LEFT_IN_PLACE)
        station->window = msense_layout_take_guarded(layout, (stage->cut.length + in.step_rows) *
                                                                 stage->out.width * sizeof(float));
    return needs.scratch;
}

static msense_stream *lay_out(const msense_stream *plan, msense_layout *layout) {
    const msense_model *model = plan->model;
    const size_t values = model->stage_count + 1;
    msense_stream *stream =
        msense_layout_take_guarded(layout, sizeof *stream + values * sizeof(msense_station));
    if (stream)
        *stream = *plan;

    uint64_t scratch_bytes = 0;
    for (size_t value = 0; value < values; value++) {
        msense_station station = {0};
        if (value == 0) {
            station.ends =
                msense_layout_take_guarded(layout, plan->config.step_clips * sizeof(size_t));
        } else {
            const uint64_t bytes = lay_out_stage(plan, value - 1, layout, &station);
            scratch_bytes = bytes > scratch_bytes ? bytes : scratch_bytes;
        }
        if (stream)
            stream->stations[value] = station;
    }
    void *scratch = msense_layout_take_guarded(layout, scratch_bytes);
    if (stream)
        stream->scratch = scratch;

    for (size_t buffer = 0; buffer < model->buffer_count; buffer++) {
        float *memory =
            msense_layout_take_guarded(layout, buffer_bytes(model, &plan->config, buffer));
        for (size_t value = 0; stream && value < values; value++)
            if (model->buffer_of[value] == buffer)
                stream->stations[value].buffer = memory;
    }
    return stream;
}

static msense_status plan_stream(const msense_model *model, const msense_stream_config *config,
                                 msense_stream *plan, msense_error *error) {
    MSENSE_REQUIRE(model->input.rate == 0 || config->rate == model->input.rate,
                   "rate: the model takes %zu Hz, not %zu Hz", (size_t)model->input.rate,
                   config->rate > 0 && config->rate < 4e9F ? (size_t)config->rate : 0);
    MSENSE_REQUIRE(msense_width(config->step_rows) && msense_width(config->step_clips),
                   "step_rows and step_clips must be from 1 to %zu", (size_t)MSENSE_MAX_WIDTH);
    *plan =
        (msense_stream){.model = model,
                        .config = *config,
                        .tap = SIZE_MAX,
                        .clip_limit = msense_holds_clips(model) ? config->longest_clip : SIZE_MAX};
    for (size_t i = 0; i < model->stage_count; i++)
        if (model->stages[i].cut.length > 0) /* its windows are numbered within their clip */
            plan->config.step_clips = 1;
    MSENSE_TRY(msense_find_kernels(config->simd, &plan->kernels, error));
    plan->lanes = plan->kernels->lanes;
    return MSENSE_OK;
}

static msense_layout layout_for(const msense_stream *plan, void *workspace) {
    return msense_layout_over(workspace, msense_max(plan->lanes * sizeof(float), 8));
}

msense_stream_config msense_stream_defaults(float rate) {
    const size_t per_second = rate > 0 && rate <= 1e8F ? (size_t)rate : 100;
    return (msense_stream_config){.rate = rate,
                                  .longest_clip = msense_max(10 * per_second, 1),
                                  .step_rows = msense_max(per_second / 50, 1),
                                  .step_clips = 1};
}

msense_status msense_stream_size(const msense_model *model, const msense_stream_config *config,
                                 size_t *needed, msense_error *error) {
    msense_stream plan;
    MSENSE_TRY(plan_stream(model, config, &plan, error));
    msense_layout layout = layout_for(&plan, NULL);
    lay_out(&plan, &layout);
    return msense_layout_size(&layout, needed, error);
}

msense_status msense_stream_data_size(const msense_model *model, const msense_stream_config *config,
                                      size_t lanes, size_t *needed, msense_error *error) {
    MSENSE_REQUIRE(lanes >= 1 && lanes <= 16 && (lanes & (lanes - 1)) == 0,
                   "lanes must be 1, 2, 4, 8 or 16");
    msense_stream plan;
    MSENSE_TRY(plan_stream(model, config, &plan, error));
    plan.lanes = lanes;
    msense_layout layout = layout_for(&plan, NULL);
    lay_out(&plan, &layout);
    layout.used += layout.alignment; /* records of another size are padded differently */
    layout.used -= MSENSE_STREAM_RECORDS(model->stage_count);
    return msense_layout_size(&layout, needed, error);
}

msense_status msense_stream_open(const msense_model *model, const msense_stream_config *config,
                                 void *workspace, size_t workspace_size, msense_stream **stream,
                                 msense_error *error) {
    size_t needed;
    MSENSE_TRY(msense_stream_size(model, config, &needed, error));
    MSENSE_TRY(msense_check_memory("workspace", workspace, workspace_size, needed, error));
    msense_stream plan;
    MSENSE_TRY(plan_stream(model, config, &plan, error));
    msense_layout layout = layout_for(&plan, workspace);
    *stream = lay_out(&plan, &layout);
    msense_stream_reset(*stream);
    return MSENSE_OK;
}
