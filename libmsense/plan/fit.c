/* Least squares without negative rates. There are so few rates that every choice of those which are
 * not zero can be tried, and the best that needs no negative one is the exact answer. */
#include "base/error.h"
#include "msense/cost.h"

enum { MOST = MSENSE_MAX_RATES };

/* The normal equations, with the right-hand side in the last column. */
typedef struct equations {
    double at[MOST][MOST + 1];
} equations;

static bool uses(unsigned set, size_t rate) {
    return set >> rate & 1;
}

/* Gauss-Jordan elimination on the rates in the set. Returns by how much they lower the squared
 * error, or 0 if one is negative or adds nothing to the others. */
static double solve(const equations *normal, size_t count, unsigned set, double *rates) {
    equations e = *normal;
    for (size_t pivot = 0; pivot < count; pivot++) {
        if (!uses(set, pivot))
            continue;
        if (!(e.at[pivot][pivot] > 1e-9 * normal->at[pivot][pivot]))
            return 0;
        for (size_t row = 0; row < count; row++) {
            const double factor = row == pivot ? 0 : e.at[row][pivot] / e.at[pivot][pivot];
            for (size_t column = 0; column <= MOST; column++)
                e.at[row][column] -= factor * e.at[pivot][column];
        }
    }
    double gain = 0;
    for (size_t i = 0; i < count; i++) {
        rates[i] = uses(set, i) ? e.at[i][MOST] / e.at[i][i] : 0;
        if (rates[i] < 0)
            return 0;
        gain += rates[i] * normal->at[i][MOST];
    }
    return gain;
}

msense_status msense_fit_rates(msense_matrix terms, const double *measured, size_t measured_count,
                               float *out, size_t out_size, msense_error *error) {
    const size_t count = terms.width;
    MSENSE_REQUIRE(count <= MOST && out_size == count,
                   "terms has at most %zu columns, and out a rate for each", (size_t)MOST);
    MSENSE_REQUIRE(measured_count == terms.rows, "%zu rows of terms have %zu measurements",
                   terms.rows, measured_count);
    equations normal = {0};
    for (size_t row = 0; row < terms.rows; row++) {
        const float *term = terms.data + row * count;
        MSENSE_REQUIRE(measured[row] > 0 && isfinite(measured[row]),
                       "measurement %zu must be a positive number", row);
        for (size_t i = 0; i < count; i++) {
            MSENSE_REQUIRE(isfinite(term[i]), "terms has a NaN or an infinity in row %zu", row);
            normal.at[i][MOST] += term[i] / measured[row];
            for (size_t j = 0; j < count; j++)
                normal.at[i][j] += term[i] / measured[row] * term[j] / measured[row];
        }
    }

    memset(out, 0, count * sizeof *out);
    double best = 0;
    for (unsigned set = 1; set < 1U << count; set++) {
        double rates[MOST];
        const double gain = solve(&normal, count, set, rates);
        if (gain <= best * (1 + 1e-9)) /* ties go to the earlier columns */
            continue;
        best = gain;
        for (size_t i = 0; i < count; i++)
            out[i] = (float)rates[i];
    }
    return MSENSE_OK;
}
