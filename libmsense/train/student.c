#include "train/student.h"

/* With t = sqrt(freedom) tan(angle), the density of the angle is its cosine to the power
 * freedom - 1. This integrates that by the midpoint rule, as far as it is not negligible. */
static double area_from(double angle, double freedom) {
    enum { STEPS = 400 };
    const double reach = 8 / sqrt(freedom);
    const double step = (angle + reach < MSENSE_PI / 2 ? reach : MSENSE_PI / 2 - angle) / STEPS;
    double sum = 0;
    for (int i = 0; i < STEPS; i++)
        sum += pow(cos(angle + (i + 0.5) * step), freedom - 1);
    return sum * step;
}

double msense_student_tails(double t, double freedom) {
    return area_from(atan(t / sqrt(freedom)), freedom) / area_from(0, freedom);
}
