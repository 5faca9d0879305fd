#include "signal/taper.h"

double msense_sinc(double x) {
    return x == 0 ? 1 : sin(MSENSE_PI * x) / (MSENSE_PI * x);
}

/* The modified Bessel function I0, by its power series. */
static double bessel_i0(double x) {
    double sum = 1;
    double term = 1;
    for (unsigned k = 1; term > sum * 1e-12; k++) {
        term *= x * x / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

double msense_kaiser(double position, double beta) {
    return fabs(position) > 1 ? 0
                              : bessel_i0(beta * sqrt(1 - position * position)) / bessel_i0(beta);
}

void msense_fill_povey(float *taper, size_t length) {
    for (size_t n = 0; n < length; n++)
        taper[n] =
            (float)pow(0.5 - 0.5 * cos(2 * MSENSE_PI * (double)n / (double)(length - 1)), 0.85);
}
