#include "train/working_set.h"

#include "train/sort.h"

/* Larger sets take no fewer similarities, and each of their steps takes longer. */
enum { MOST_ROWS = 2048 };

/* Similarities are computed in tiles that stay in cache, with the columns that they come from. */
enum { TILE_ROWS = 48, TILE_COLUMNS = 24 * MSENSE_PANEL };

/* A set is left once its gap has shrunk to this share, since other rows matter more by then. */
#define SHRINKAGE 0.2F

struct msense_working_set {
    msense_smo smo;
    size_t capacity;
    uint32_t *members; /* in the order of the whole */
    float *rows;
    float *panels;
    float *norms;
    float *diagonal;
    float *changes; /* of the weights */
    float *tile;

    /* Per row of the whole. */
    msense_keyed *keyed[2];
    uint32_t *joined; /* the round, counted from 2, or 0 */
};

msense_working_set *msense_working_set_new(msense_pool *pool, const msense_smo *whole, size_t rows,
                                           size_t matrix_rows) {
    const uint64_t width = whole->problem->training->rows.width;
    msense_working_set set = {.capacity = msense_min(matrix_rows, MOST_ROWS)};
    set.smo = msense_smo_new(pool, whole->problem, set.capacity, whole->matrix);
    set.members = MSENSE_TAKE(pool, uint32_t, set.capacity);
    set.rows = MSENSE_TAKE(pool, float, set.capacity * width);
    set.panels = MSENSE_TAKE(pool, float, msense_padded(width, set.capacity));
    set.norms = MSENSE_TAKE(pool, float, set.capacity);
    set.diagonal = MSENSE_TAKE(pool, float, set.capacity);
    set.changes = MSENSE_TAKE(pool, float, set.capacity);
    set.tile = MSENSE_TAKE(pool, float, msense_padded(TILE_ROWS, TILE_COLUMNS));
    set.keyed[0] = MSENSE_TAKE(pool, msense_keyed, rows);
    set.keyed[1] = MSENSE_TAKE(pool, msense_keyed, rows);
    set.joined = MSENSE_TAKE(pool, uint32_t, rows);
    msense_working_set *kept = MSENSE_TAKE(pool, msense_working_set, 1);
    if (kept)
        *kept = set;
    return kept;
}

/* Lets the steepest rows that can rise, and the least steep that can fall, join for two rounds.
 * Sets that overlap by half do not undo each other's work. Returns the gap between the two ends. */
static float recruit(msense_working_set *set, const msense_smo *whole, uint32_t round) {
    const msense_dual *dual = &whole->dual;
    float top = -INFINITY;
    float bottom = INFINITY;
    for (size_t row = 0; row < whole->rows; row++) {
        const float rising = dual->slopes[row] + dual->rise[row];
        const float falling = dual->slopes[row] + dual->fall[row];
        top = rising > top ? rising : top;
        bottom = falling < bottom ? falling : bottom;
    }
    /* Only a row that is on the wrong side of the other end can move. Late on, few are. */
    size_t count = 0;
    for (uint32_t row = 0; row < whole->rows; row++) {
        const float slope = dual->slopes[row];
        set->keyed[0][count] = (msense_keyed){msense_key_of(slope), row};
        count += (size_t)(((slope + dual->rise[row] > bottom) | (slope + dual->fall[row] < top)) &
                          (set->joined[row] + 1 != round));
    }
    const msense_keyed *sorted =
        msense_sort_keyed(set->keyed[0], set->keyed[1], count, 0, UINT32_MAX);
    for (size_t end = 0; end < 2; end++) {
        const float *barred = end == 0 ? dual->fall : dual->rise;
        for (size_t i = 0, wanted = set->capacity / 4; i < count && wanted > 0; i++) {
            const uint32_t row = sorted[end == 0 ? i : count - 1 - i].row;
            if (barred[row] == 0 && set->joined[row] != round) {
                set->joined[row] = round;
                wanted--;
            }
        }
    }
    return top - bottom;
}

/* Copies the members' rows and state into the set's own solver. */
static void gather(msense_working_set *set, const msense_smo *whole, uint32_t round) {
    const size_t width = whole->sides[0].rows.width;
    msense_side sides[2];
    size_t count = 0;
    uint32_t row = 0;
    for (size_t side = 0; side < 2; side++) {
        const msense_side *from = &whole->sides[side];
        const size_t first = count;
        for (size_t i = 0; i < from->rows.rows; i++, row++)
            if (set->joined[row] + 1 >= round) {
                msense_copy(set->rows + count * width, from->rows.data + i * width, width);
                set->diagonal[count] = from->diagonal[i];
                set->members[count++] = row;
            }
        const msense_matrix rows = {set->rows + first * width, count - first, width};
        msense_fill_vector_bank(rows, set->panels + first * width, set->norms + first);
        sides[side] = (msense_side){rows,
                                    {rows.rows, set->panels + first * width, set->norms + first},
                                    set->diagonal + first,
                                    from->cost};
    }
    msense_smo_select(&set->smo, sides, whole->pair);
    for (size_t i = 0; i < count; i++) {
        set->smo.dual.slopes[i] = whole->dual.slopes[set->members[i]];
        msense_smo_set_weight(&set->smo, i, whole->weights[set->members[i]]);
    }
    set->smo.steps_left = whole->steps_left;
}

/* Adds the moved rows' similarities to a bank, times their changes, to its slopes. */
static void add_changes(const msense_working_set *set, msense_matrix moved,
                        const msense_vector_bank *bank, float *slopes) {
    const msense_svm_problem *problem = set->smo.problem;
    const msense_kernels *kernels = problem->training->kernels;
    for (size_t column = 0; column < bank->count; column += TILE_COLUMNS) {
        const msense_vector_bank some = {msense_min(TILE_COLUMNS, bank->count - column),
                                         bank->panels + column * moved.width,
                                         bank->squared_norms + column};
        float sums[TILE_COLUMNS] = {0};
        for (size_t row = 0; row < moved.rows; row += TILE_ROWS) {
            const msense_matrix rows = {moved.data + row * moved.width,
                                        msense_min(TILE_ROWS, moved.rows - row), moved.width};
            msense_compare(kernels, &problem->similarity, rows, &some, set->tile, TILE_COLUMNS);
            kernels->multiply(
                &(msense_product){.rows = 1,
                                  .depth = rows.rows,
                                  .columns = some.count,
                                  .left = msense_by_rows(set->changes + row, rows.rows),
                                  .right = msense_row_major(set->tile, TILE_COLUMNS),
                                  .accumulate = true,
                                  .out = sums,
                                  .out_stride = TILE_COLUMNS});
        }
        for (size_t i = 0; i < some.count; i++)
            slopes[column + i] -= sums[i];
    }
}

/* Hands the set's weights back, and brings all slopes up to date with them. */
static void scatter(msense_working_set *set, msense_smo *whole) {
    const msense_smo *own = &set->smo;
    msense_matrix moved = {set->rows, 0, whole->sides[0].rows.width};
    for (size_t i = 0; i < own->rows; i++) {
        const double change = own->weights[i] - whole->weights[set->members[i]];
        if (change == 0)
            continue;
        msense_smo_set_weight(whole, set->members[i], own->weights[i]);
        memmove(set->rows + moved.rows * moved.width, set->rows + i * moved.width,
                moved.width * sizeof(float));
        set->changes[moved.rows++] = (float)change;
    }
    add_changes(set, moved, &whole->sides[0].bank, whole->dual.slopes);
    add_changes(set, moved, &whole->sides[1].bank, whole->dual.slopes + whole->sides[0].rows.rows);
    /* Members keep the set's own rounding, or a gap near a float's precision might never shut. */
    for (size_t i = 0; i < own->rows; i++)
        whole->dual.slopes[set->members[i]] = own->dual.slopes[i];
    whole->steps_left = own->steps_left;
}

msense_status msense_solve_by_sets(msense_working_set *set, msense_smo *whole,
                                   msense_error *error) {
    const float tolerance = whole->problem->tolerance;
    memset(set->joined, 0, whole->rows * sizeof *set->joined);
    for (uint32_t round = 2;; round++) {
        const float gap = recruit(set, whole, round);
        if (!(gap >= tolerance))
            return MSENSE_OK;
        gather(set, whole, round);
        const float goal = SHRINKAGE * gap > tolerance ? SHRINKAGE * gap : tolerance;
        MSENSE_TRY(msense_smo_improve(&set->smo, goal, error));
        scatter(set, whole);
    }
}
