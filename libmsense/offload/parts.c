/* Cuts a model into the parts of a split. */
#include "model/stream.h"
#include "offload/split.h"
#include "signal/receive.h"

static size_t within(uint64_t count, uint64_t most) {
    return (size_t)(count < 1 ? 1 : count < most ? count : most);
}

/* Room for whatever the whole stream can hand to the part. */
static msense_stream_config config_of(const msense_split *split, const msense_cutout *cutout) {
    msense_extent total = {0};
    for (size_t i = 0; i < cutout->input_count;) {
        const msense_channel channel = msense_channel_at(split->model, cutout, i);
        const msense_extent extent =
            msense_extent_of(split->model, &split->config, channel.values[0]);
        /* At worst, each row comes in records of its own. */
        const uint64_t each = cutout->in_records ? msense_record_length(channel.width) : 1;
        total.step_rows += extent.step_rows * each;
        total.window_rows += extent.window_rows * each;
        total.step_ends = extent.step_ends;
        i += channel.count;
    }
    msense_stream_config config = split->config;
    config.rate = cutout->model->input.rate;
    config.longest_clip = within(total.window_rows, SIZE_MAX / 2);
    config.step_rows = within(total.step_rows, MSENSE_MAX_WIDTH);
    config.step_clips = within(total.step_ends, MSENSE_MAX_WIDTH);
    return config;
}

static bool starts_slice(const msense_model *model, size_t first, size_t stage) {
    for (size_t i = first; i < stage; i++)
        if (msense_slice_cutter(model, first, i) == msense_slice_cutter(model, first, stage))
            return false;
    return true;
}

/* Where the range of stages that starts at `first` ends. */
static size_t range_end(const msense_model *model, const int32_t *places, size_t first) {
    size_t end = first + 1;
    while (!msense_stands_alone(model, first, first) && end < model->stage_count &&
           places[end] == places[first] && !msense_stands_alone(model, first, end))
        end++;
    return end;
}

static msense_status add_parts(msense_split *split, const int32_t *places, msense_error *error) {
    const msense_model *model = split->model;
    for (size_t i = 0, first = 0, end = 0; i < model->stage_count; i++) {
        if (i == end) {
            first = i;
            end = range_end(model, places, first);
        }
        if (!starts_slice(model, first, i))
            continue;
        msense_wired_part *wired = &split->parts[split->count];
        const msense_slice slice = {first, end, msense_slice_cutter(model, first, i)};
        MSENSE_TRY(msense_cut_slice(model, slice, &split->pool, &wired->cutout, error));
        if (!wired->cutout.model)
            continue;
        wired->part =
            (msense_placed_part){wired->cutout.model, config_of(split, &wired->cutout), places[i]};
        split->count++;
    }
    return MSENSE_OK;
}

msense_status msense_split_new(const msense_model *model, const int32_t *places, size_t stages,
                               const msense_stream_config *config, msense_allocator allocator,
                               msense_split **split, msense_error *error) {
    MSENSE_REQUIRE(stages == model->stage_count, "places: %zu were given for %zu stages", stages,
                   model->stage_count);
    size_t unsplit_size;
    MSENSE_TRY(msense_stream_size(model, config, &unsplit_size, error)); /* checks the config */

    msense_pool pool = {.allocator = allocator};
    msense_wired_part *parts = MSENSE_TAKE(&pool, msense_wired_part, stages);
    msense_split *self = MSENSE_TAKE(&pool, msense_split, 1);
    if (!self) {
        msense_pool_release(&pool);
        return msense_out_of_memory(error);
    }
    *self = (msense_split){model, *config, pool, parts, 0};
    const msense_status status = add_parts(self, places, error);
    if (status == MSENSE_OK)
        *split = self;
    else
        msense_split_release(self);
    return status;
}

void msense_split_release(msense_split *self) {
    if (!self)
        return;
    msense_pool pool = self->pool;
    for (size_t i = 0; i < self->count; i++)
        msense_release(pool.allocator, self->parts[i].cutout.model);
    msense_pool_release(&pool);
}

size_t msense_split_parts(const msense_split *self) {
    return self->count;
}

msense_placed_part msense_split_part(const msense_split *self, size_t index) {
    return index < self->count ? self->parts[index].part : (msense_placed_part){0};
}
