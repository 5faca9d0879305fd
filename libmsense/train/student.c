#include "train/student.h"

/* ln(Gamma(a + 1/2) / Gamma(a)). The library's lgamma writes to a global. */
static double log_gamma_ratio(double a) {
    double product = 1;
    for (int step = 0; step < 16; step++) /* on to where the asymptotic series is accurate */
        product *= (a + step) / (a + step + 0.5);
    a += 16;
    return log(product) + log(a) / 2 - 1 / (8 * a) + 1 / (192 * a * a * a);
}

/* The incomplete beta function B(x; a, b), by its hypergeometric series. */
static double incomplete_beta(double x, double a, double b) {
    double term = 1;
    double sum = 1;
    for (unsigned n = 0; term > sum * 1e-15; n++)
        sum += term *= x * (a + b + n) / (a + 1 + n);
    return pow(x, a) * pow(1 - x, b) / a * sum;
}

double msense_student_tails(double t, double freedom) {
    const double per_beta = exp(log_gamma_ratio(freedom / 2)) / sqrt(MSENSE_PI);
    const double inside = t * t / (freedom + t * t);
    /* The first form is quick for small t, and the second keeps the digits of a small chance. */
    return t < 4 ? 1 - incomplete_beta(inside, 0.5, freedom / 2) * per_beta
                 : incomplete_beta(1 - inside, freedom / 2, 0.5) * per_beta;
}
