#include "classifiers/network/tiles.h"

static bool is_valid(const msense_axis *axis) {
    const uint64_t padded = (uint64_t)axis->before + axis->size + axis->after;
    return msense_width(axis->size) && msense_width(axis->kernel) && msense_width(axis->stride) &&
           msense_width(axis->dilation) && padded <= MSENSE_MAX_WIDTH &&
           (uint64_t)(axis->kernel - 1) * axis->dilation < padded;
}

const char *msense_check_geometry(const msense_stage *stage, size_t slot, size_t count) {
    const msense_geometry *g = stage->table[slot].data;
    if (stage->table[slot].size != sizeof *g || !is_valid(&g->height) || !is_valid(&g->width))
        return "its kernel, strides or padding do not fit its input";
    const uint64_t padded = ((uint64_t)g->height.before + g->height.size + g->height.after) *
                            (g->width.before + g->width.size + g->width.after);
    if (!msense_width(padded) || padded * g->channels > 4 * (uint64_t)MSENSE_MAX_WIDTH)
        return "its padded input is too large";
    return (uint64_t)g->height.size * g->width.size * g->channels == count
               ? NULL
               : "its height x width x channels is not the width of its input";
}

const char *msense_check_conv(const msense_stage *stage, size_t count) {
    const char *problem = msense_check_geometry(stage, MSENSE_CONV_GEOMETRY, count);
    if (problem)
        return problem;
    const msense_geometry *geometry = stage->table[MSENSE_CONV_GEOMETRY].data;
    const uint32_t groups = stage->setting[MSENSE_GROUPS].count;
    const uint32_t filters = stage->setting[MSENSE_FILTERS].count;
    if (groups == 0 || geometry->channels % groups != 0 || filters % groups != 0)
        return "its groups do not divide its channels and filters";
    return msense_width(filters) && msense_table_holds(stage, MSENSE_BIAS, filters)
               ? NULL
               : MSENSE_WRONG_TABLE;
}

msense_conv msense_conv_of(const msense_stage *stage) {
    const msense_geometry *g = stage->table[MSENSE_CONV_GEOMETRY].data;
    const size_t groups = stage->setting[MSENSE_GROUPS].count;
    return (msense_conv){g, groups, stage->setting[MSENSE_FILTERS].count,
                         (size_t)g->height.kernel * g->width.kernel * (g->channels / groups),
                         MSENSE_IDENTITY};
}

msense_status msense_set_conv(msense_builder *builder, msense_stage *stage,
                              const msense_geometry *geometry, size_t groups, msense_matrix weights,
                              msense_matrix bias, msense_error *error) {
    stage->setting[MSENSE_FILTERS] = msense_count(weights.width);
    stage->setting[MSENSE_GROUPS] = msense_count(groups);
    MSENSE_TRY(msense_require_matrix("bias", bias, 1, weights.width, error));
    msense_copy_table(builder, stage, MSENSE_CONV_GEOMETRY, geometry, sizeof *geometry / 4);
    msense_copy_table(builder, stage, MSENSE_BIAS, bias.data, bias.width);
    if (builder->pool.failed)
        return msense_out_of_memory(error);
    const char *problem =
        msense_check_conv(stage, msense_number_count(msense_current_shape(builder)));
    MSENSE_REQUIRE(!problem, "%s: %s", stage->kind->name, problem);
    return msense_require_matrix("weights", weights, msense_conv_of(stage).depth, weights.width,
                                 error);
}

bool msense_is_pointwise(const msense_conv *conv) {
    const msense_geometry *g = conv->geometry;
    return conv->groups == 1 && conv->depth == g->channels && g->height.stride == 1 &&
           g->width.stride == 1 &&
           msense_pixel_count(g) == (uint64_t)g->height.size * g->width.size;
}

static void set_size(msense_tiling *tiling, size_t lines, size_t columns) {
    const msense_axis *across = &tiling->tile.geometry->width;
    tiling->tile.lines = lines;
    tiling->tile.columns = columns;
    tiling->tile.input_columns = (columns - 1) * across->stride + msense_axis_reach(across);
}

/* A tile is whole lines or a part of one, so its outputs are neighbours. */
msense_tiling msense_tiling_for(const msense_geometry *geometry, size_t lanes) {
    const size_t pixels = lanes <= 2 ? 8 : 128;
    msense_tiling tiling = {.tile.geometry = geometry};
    tiling.most_columns = msense_min(msense_axis_outputs(&geometry->width), pixels);
    tiling.most_lines =
        msense_min(msense_axis_outputs(&geometry->height), pixels / tiling.most_columns);
    set_size(&tiling, tiling.most_lines, tiling.most_columns);
    return tiling;
}

uint64_t msense_tile_inputs(const msense_tile *tile) {
    return (uint64_t)msense_tile_lines(tile) * tile->input_columns;
}

bool msense_next_tile(msense_tiling *tiling) {
    const size_t lines = msense_axis_outputs(&tiling->tile.geometry->height);
    const size_t columns = msense_axis_outputs(&tiling->tile.geometry->width);
    tiling->pixel += tiling->pixels;
    if (tiling->pixel == lines * columns) {
        tiling->pixel = tiling->pixels = 0;
        return false;
    }
    tiling->tile.line = tiling->pixel / columns;
    tiling->tile.column = tiling->pixel % columns;
    set_size(tiling, msense_min(tiling->most_lines, lines - tiling->tile.line),
             msense_min(tiling->most_columns, columns - tiling->tile.column));
    tiling->pixels = tiling->tile.lines * tiling->tile.columns;
    return true;
}

msense_overlap msense_overlap_at(const msense_tiling *tiling, size_t line) {
    const msense_geometry *g = tiling->tile.geometry;
    const size_t y =
        tiling->tile.line * g->height.stride + line; /* these count from the padding's edge */
    const size_t left = tiling->tile.column * g->width.stride;
    const size_t first = msense_max(left, g->width.before);
    const size_t end =
        msense_min(left + tiling->tile.input_columns, (size_t)g->width.before + g->width.size);
    const size_t line_start = line * tiling->tile.input_columns;
    if (y < g->height.before || y - g->height.before >= g->height.size || first >= end)
        return (msense_overlap){line_start * g->channels, 0, 0};
    return (msense_overlap){(line_start + first - left) * g->channels,
                            ((y - g->height.before) * g->width.size + first - g->width.before) *
                                g->channels,
                            (end - first) * g->channels};
}

void msense_fill_tile(const msense_tiling *tiling, const void *image, size_t size,
                      uint8_t padding) {
    uint8_t *const tile = tiling->tile.input;
    size_t filled = 0;
    for (size_t line = 0, lines = msense_tile_lines(&tiling->tile); line < lines; line++) {
        const msense_overlap part = msense_overlap_at(tiling, line);
        memset(tile + filled, padding, part.in_tile * size - filled);
        memcpy(tile + part.in_tile * size, (const uint8_t *)image + part.in_image * size,
               part.count * size);
        filled = (part.in_tile + part.count) * size;
    }
    memset(tile + filled, padding,
           (size_t)msense_tile_inputs(&tiling->tile) * tiling->tile.geometry->channels * size -
               filled);
}

msense_spans msense_spans_in(const msense_tile *tile, size_t length, uint32_t *starts) {
    const msense_geometry *g = tile->geometry;
    const size_t line_size = tile->input_columns * g->channels;
    const uint32_t step = g->width.stride * g->channels;
    uint32_t *next = starts;
    for (size_t line = 0; line < tile->lines; line++) {
        uint32_t start = (uint32_t)(line * g->height.stride * line_size);
        for (size_t column = 0; column < tile->columns; column++, start += step)
            *next++ = start;
    }
    return (msense_spans){starts, g->height.kernel, length, g->height.dilation * line_size};
}
