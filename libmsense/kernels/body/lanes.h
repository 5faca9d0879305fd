/* Most front-end kernels work on one row per lane, so that each is written as for a single row
 * and no sum crosses lanes. These move between that form and rows in memory. */
#pragma once
#include "kernels/body/vector.h"

/* Up to a vector of each row, from `column` on, of which `left` are within the row. */
INLINE void gather_square(const float *const *starts, size_t column, size_t left, vf *columns,
                          size_t column_stride) {
    vf block[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i++)
        block[i] = vload_up_to(starts[i] + column, left);
    vtranspose(block);
    UNROLL
    for (size_t i = 0; i < LANES; i++)
        if (i < left)
            columns[(column + i) * column_stride] = block[i];
}

/* For rows that start `hop` floats apart. */
static void gather_spaced(msense_matrix rows, size_t hop, size_t first, vf *restrict columns,
                          size_t column_stride) {
    const float *starts[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i++)
        starts[i] = rows.data + msense_min(first + i, rows.rows - 1) * hop;
    size_t column = 0;
    UNROLL_PAIRS
    for (; column + LANES <= rows.width; column += LANES)
        gather_square(starts, column, LANES, columns, column_stride);
    if (column < rows.width)
        gather_square(starts, column, rows.width - column, columns, column_stride);
}

/* columns[c] gets column c of the rows from `first` on. Spare lanes repeat the last row. */
INLINE void gather_columns(msense_matrix rows, size_t first, vf *columns, size_t column_stride) {
    gather_spaced(rows, rows.width, first, columns, column_stride);
}

/* Columns to be read in order. Wide vectors are gathered first; one or two lanes are as cheap to
 * read from the rows where they lie. */
typedef struct column_source {
    const vf *gathered; /* or NULL */
    const float *first_row;
    const float *last_row;
} column_source;

INLINE column_source columns_of(msense_matrix rows, size_t first, vf *room) {
    if (LANES > 2) {
        gather_columns(rows, first, room, 1);
        return (column_source){.gathered = room};
    }
    return (column_source){NULL, rows.data + first * rows.width,
                           rows.data + msense_min(first + 1, rows.rows - 1) * rows.width};
}

INLINE vf column_at(const column_source *source, size_t n) {
    if (LANES > 2 || source->gathered)
        return source->gathered[n];
    lanes column;
    column.lane[LANES - 1] = source->last_row[n];
    column.lane[0] = source->first_row[n];
    return column.floats;
}

/* Writes the lanes as rows of `width` floats: as many of them as there are `rows_left`. */
static void scatter_columns(const vf *columns, size_t width, float *out, size_t rows_left) {
    for (size_t column = 0; column < width; column += LANES) {
        const size_t left = width - column;
        vf block[LANES];
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            block[i] = columns[column + msense_min(i, left - 1)];
        vtranspose(block);
        UNROLL
        for (size_t i = 0; i < LANES; i++)
            if (i < rows_left)
                vstore_up_to(out + i * width + column, block[i], left);
    }
}

/* Neighbouring channels of one run, in neighbouring lanes. */
typedef struct lane_group {
    size_t lane;
    size_t run;
    size_t channel;
    size_t count; /* 0 after the last group */
} lane_group;

/* The group that starts at a lane, in the vector whose lane 0 has the signal `first`. */
INLINE lane_group group_at(msense_runs runs, size_t first, size_t lane) {
    const size_t run = (first + lane) / runs.channels;
    const size_t channel = (first + lane) % runs.channels;
    return (lane_group){lane, run, channel,
                        run < runs.count ? msense_min(LANES - lane, runs.channels - channel) : 0};
}

/* Moves `length` rows of `count` floats. */
static void move_lanes(const float *from, size_t from_stride, float *to, size_t to_stride,
                       size_t length, size_t count) {
    for (size_t n = 0; n < length; n++)
        vstore_up_to(to + n * to_stride, vload_up_to(from + n * from_stride, count), count);
}

/* The same for all groups of a vector, up to the row that it returns. Whole vectors are loaded
 * around each group and merged in registers, which is much quicker than storing parts of one. */
INLINE size_t merge_groups(msense_runs runs, size_t first, vf *x) {
    enum { ROWS = 8 };
    const size_t width = runs.channels;
    const size_t run_stride = runs.hop * width;
    const lane_group leading = group_at(runs, first, 0);
    const size_t lanes_used = msense_min(LANES, runs.count * width - first);
    const float *start = runs.data + leading.run * run_stride + leading.channel;

    /* Loads must end within the last run. */
    size_t last_group = 0;
    for (size_t lane = leading.count; lane < lanes_used; lane += width)
        last_group += run_stride - width;
    const size_t left = ((runs.count - 1 - leading.run) * runs.hop + runs.length) * width -
                        leading.channel - last_group;
    size_t row = 0;
    for (; row + ROWS <= runs.length && (row + ROWS - 1) * width + LANES <= left; row += ROWS) {
        const float *from = start + row * width;
        vf block[ROWS];
        UNROLL
        for (size_t i = 0; i < ROWS; i++)
            block[i] = vload(from + i * width);
        for (size_t lane = leading.count; lane < lanes_used; lane += width) {
            from += run_stride - width;
            UNROLL
            for (size_t i = 0; i < ROWS; i++)
                block[i] = vselect(vindices() >= (float)lane, vload(from + i * width), block[i]);
        }
        UNROLL
        for (size_t i = 0; i < ROWS; i++)
            x[row + i] = block[i];
    }
    return row;
}

/* x[n] gets sample n of the signals from `first` on. Spare lanes get other samples or 0. */
static void gather_groups(msense_runs runs, size_t first, vf *x) {
    const size_t done = LANES > 2 ? merge_groups(runs, first, x) : 0;
    if (done == runs.length)
        return;
    for (size_t n = done; first + LANES > runs.count * runs.channels && n < runs.length; n++)
        x[n] = vsplat(0);
    for (lane_group g = group_at(runs, first, 0); g.count > 0;
         g = group_at(runs, first, g.lane + g.count))
        move_lanes(runs.data + (g.run * runs.hop + done) * runs.channels + g.channel, runs.channels,
                   (float *)(x + done) + g.lane, LANES, runs.length - done, g.count);
}

/* x[n] gets sample n of the signals from `first` on. Spare lanes hold some finite value. */
INLINE void gather_signals(msense_runs runs, size_t first, vf *x) {
    if (runs.channels == 1)
        gather_spaced((msense_matrix){runs.data, runs.count, runs.length}, runs.hop, first, x, 1);
    else
        gather_groups(runs, first, x);
}

/* Writes `length` results of each of those signals, as runs x length x channels. */
static void scatter_signals(msense_runs runs, size_t first, const vf *x, size_t length,
                            float *out) {
    if (runs.channels == 1) {
        scatter_columns(x, length, out + first * length, runs.count - first);
        return;
    }
    for (lane_group g = group_at(runs, first, 0); g.count > 0;
         g = group_at(runs, first, g.lane + g.count))
        move_lanes((const float *)x + g.lane, LANES,
                   out + g.run * length * runs.channels + g.channel, runs.channels, length,
                   g.count);
}

INLINE void transpose_square(msense_matrix matrix, size_t row, size_t column, size_t rows_left,
                             size_t columns_left, float *out) {
    const float *from = matrix.data + row * matrix.width + column;
    vf block[LANES];
    UNROLL
    for (size_t i = 0; i < LANES; i++)
        block[i] = vload_up_to(from + msense_min(i, rows_left - 1) * matrix.width, columns_left);
    vtranspose(block);
    UNROLL
    for (size_t i = 0; i < LANES; i++)
        if (i < columns_left)
            vstore_up_to(out + (column + i) * matrix.rows + row, block[i], rows_left);
}

static void transpose(msense_matrix matrix, float *out) {
    for (size_t row = 0; row < matrix.rows; row += LANES) {
        size_t column = 0;
        for (; row + LANES <= matrix.rows && column + LANES <= matrix.width; column += LANES)
            transpose_square(matrix, row, column, LANES, LANES, out);
        for (; column < matrix.width; column += LANES)
            transpose_square(matrix, row, column, matrix.rows - row, matrix.width - column, out);
    }
}
