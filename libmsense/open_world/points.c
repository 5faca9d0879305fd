#include "open_world/points.h"

msense_points msense_place_points(msense_layout *layout, size_t capacity, size_t width) {
    float *panels = MSENSE_PLACE(layout, float, msense_round_up(capacity, MSENSE_PANEL) * width);
    return (msense_points){panels, MSENSE_PLACE(layout, float, capacity), width, 0};
}

size_t msense_new_point(msense_points *points) {
    const size_t index = points->count++;
    float *point = msense_point(points, index);
    /* Products read whole panels, and a stray denormal in one would slow them. */
    if (index % MSENSE_PANEL == 0)
        memset(point, 0, MSENSE_PANEL * points->width * sizeof *point);
    return index;
}

void msense_put_point(msense_points *points, size_t index, const float *row, float norm) {
    float *point = msense_point(points, index);
    for (size_t i = 0; i < points->width; i++)
        point[i * MSENSE_PANEL] = row[i];
    points->norms[index] = norm;
}

void msense_get_point(const msense_points *points, size_t index, float *row) {
    const float *point = msense_point(points, index);
    for (size_t i = 0; i < points->width; i++)
        row[i] = point[i * MSENSE_PANEL];
}

static void swap(float *a, float *b) {
    const float first = *a;
    *a = *b;
    *b = first;
}

void msense_swap_points(msense_points *points, size_t a, size_t b) {
    float *first = msense_point(points, a);
    float *second = msense_point(points, b);
    for (size_t i = 0; i < points->width; i++)
        swap(first + i * MSENSE_PANEL, second + i * MSENSE_PANEL);
    swap(points->norms + a, points->norms + b);
}

void msense_dot_points(const msense_kernels *kernels, msense_left rows, size_t row_count,
                       const msense_points *points, size_t first, size_t count, float *out,
                       size_t out_stride) {
    const msense_right right = {msense_point(points, first), MSENSE_PANEL * points->width,
                                MSENSE_PANEL, MSENSE_PANEL};
    kernels->multiply(&(msense_product){.rows = row_count,
                                        .depth = points->width,
                                        .columns = count,
                                        .left = rows,
                                        .right = right,
                                        .out = out,
                                        .out_stride = out_stride});
}

msense_status msense_check_points(const msense_kernels *kernels, msense_matrix rows, size_t width,
                                  float *spare, msense_error *error) {
    MSENSE_REQUIRE(rows.width == width, "rows must have %zu numbers, not %zu", width, rows.width);
    for (size_t row = 0; row < rows.rows; row++)
        if (!(kernels->prepare_row(rows.data + row * width, width, false, spare) <=
              MSENSE_MOST_SQUARE / 8))
            return MSENSE_FAIL(error, MSENSE_BAD_INPUT,
                               "row %zu has a NaN, an infinity or a length above 3e14", row);
    return MSENSE_OK;
}

msense_status msense_allocate_layout(msense_layout *layout, msense_pool *pool,
                                     msense_error *error) {
    size_t size;
    MSENSE_TRY(msense_layout_size(layout, &size, error));
    *layout = msense_layout_over(msense_pool_take_unzeroed(pool, size, 1), layout->alignment);
    return layout->start ? MSENSE_OK : msense_out_of_memory(error);
}
