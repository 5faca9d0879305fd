#include "train/smo.h"

/* This many rows of the kernel matrix cost little more than one. */
enum { ROWS_AT_ONCE = 12 };

enum { STEPS_PER_REPORT = 256, LEAST_STEP_LIMIT = 10000000 };

msense_smo msense_smo_new(msense_pool *pool, const msense_svm_problem *problem, size_t rows,
                          float *matrix) {
    const uint64_t count = msense_round_up(rows, MSENSE_PANEL);
    msense_smo smo = {.problem = problem};
    smo.dual.slopes = MSENSE_TAKE(pool, float, count);
    smo.dual.rise = MSENSE_TAKE(pool, float, count);
    smo.dual.fall = MSENSE_TAKE(pool, float, count);
    smo.dual.diagonal = smo.diagonal = MSENSE_TAKE(pool, float, count);
    smo.weights = MSENSE_TAKE(pool, double, count);
    smo.matrix = matrix;
    smo.known = MSENSE_TAKE(pool, bool, count);
    return smo;
}

static void hold(msense_smo *smo, size_t row) {
    smo->weights[row] = 0;
    smo->dual.rise[row] = -INFINITY;
    smo->dual.fall[row] = INFINITY;
}

void msense_smo_select(msense_smo *smo, const msense_side sides[2], size_t pair) {
    smo->pair = pair;
    smo->rows = 0;
    for (size_t side = 0; side < 2; smo->rows += sides[side++].rows.rows) {
        smo->sides[side] = sides[side];
        msense_copy(smo->diagonal + smo->rows, sides[side].diagonal, sides[side].rows.rows);
    }
    smo->dual.count = (size_t)msense_round_up(smo->rows, MSENSE_PANEL);
    for (size_t row = 0; row < smo->dual.count; row++) {
        hold(smo, row);
        smo->dual.slopes[row] = 0;
        smo->known[row] = false;
    }
}

static size_t side_of(const msense_smo *smo, size_t row) {
    return row >= smo->sides[0].rows.rows;
}

/* Computes a row of the kernel matrix, and its neighbours on the same side. */
static void compute_rows(msense_smo *smo, size_t row) {
    const size_t boundary = smo->sides[0].rows.rows;
    const size_t side_start = side_of(smo, row) * boundary;
    const size_t skipped = (row - side_start) / ROWS_AT_ONCE * ROWS_AT_ONCE;
    msense_matrix rows = smo->sides[side_of(smo, row)].rows;
    rows.data += skipped * rows.width;
    rows.rows = msense_min(ROWS_AT_ONCE, rows.rows - skipped);
    float *out = smo->matrix + (side_start + skipped) * smo->dual.count;
    for (size_t side = 0; side < 2; side++)
        if (smo->sides[side].bank.count > 0)
            msense_compare(smo->problem->training->kernels, &smo->problem->similarity, rows,
                           &smo->sides[side].bank, out + side * boundary, smo->dual.count);
    for (size_t i = 0; i < rows.rows; i++) {
        for (size_t padding = smo->rows; padding < smo->dual.count; padding++)
            out[i * smo->dual.count + padding] = 0;
        smo->known[side_start + skipped + i] = true;
    }
}

static const float *kernel_row(msense_smo *smo, size_t row) {
    if (!smo->known[row])
        compute_rows(smo, row);
    return smo->matrix + row * smo->dual.count;
}

static float label_of(const msense_smo *smo, size_t row) {
    return side_of(smo, row) == 0 ? 1 : -1;
}

typedef struct bounds {
    double low;
    double high;
} bounds;

static bounds bounds_of(const msense_smo *smo, size_t row) {
    return side_of(smo, row) == 0 ? (bounds){0, smo->sides[0].cost}
                                  : (bounds){-smo->sides[1].cost, 0};
}

void msense_smo_set_weight(msense_smo *smo, size_t row, double weight) {
    const bounds limits = bounds_of(smo, row);
    smo->weights[row] = weight;
    smo->dual.rise[row] = weight < limits.high ? 0 : -INFINITY;
    smo->dual.fall[row] = weight > limits.low ? 0 : INFINITY;
}

void msense_smo_start(msense_smo *smo, const uint8_t *folds, size_t fold) {
    smo->steps_left = msense_max(LEAST_STEP_LIMIT, 100 * smo->rows);
    for (size_t row = 0; row < smo->rows; row++) {
        smo->dual.slopes[row] = label_of(smo, row);
        if (folds && folds[row] == fold)
            hold(smo, row);
        else
            msense_smo_set_weight(smo, row, 0);
    }
}

/* Moves weight from one row to another, as far as helps and the bounds allow. Returns how much. */
static double transfer(msense_smo *smo, size_t riser, size_t faller, float similarity) {
    const double curvature =
        (double)smo->diagonal[riser] + smo->diagonal[faller] - 2.0 * similarity;
    const bounds up = bounds_of(smo, riser);
    const bounds down = bounds_of(smo, faller);
    const double room_up = up.high - smo->weights[riser];
    const double room_down = smo->weights[faller] - down.low;
    double step = ((double)smo->dual.slopes[riser] - smo->dual.slopes[faller]) /
                  (curvature > MSENSE_LEAST_CURVATURE ? curvature : MSENSE_LEAST_CURVATURE);
    step = room_up < step ? room_up : step;
    step = room_down < step ? room_down : step;
    msense_smo_set_weight(smo, riser, step == room_up ? up.high : smo->weights[riser] + step);
    msense_smo_set_weight(smo, faller, step == room_down ? down.low : smo->weights[faller] - step);
    return step;
}

static size_t steepest_riser(const msense_smo *smo) {
    const msense_dual *dual = &smo->dual;
    size_t best = 0;
    for (size_t i = 1; i < smo->rows; i++)
        best = dual->slopes[i] + dual->rise[i] > dual->slopes[best] + dual->rise[best] ? i : best;
    return best;
}

msense_status msense_smo_improve(msense_smo *smo, float tolerance, msense_error *error) {
    const msense_training *training = smo->problem->training;
    const msense_training_kernels *kernels = training->kernels->training;
    size_t riser = steepest_riser(smo);
    for (size_t steps = 0;; steps++, smo->steps_left--) {
        if (steps % STEPS_PER_REPORT == 0)
            MSENSE_TRY(msense_report(training->context, smo->pair, smo->problem->pairs, error));
        MSENSE_REQUIRE(smo->steps_left > 0,
                       "the SVM did not converge; standardize the rows, or lower the cost C");
        float gap;
        const float *first = kernel_row(smo, riser);
        const size_t faller = kernels->pick_partner(&smo->dual, riser, first, &gap);
        if (!(gap >= tolerance))
            return MSENSE_OK;
        const double step = transfer(smo, riser, faller, first[faller]);
        riser = kernels->step_dual(&smo->dual, (float)step, first, kernel_row(smo, faller));
    }
}

/* At the optimum, the rows that can move both ways all have the bias as their slope. Without any,
 * it lies between the slopes of those that can rise and those that can fall. */
double msense_smo_bias(const msense_smo *smo) {
    const msense_dual *dual = &smo->dual;
    double sum = 0;
    size_t count = 0;
    double least = -INFINITY;
    double most = INFINITY;
    for (size_t i = 0; i < dual->count; i++) {
        const double slope = dual->slopes[i];
        const bool is_free = dual->rise[i] == 0 && dual->fall[i] == 0;
        sum += is_free ? slope : 0;
        count += is_free;
        least = dual->rise[i] == 0 && slope > least ? slope : least;
        most = dual->fall[i] == 0 && slope < most ? slope : most;
    }
    if (count > 0)
        return sum / (double)count;
    return isfinite(least + most) ? (least + most) / 2
           : isfinite(least)      ? least
           : isfinite(most)       ? most
                                  : 0;
}

float msense_smo_output(const msense_smo *smo, size_t row) {
    return label_of(smo, row) - smo->dual.slopes[row];
}
