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

double msense_taper_at(msense_taper taper, size_t n, size_t intervals) {
    const double cosine = cos(2 * MSENSE_PI * (double)n / (double)intervals);
    switch (taper) {
    case MSENSE_HANN:
        return 0.5 - 0.5 * cosine;
    case MSENSE_HAMMING:
        return 0.54 - 0.46 * cosine;
    case MSENSE_BLACKMAN:
        return 0.42 - 0.5 * cosine + 0.08 * (2 * cosine * cosine - 1);
    case MSENSE_POVEY:
        return pow(0.5 - 0.5 * cosine, 0.85);
    default:
        return 1;
    }
}

msense_status msense_fill_taper(msense_taper taper, bool periodic, float *out, size_t out_size,
                                msense_error *error) {
    MSENSE_REQUIRE((unsigned)taper <= MSENSE_POVEY, "taper is unknown");
    for (size_t n = 0; n < out_size; n++)
        out[n] = out_size == 1
                     ? 1
                     : (float)msense_taper_at(taper, n, periodic ? out_size : out_size - 1);
    return MSENSE_OK;
}
