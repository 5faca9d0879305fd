#include "train/platt.h"

enum { MOST_STEPS = 100 };

/* The cross-entropy, with its first and second derivatives by slope (s) and intercept (i). */
typedef struct fit {
    double loss;
    double s, i;
    double ss, si, ii;
} fit;

static fit evaluate(const float *margins, const size_t *counts, const float *weights,
                    msense_line line) {
    fit total = {.ss = 1e-12, .ii = 1e-12}; /* invertible even where all margins are equal */
    for (size_t side = 0; side < 2; side++) {
        /* Targets short of 0 and 1 keep the slope finite where the classes do not overlap. */
        const double doubt = 1 / ((double)counts[side] + 2);
        const double target = side == 0 ? 1 - doubt : doubt;
        const double weight = weights[side] / ((double)weights[0] + weights[1]);
        for (size_t n = 0; n < counts[side]; n++) {
            const double x = *margins++;
            const double z = line.slope * x + line.intercept;
            const double small = exp(-fabs(z));
            const double p = (z > 0 ? 1 : small) / (1 + small);
            total.loss += weight * ((z > 0 ? z : 0) + log(1 + small) - target * z);
            total.s += weight * (p - target) * x;
            total.i += weight * (p - target);
            total.ss += weight * p * (1 - p) * x * x;
            total.si += weight * p * (1 - p) * x;
            total.ii += weight * p * (1 - p);
        }
    }
    return total;
}

/* Newton's method, halving any step that does not lower the loss. */
msense_line msense_fit_platt(const float *margins, const size_t *counts, const float *weights) {
    msense_line line = {0, 0};
    fit now = evaluate(margins, counts, weights, line);
    double share = 1;
    for (size_t step = 0; step < MOST_STEPS && fabs(now.s) + fabs(now.i) > 1e-6; step++) {
        const double determinant = now.ss * now.ii - now.si * now.si;
        const msense_line next = {
            line.slope - share * (now.ii * now.s - now.si * now.i) / determinant,
            line.intercept - share * (now.ss * now.i - now.si * now.s) / determinant};
        const fit then = evaluate(margins, counts, weights, next);
        share = then.loss < now.loss ? 1 : share / 2;
        if (then.loss < now.loss) {
            line = next;
            now = then;
        }
    }
    return line;
}
