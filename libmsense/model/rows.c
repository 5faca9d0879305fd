#include "model/rows.h"

#include "base/pool.h"

msense_rows msense_rows_new(msense_allocator allocator, size_t output) {
    return (msense_rows){.output = output, .allocator = allocator};
}

void msense_rows_release(msense_rows *rows) {
    msense_release(rows->allocator, rows->data);
    msense_release(rows->allocator, rows->ends);
    *rows = msense_rows_new(rows->allocator, rows->output);
}

bool msense_rows_reserve(msense_rows *rows, size_t more_rows, size_t more_windows) {
    const size_t row_bytes = rows->width * sizeof(float);
    float *data = msense_grow(rows->allocator, rows->data, rows->count * row_bytes,
                              (rows->count + more_rows) * row_bytes, &rows->data_capacity);
    if (!data)
        return false;
    rows->data = data;
    size_t *ends = msense_grow(rows->allocator, rows->ends, rows->windows * sizeof *ends,
                               (rows->windows + more_windows) * sizeof *ends, &rows->ends_capacity);
    if (ends)
        rows->ends = ends;
    return ends != NULL;
}

msense_status msense_rows_set_width(msense_rows *rows, size_t width, msense_error *error) {
    MSENSE_REQUIRE(rows->count == 0 || rows->width == width,
                   "rows already holds rows of another width");
    rows->width = width;
    return MSENSE_OK;
}

static msense_status collect(void *user, const msense_result *result, msense_error *error) {
    msense_rows *rows = user;
    if (result->output != rows->output)
        return MSENSE_OK;
    MSENSE_TRY(msense_rows_set_width(rows, result->rows.width, error));
    if (!msense_rows_reserve(rows, result->rows.rows, result->last))
        return msense_out_of_memory(error);
    msense_copy(rows->data + rows->count * rows->width, result->rows.data,
                result->rows.rows * rows->width);
    rows->count += result->rows.rows;
    if (result->last)
        rows->ends[rows->windows++] = rows->count;
    return MSENSE_OK;
}

msense_sink msense_rows_sink(msense_rows *rows) {
    return (msense_sink){collect, rows};
}
