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

/* Turns the rest of a row into the unit normal of the reflection that leaves only one number of it,
 * which it returns. A row of zeros stays. */
static double to_normal(double *row, size_t count) {
    const double length = sqrt(msense_dot(row, row, count));
    if (length == 0)
        return 0;
    const double left = row[0] > 0 ? -length : length;
    row[0] -= left;
    const double unit = 1 / sqrt(msense_dot(row, row, count));
    for (size_t i = 0; i < count; i++)
        row[i] *= unit;
    return left;
}

/* Leaves the normal of each reflection to the right of the diagonal. Each is applied in the pass
 * that multiplies by the next one, so the matrix goes through the cache once for each. */
static void reduce(const msense_eigen *eigen, double *diagonal, double *beside, double *work) {
    enum { ROWS_IN_CACHE = 4 };
    const msense_training_kernels *kernels = eigen->kernels;
    const size_t n = eigen->n;
    const size_t stride = msense_eigen_stride(n);
    /* The pending reflection adds first x second' + second x first'. */
    double *first = work;
    double *second = work + stride;
    double *product = work + 2 * stride;
    for (size_t k = 0; k < n; k++) {
        /* Whole vectors also cover some columns before k, which are needed no more. */
        const size_t from = k - k % MSENSE_ALIGNED_DOUBLES;
        const msense_doubles pending = {first + from, 2, stride - from, stride};
        double *row = eigen->matrix + k * stride;
        kernels->add_multiples(row + from, (double[]){second[k], first[k]}, pending);
        diagonal[k] = row[k];
        beside[k] = to_normal(row + k + 1, n - k - 1);
        memset(product + from, 0, pending.width * sizeof *product);
        for (size_t start = k + 1; start < n; start += ROWS_IN_CACHE) {
            const size_t count = msense_min(ROWS_IN_CACHE, n - start);
            double *rows = eigen->matrix + start * stride + from;
            for (size_t i = 0; i < count; i++)
                kernels->add_multiples(rows + i * stride,
                                       (double[]){second[start + i], first[start + i]}, pending);
            kernels->add_multiples(product + from, row + start,
                                   (msense_doubles){rows, count, pending.width, stride});
        }
        const double along = msense_dot(product + k + 1, row + k + 1, n - k - 1);
        first[k] = second[k] = 0;
        for (size_t i = k + 1; i < n; i++) {
            first[i] = -2 * row[i];
            second[i] = product[i] - along * row[i];
        }
    }
}

/* A rotation of one row and the next. */
typedef struct msense_turn {
    double cosine;
    double sine;
    size_t row;
} turn;

/* One step on the rows from `start` to `last`, which chases a bulge down the diagonal. */
static void step(double *d, double *e, size_t start, size_t last, turn *turns) {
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
        *turns++ = (turn){c, s, k};
    }
}

msense_status msense_find_eigenvalues(msense_eigen *eigen, msense_pool *pool, msense_error *error) {
    const size_t n = eigen->n;
    const uint64_t most_turns = 3 * (uint64_t)n * n + 100; /* it takes about a third of that */
    double *values = eigen->values = MSENSE_TAKE(pool, double, 2 * (uint64_t)n);
    const size_t stride = msense_eigen_stride(n);
    double *work = MSENSE_TAKE(pool, double, 3 * (uint64_t)stride);
    eigen->places = MSENSE_TAKE(pool, size_t, n);
    eigen->turns = msense_pool_take_unzeroed(pool, most_turns, sizeof(turn));
    if (!eigen->turns)
        return msense_out_of_memory(error);
    double *beside = values + n;
    const double negligible = 1e-15 * sqrt(msense_dot(eigen->matrix, eigen->matrix, n * stride));
    reduce(eigen, values, beside, work);
    eigen->turn_count = 0;
    for (size_t last = n - 1; last > 0;) {
        size_t start = last;
        while (start > 0 && fabs(beside[start - 1]) > negligible)
            start--;
        MSENSE_REQUIRE(eigen->turn_count + last - start <= most_turns, "the SVD did not converge");
        if (start < last)
            step(values, beside, start, last, eigen->turns + eigen->turn_count);
        eigen->turn_count += last - start;
        last -= start == last;
    }
    for (size_t i = 0; i < n; i++) {
        const double value = values[i];
        size_t rank = i;
        for (; rank > 0 && values[rank - 1] < value; rank--) {
            values[rank] = values[rank - 1];
            eigen->places[rank] = eigen->places[rank - 1];
        }
        values[rank] = value;
        eigen->places[rank] = i;
    }
    return MSENSE_OK;
}

void msense_find_eigenvectors(const msense_eigen *eigen, size_t count, double *vectors,
                              double *work) {
    const size_t n = eigen->n;
    memset(vectors, 0, n * count * sizeof *vectors);
    for (size_t i = 0; i < count; i++)
        vectors[eigen->places[i] * count + i] = 1;
    for (size_t i = eigen->turn_count; i-- > 0;) {
        const turn t = eigen->turns[i];
        eigen->kernels->rotate(t.cosine, t.sine, vectors + t.row * count,
                               vectors + (t.row + 1) * count, count);
    }
    for (size_t k = n; k-- > 0;) {
        const double *normal = eigen->matrix + k * msense_eigen_stride(n) + k + 1;
        double *rest = vectors + (k + 1) * count;
        memset(work, 0, count * sizeof *work);
        eigen->kernels->add_multiples(work, normal,
                                      (msense_doubles){rest, n - k - 1, count, count});
        for (size_t row = 0; row < n - k - 1; row++)
            eigen->kernels->add_multiples(rest + row * count, (double[]){-2 * normal[row]},
                                          (msense_doubles){work, 1, count, count});
    }
}
