/* Prepared rows, kept as the panels of a product so that one row and many meet them alike. */
#ifndef MSENSE_OPEN_WORLD_POINTS_H
#define MSENSE_OPEN_WORLD_POINTS_H

#include "base/layout.h"
#include "classifiers/open_set.h"

/* The same on every target, so that a budget holds as many vectors on a device as on a desktop. */
enum { MSENSE_POINTS_ALIGNMENT = MSENSE_PANEL * sizeof(float) };

#define MSENSE_PLACE(layout, type, count)                                                          \
    ((type *)msense_layout_take_guarded(layout, (uint64_t)(count) * sizeof(type)))

typedef struct msense_points {
    float *panels; /* all of full width */
    float *norms;  /* squared lengths */
    size_t width;
    size_t count;
} msense_points;

msense_points msense_place_points(msense_layout *layout, size_t capacity, size_t width);

/* The first number of a point. The others follow MSENSE_PANEL floats apart. */
static inline float *msense_point(const msense_points *points, size_t index) {
    return points->panels + index / MSENSE_PANEL * MSENSE_PANEL * points->width +
           index % MSENSE_PANEL;
}

/* The points from `first` to the end of its panel, as the left of a product. */
static inline msense_left msense_points_from(const msense_points *points, size_t first) {
    return (msense_left){msense_point(points, first), 1, MSENSE_PANEL};
}

/* How many of those to take at once: up to `batch`, and none from `end` on. */
static inline size_t msense_rows_at(size_t first, size_t end, size_t batch) {
    return msense_min(msense_min(batch, MSENSE_PANEL - first % MSENSE_PANEL), end - first);
}

/* Makes room for a point, and returns its index. It is all zeros unless one was removed there. */
size_t msense_new_point(msense_points *points);

void msense_put_point(msense_points *points, size_t index, const float *row, float norm);
void msense_get_point(const msense_points *points, size_t index, float *row);
void msense_swap_points(msense_points *points, size_t a, size_t b);

/* The dot products of some rows with `count` points from `first` on, which starts a panel. */
void msense_dot_points(const msense_kernels *kernels, msense_left rows, size_t row_count,
                       const msense_points *points, size_t first, size_t count, float *out,
                       size_t out_stride);

/* Requires rows of that width whose squared distances are finite. `spare` has room for one. */
msense_status msense_check_points(const msense_kernels *kernels, msense_matrix rows, size_t width,
                                  float *spare, msense_error *error);

/* Gives a layout that has been measured a block of its size, and starts it again. */
msense_status msense_allocate_layout(msense_layout *layout, msense_pool *pool, msense_error *error);

#endif
