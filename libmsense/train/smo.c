#include "train/smo.h"

/* Where the whole kernel matrix fits in the cache, a miss fills this many rows, for little more
 * than the price of one. */
enum { ROWS_PER_MISS = 12 };

enum { STEPS_PER_REPORT = 256, LEAST_STEP_LIMIT = 10000000 };

msense_smo msense_smo_new(msense_pool *pool, const msense_svm_problem *problem, size_t rows) {
    const uint64_t count = msense_round_up(rows, MSENSE_PANEL);
    const uint64_t allowed = problem->config->cache_bytes / sizeof(float);
    const uint64_t floats = allowed < 2 * count       ? 2 * count
                            : allowed < count * count ? allowed
                                                      : count * count;
    msense_smo smo = {.problem = problem, .cache_floats = (size_t)floats};
    smo.dual.slopes = MSENSE_TAKE(pool, float, count);
    smo.dual.rise = MSENSE_TAKE(pool, float, count);
    smo.dual.fall = MSENSE_TAKE(pool, float, count);
    smo.dual.diagonal = smo.diagonal = MSENSE_TAKE(pool, float, count);
    smo.weights = MSENSE_TAKE(pool, double, count);
    smo.slot_of = MSENSE_TAKE(pool, uint32_t, count);
    smo.row_in = MSENSE_TAKE(pool, uint32_t, count);
    smo.cache = msense_pool_take_unzeroed(pool, floats, sizeof(float));
    return smo;
}

void msense_smo_select(msense_smo *smo, size_t first_class, size_t second_class) {
    const msense_training *training = smo->problem->training;
    smo->classes[0] = first_class;
    smo->classes[1] = second_class;
    size_t rows = 0;
    for (size_t side = 0; side < 2; side++) {
        smo->counts[side] = training->examples[smo->classes[side]];
        msense_copy(smo->diagonal + rows,
                    smo->problem->diagonal + training->starts[smo->classes[side]],
                    smo->counts[side]);
        rows += smo->counts[side];
    }
    smo->dual.count = (size_t)msense_round_up(rows, MSENSE_PANEL);
    smo->slots = smo->cache_floats / msense_max(smo->dual.count, 1);
    smo->next_slot = 0;
    memset(smo->slot_of, 0, smo->dual.count * sizeof *smo->slot_of);
    memset(smo->row_in, 0, smo->dual.count * sizeof *smo->row_in);
}

/* Computes `count` rows of the kernel matrix, which lie in one class, into slots from `slot` on. */
static void fill_slots(msense_smo *smo, size_t row, size_t count, size_t slot) {
    const msense_svm_problem *problem = smo->problem;
    const size_t side = row >= smo->counts[0];
    msense_matrix rows = msense_class_rows(problem->training, smo->classes[side]);
    rows.data += (row - side * smo->counts[0]) * rows.width;
    rows.rows = count;
    float *out = smo->cache + slot * smo->dual.count;
    for (size_t other = 0; other < 2; other++)
        msense_compare(problem->training->kernels, &problem->similarity, rows,
                       &problem->banks[smo->classes[other]], out + other * smo->counts[0],
                       smo->dual.count);
    for (size_t i = 0; i < count; i++) {
        for (size_t padding = smo->counts[0] + smo->counts[1]; padding < smo->dual.count; padding++)
            out[i * smo->dual.count + padding] = 0;
        if (smo->row_in[slot + i] > 0)
            smo->slot_of[smo->row_in[slot + i] - 1] = 0;
        smo->row_in[slot + i] = (uint32_t)(row + i + 1);
        smo->slot_of[row + i] = (uint32_t)(slot + i + 1);
    }
}

static size_t slot_after(const msense_smo *smo, size_t slot) {
    return slot + 1 < smo->slots ? slot + 1 : 0;
}

/* A row of the kernel matrix. Fetching it never evicts the row `kept`. */
static const float *kernel_row(msense_smo *smo, size_t row, size_t kept) {
    if (smo->slot_of[row] == 0 && smo->slots >= smo->dual.count) {
        const size_t side = row >= smo->counts[0];
        const size_t class_start = side * smo->counts[0];
        const size_t first = row - (row - class_start) % ROWS_PER_MISS;
        fill_slots(smo, first, msense_min(ROWS_PER_MISS, class_start + smo->counts[side] - first),
                   first);
    } else if (smo->slot_of[row] == 0) {
        size_t slot = smo->next_slot;
        if (smo->row_in[slot] == kept + 1)
            slot = slot_after(smo, slot);
        fill_slots(smo, row, 1, slot);
        smo->next_slot = slot_after(smo, slot);
    }
    return smo->cache + (smo->slot_of[row] - 1) * smo->dual.count;
}

static float label_of(const msense_smo *smo, size_t row) {
    return row < smo->counts[0] ? 1 : -1;
}

typedef struct bounds {
    double low;
    double high;
} bounds;

static bounds bounds_of(const msense_smo *smo, size_t row) {
    const size_t side = row >= smo->counts[0];
    const double cost =
        (double)smo->problem->config->cost * smo->problem->training->weights[smo->classes[side]];
    return side == 0 ? (bounds){0, cost} : (bounds){-cost, 0};
}

static void set_weight(msense_smo *smo, size_t row, double weight, bounds limits) {
    smo->weights[row] = weight;
    smo->dual.rise[row] = weight < limits.high ? 0 : -INFINITY;
    smo->dual.fall[row] = weight > limits.low ? 0 : INFINITY;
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
    set_weight(smo, riser, step == room_up ? up.high : smo->weights[riser] + step, up);
    set_weight(smo, faller, step == room_down ? down.low : smo->weights[faller] - step, down);
    return step;
}

/* At the optimum, the rows that can move both ways all have the bias as their slope. Without any,
 * it lies between the slopes of those that can rise and those that can fall. */
static double find_bias(const msense_dual *dual) {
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

msense_status msense_smo_solve(msense_smo *smo, const uint8_t *folds, size_t fold, size_t pair,
                               size_t pairs, msense_error *error) {
    const msense_training *training = smo->problem->training;
    const msense_training_kernels *kernels = training->kernels->training;
    const size_t rows = smo->counts[0] + smo->counts[1];
    size_t riser = 0;
    for (size_t i = smo->dual.count; i-- > 0;) {
        const bool takes_part = i < rows && !(folds && folds[i] == fold);
        smo->dual.slopes[i] = label_of(smo, i);
        set_weight(smo, i, 0, takes_part ? bounds_of(smo, i) : (bounds){0, 0});
        riser = smo->dual.rise[i] == 0 ? i : riser;
    }
    for (size_t steps = 0;; steps++) {
        if (steps % STEPS_PER_REPORT == 0)
            MSENSE_TRY(msense_report(training->context, pair, pairs, error));
        MSENSE_REQUIRE(steps < msense_max(LEAST_STEP_LIMIT, 100 * rows),
                       "the SVM did not converge; standardize the rows, or lower the cost C");
        float gap;
        const float *first = kernel_row(smo, riser, riser);
        const size_t faller = kernels->pick_partner(&smo->dual, riser, first, &gap);
        if (!(gap >= smo->problem->config->tolerance))
            break;
        const float *second = kernel_row(smo, faller, riser);
        const double step = transfer(smo, riser, faller, first[faller]);
        riser = kernels->step_dual(&smo->dual, (float)step, first, second);
    }
    smo->bias = find_bias(&smo->dual);
    return MSENSE_OK;
}

float msense_smo_margin(const msense_smo *smo, size_t row) {
    return label_of(smo, row) - smo->dual.slopes[row] + (float)smo->bias;
}
