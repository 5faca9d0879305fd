/* Designing Butterworth filters and notches. */
#include "signal/iir.h"

enum { MAX_ORDER = 32 };

typedef struct complex {
    double re;
    double im;
} complex;

static double warped(double hz, double rate) {
    return sin(MSENSE_PI * hz / rate) / cos(MSENSE_PI * hz / rate);
}

static msense_status check_frequency(const msense_builder *builder, const char *name, float hz,
                                     msense_error *error) {
    const float rate = msense_builder_rate(builder);
    MSENSE_REQUIRE(rate > 0, "a filter needs samples with a rate");
    MSENSE_REQUIRE(hz >= rate * 1e-7F && hz < rate / 2,
                   "%s must lie between 0 and half the rate of %zu Hz", name, (size_t)rate);
    return MSENSE_OK;
}

msense_status msense_check_band(const msense_builder *builder, const msense_band *band,
                                msense_error *error) {
    const bool two_edges = band->low_hz != 0 && band->high_hz != 0;
    MSENSE_REQUIRE(band->low_hz != 0 || band->high_hz != 0, "a filter needs low, high or both");
    MSENSE_REQUIRE(two_edges || !band->stop, "stop needs both low and high");
    if (band->low_hz != 0)
        MSENSE_TRY(check_frequency(builder, "low", band->low_hz, error));
    if (band->high_hz != 0)
        MSENSE_TRY(check_frequency(builder, "high", band->high_hz, error));
    MSENSE_REQUIRE(!two_edges || band->low_hz < band->high_hz, "low must be below high");
    return MSENSE_OK;
}

/* Pole i of the low-pass filter with an edge at 1, among those on or above the real axis. */
static complex prototype_pole(size_t i, size_t order) {
    const double angle = MSENSE_PI * (double)(2 * i + 1) / (double)(2 * order);
    return (complex){-sin(angle), cos(angle)};
}

static size_t one_edge(double edge, bool high_pass, size_t order, msense_analog *sections) {
    for (size_t i = 0; i < (order + 1) / 2; i++) {
        /* A lone real pole is doubled, and a zero cancels the copy. */
        sections[i] = (msense_analog){.high = high_pass ? 1 : 0,
                                      .band = 2 * i + 1 == order ? edge : 0,
                                      .low = high_pass ? 0 : edge * edge,
                                      .damping = -2 * prototype_pole(i, order).re * edge,
                                      .square = edge * edge};
    }
    return (order + 1) / 2;
}

/* The root of s^2 - sum s + product that is farther from 0. */
static complex far_root(complex sum, double product) {
    const complex square = {(sum.re * sum.re - sum.im * sum.im) / 4 - product, sum.re * sum.im / 2};
    const double size = sqrt(square.re * square.re + square.im * square.im);
    const double re = sqrt(fabs(size + square.re) / 2);
    const double im = sqrt(fabs(size - square.re) / 2);
    return (complex){sum.re / 2 - re, sum.im / 2 + im}; /* sum lies up and to the left */
}

/* Each pole of the prototype becomes two, one on either side of the centre. */
static size_t two_edges(double low, double high, bool stop, size_t order, msense_analog *sections) {
    const double width = high - low;
    const double centre = low * high; /* squared */
    size_t count = 0;
    for (size_t i = 0; i < order / 2; i++) {
        const complex pole = prototype_pole(i, order);
        const complex far = far_root((complex){pole.re * width, pole.im * width}, centre);
        const double square = far.re * far.re + far.im * far.im;
        const double shrink = centre / square;
        /* The high-pass half comes first, so that an offset goes no further. */
        sections[count++] = (msense_analog){1, 0, 0, -2 * far.re * shrink, centre * shrink};
        sections[count++] = (msense_analog){0, 0, width * width, -2 * far.re, square};
    }
    if (order % 2 == 1)
        sections[count++] = (msense_analog){0, width, 0, width, centre};
    for (size_t i = 0; stop && i < count; i++) {
        /* A band-stop filter has the same poles. Each section passes 0 Hz unchanged. */
        const double square = sections[i].square;
        sections[i] = (msense_analog){square / centre, 0, square, sections[i].damping, square};
    }
    return count;
}

msense_status msense_add_butterworth(msense_builder *builder, const msense_band *band, size_t order,
                                     msense_phase phase, msense_error *error) {
    MSENSE_TRY(msense_check_band(builder, band, error));
    MSENSE_REQUIRE(order >= 1 && order <= MAX_ORDER, "order must be from 1 to %zu",
                   (size_t)MAX_ORDER);
    const double low = warped(band->low_hz, msense_builder_rate(builder));
    const double high = warped(band->high_hz, msense_builder_rate(builder));
    const bool is_band = low > 0 && high > 0;
    msense_analog sections[MAX_ORDER];
    const size_t count = is_band ? two_edges(low, high, band->stop, order, sections)
                                 : one_edge(low + high, low > 0, order, sections);
    return msense_add_sections(builder, sections, count, is_band ? 2 * order : order, phase, error);
}

msense_status msense_add_notch(msense_builder *builder, float hz, float quality, size_t harmonics,
                               msense_phase phase, msense_error *error) {
    MSENSE_TRY(check_frequency(builder, "hz", hz, error));
    MSENSE_REQUIRE(quality >= 1 && quality <= 1e6F, "quality must be from 1 to a million");
    MSENSE_REQUIRE(harmonics >= 1 && harmonics <= MSENSE_MAX_SECTIONS,
                   "harmonics must be from 1 to %zu", (size_t)MSENSE_MAX_SECTIONS);
    const double rate = msense_builder_rate(builder);
    msense_analog sections[MSENSE_MAX_SECTIONS];
    size_t count = 0;
    for (; count < harmonics && hz * (double)(count + 1) < rate / 2; count++) {
        const double centre = warped(hz * (double)(count + 1), rate);
        const double square = centre * centre;
        sections[count] = (msense_analog){
            1, 0, square, warped((double)hz / quality, rate) * (1 + square), square};
    }
    return msense_add_sections(builder, sections, count, 2 * count, phase, error);
}
