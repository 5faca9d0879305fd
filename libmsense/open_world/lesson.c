/* From labelled rows to extreme vectors: a Weibull for each row, then a set cover of each class. */
#include "open_world/learner.h"

/* The rows of one class. */
typedef struct span {
    size_t start;
    size_t end;
} span;

static span class_around(const msense_lesson *lesson, size_t row) {
    const uint32_t label = lesson->extremes[row].label;
    span rows = {row, row};
    while (rows.start > 0 && lesson->extremes[rows.start - 1].label == label)
        rows.start--;
    while (rows.end < lesson->labelled && lesson->extremes[rows.end].label == label)
        rows.end++;
    return rows;
}

/* Fits the nearest of the squares to other classes, which it gathers at the front. */
static msense_weibull fit_tail(const msense_learner *learner, const msense_lesson *lesson, span own,
                               float *squares) {
    const size_t vectors = learner->vectors.count;
    size_t count = 0;
    for (size_t i = 0; i < vectors; i++) {
        squares[count] = squares[i];
        count += learner->extremes[i].label != lesson->extremes[own.start].label;
    }
    memmove(squares + count, squares + vectors, own.start * sizeof *squares);
    count += own.start;
    memmove(squares + count, squares + vectors + own.end,
            (lesson->labelled - own.end) * sizeof *squares);
    count += lesson->labelled - own.end;

    const size_t share = (size_t)(learner->config.tail_share * (float)count + 0.5F);
    const size_t tail =
        msense_min(count, learner->config.tail > 0 ? learner->config.tail : msense_max(share, 1));
    msense_keep_least(learner->kernels, squares, count, tail);
    return learner->kernels->fit_weibull(squares, tail);
}

/* `squares` are those to each vector, and then to each labelled row. */
static void fit_row(const msense_learner *learner, msense_lesson *lesson, size_t row, span own,
                    float hazard, float *squares) {
    const size_t size = own.end - own.start;
    msense_copy(lesson->peers, squares + learner->vectors.count + own.start, size);
    lesson->extremes[row].weibull = fit_tail(learner, lesson, own, squares);

    const float half = msense_square_ratio(learner->config.metric, 0.5F);
    const float limit = hazard > 0 ? half * msense_square_at(learner->kernels,
                                                             lesson->extremes[row].weibull, hazard)
                                   : -1;
    uint32_t *covers =
        memset(lesson->covers + row * lesson->words, 0, lesson->words * sizeof *covers);
    learner->kernels->mark_within(lesson->peers, size, limit, covers);
    covers[(row - own.start) / 32] |= 1U << (row - own.start) % 32;
}

size_t msense_fit_rows(const msense_learner *learner, msense_lesson *lesson, size_t rows) {
    const msense_kernels *kernels = learner->kernels;
    const msense_points *vectors = &learner->vectors;
    const msense_points *points = &lesson->points;
    const size_t first = lesson->fitted;
    const size_t stride = vectors->count + lesson->labelled;
    rows = msense_rows_at(first, lesson->labelled, msense_min(rows, lesson->batch));
    const msense_left left = msense_points_from(points, first);
    msense_dot_points(kernels, left, rows, vectors, 0, vectors->count, lesson->squares, stride);
    msense_dot_points(kernels, left, rows, points, 0, lesson->labelled,
                      lesson->squares + vectors->count, stride);

    float hazard;
    kernels->logarithm(&learner->config.cover, 1, MSENSE_LEAST_SQUARE, -1, &hazard);
    span own = {0};
    for (size_t row = first; row < first + rows; row++) {
        float *squares = lesson->squares + (row - first) * stride;
        kernels->square_dots(points->norms[row], vectors->norms, squares, vectors->count);
        kernels->square_dots(points->norms[row], points->norms, squares + vectors->count,
                             lesson->labelled);
        own = row < own.end ? own : class_around(lesson, row);
        fit_row(learner, lesson, row, own, hazard, squares);
    }
    lesson->fitted += rows;
    return rows;
}

static uint32_t count_uncovered(const msense_lesson *lesson, size_t row, size_t words) {
    uint32_t count = 0;
    for (size_t i = 0; i < words; i++)
        count += (uint32_t)__builtin_popcount(lesson->covers[row * lesson->words + i] &
                                              lesson->uncovered[i]);
    return count;
}

static void keep_row(msense_learner *learner, const msense_lesson *lesson, span own, size_t row) {
    const size_t width = learner->config.width;
    const uint32_t *covers = lesson->covers + row * lesson->words;
    float *vector = memset(learner->rows, 0, width * sizeof *vector);
    size_t count = 0;
    for (size_t other = own.start; other < own.end; other++)
        if (other == row ||
            (learner->config.average && msense_has_bit(covers, other - own.start))) {
            const float *point = msense_point(&lesson->points, other);
            for (size_t i = 0; i < width; i++)
                vector[i] += point[i * MSENSE_PANEL];
            count++;
        }
    for (size_t i = 0; i < width; i++)
        vector[i] /= (float)count;
    const float norm =
        msense_prepare(learner->kernels, learner->config.metric, vector, width, vector);
    msense_keep_vector(learner, lesson->extremes[row], vector, norm);
}

/* Greedy: keeps whichever row covers the most that are uncovered. A row's support only falls, so it
 * is counted again only when its last count would win. */
void msense_settle_class(msense_learner *learner, msense_lesson *lesson) {
    const span own = class_around(lesson, lesson->settled);
    const size_t size = own.end - own.start;
    const size_t words = msense_words_for(size);
    memset(lesson->uncovered, 0xff, words * sizeof *lesson->uncovered);
    lesson->uncovered[words - 1] >>= words * 32 - size;
    for (size_t row = own.start; row < own.end; row++)
        lesson->extremes[row].support = UINT32_MAX;

    for (uint32_t most = UINT32_MAX, next; most > 0; most = next) {
        next = 0;
        for (size_t row = own.start; row < own.end; row++) {
            uint32_t *support = &lesson->extremes[row].support;
            *support = *support == most ? count_uncovered(lesson, row, words) : *support;
            if (*support == most) {
                keep_row(learner, lesson, own, row);
                for (size_t i = 0; i < words; i++)
                    lesson->uncovered[i] &= ~lesson->covers[row * lesson->words + i];
                *support = 0;
            }
            next = *support > next ? *support : next;
        }
    }
    lesson->settled = own.end;
}

size_t msense_steps_left(const msense_lesson *lesson) {
    size_t steps = lesson->labelled - lesson->fitted;
    for (size_t row = lesson->settled; row < lesson->labelled; row = class_around(lesson, row).end)
        steps++;
    return steps;
}
