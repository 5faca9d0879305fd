/* The symmetric QR algorithm: Householder reflections to a tridiagonal matrix, then implicit steps
 * with Wilkinson's shift. All loops run along rows. */
#include "compress/algebra.h"

/* In four sums, which need not wait for each other. */
double msense_dot(const double *a, const double *b, size_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t k = 0; k < 4; k++)
            sums[k] += a[i + k] * b[i + k];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* Leaves the unit normal of each reflection to the right of the diagonal. */
static void reduce(double *a, size_t n, double *diagonal, double *beside, double *work) {
    for (size_t k = 0; k < n; k++) {
        const size_t m = n - k - 1;
        double *normal = a + k * n + k + 1;
        diagonal[k] = normal[-1];
        const double length = sqrt(msense_dot(normal, normal, m));
        beside[k] = m > 0 && normal[0] > 0 ? -length : length;
        if (length == 0)
            continue;
        normal[0] -= beside[k];
        const double unit = 1 / sqrt(msense_dot(normal, normal, m));
        for (size_t i = 0; i < m; i++)
            normal[i] *= unit;
        for (size_t i = 0; i < m; i++)
            work[i] = msense_dot(normal + (i + 1) * n, normal, m);
        msense_add_multiple(work, -msense_dot(work, normal, m), normal, m);
        for (size_t i = 0; i < m; i++) {
            msense_add_multiple(normal + (i + 1) * n, -2 * normal[i], work, m);
            msense_add_multiple(normal + (i + 1) * n, -2 * work[i], normal, m);
        }
    }
}

static void gather_reflections(const double *a, size_t n, double *vectors) {
    memset(vectors, 0, n * n * sizeof *vectors);
    for (size_t row = 0; row < n; row++) {
        vectors[row * n + row] = 1;
        for (size_t k = row; k-- > 0;) {
            const double *normal = a + k * n + k + 1;
            double *part = vectors + row * n + k + 1;
            msense_add_multiple(part, -2 * msense_dot(part, normal, n - k - 1), normal, n - k - 1);
        }
    }
}

static void rotate(double *restrict first, double *restrict second, double c, double s, size_t n) {
    for (size_t i = 0; i < n; i++) {
        const double x = first[i];
        first[i] = c * x + s * second[i];
        second[i] = c * second[i] - s * x;
    }
}

/* One step on the rows from `start` to `last`, which chases a bulge down the diagonal. */
static void step(double *d, double *e, size_t start, size_t last, double *vectors, size_t n) {
    const double half = (d[last - 1] - d[last]) / 2;
    const double square = e[last - 1] * e[last - 1];
    const double root = sqrt(half * half + square);
    double x = d[start] - d[last] + square / (half < 0 ? half - root : half + root);
    double bulge = e[start];
    for (size_t k = start; k < last; k++) {
        const double length = sqrt(x * x + bulge * bulge);
        const double c = length > 0 ? x / length : 1;
        const double s = length > 0 ? bulge / length : 0;
        const double moved = s * (s * (d[k + 1] - d[k]) + 2 * c * e[k]);
        if (k > start)
            e[k - 1] = length;
        x = e[k] = c * s * (d[k + 1] - d[k]) + (c * c - s * s) * e[k];
        d[k] += moved;
        d[k + 1] -= moved;
        if (k + 1 < last) {
            bulge = s * e[k + 1];
            e[k + 1] *= c;
        }
        rotate(vectors + k * n, vectors + (k + 1) * n, c, s, n);
    }
}

void msense_eigen(double *matrix, size_t n, double *values, double *vectors) {
    double *beside = values + n;
    const double negligible = 1e-15 * sqrt(msense_dot(matrix, matrix, n * n));
    reduce(matrix, n, values, beside, values + 2 * n);
    gather_reflections(matrix, n, vectors);
    for (size_t last = n - 1; last > 0;) {
        size_t start = last;
        while (start > 0 && fabs(beside[start - 1]) > negligible)
            start--;
        if (start == last)
            last--;
        else
            step(values, beside, start, last, vectors, n);
    }
    for (size_t i = 0; i < n; i++) {
        size_t largest = i;
        for (size_t k = i; k < n; k++)
            largest = values[k] > values[largest] ? k : largest;
        if (largest == i)
            continue;
        const double value = values[largest];
        values[largest] = values[i];
        values[i] = value;
        rotate(vectors + i * n, vectors + largest * n, 0, 1, n);
    }
}
