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
    double *values = eigen->values = MSENSE_TAKE(pool, double, 3 * (uint64_t)n);
    eigen->places = MSENSE_TAKE(pool, size_t, n);
    eigen->turns = msense_pool_take_unzeroed(pool, most_turns, sizeof(turn));
    if (!eigen->turns)
        return msense_out_of_memory(error);
    double *beside = values + n;
    const double negligible = 1e-15 * sqrt(msense_dot(eigen->matrix, eigen->matrix, n * n));
    reduce(eigen->matrix, n, values, beside, values + 2 * n);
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

static void turn_back(turn t, double *restrict first, double *restrict second, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const double x = first[i];
        first[i] = t.cosine * x - t.sine * second[i];
        second[i] = t.cosine * second[i] + t.sine * x;
    }
}

void msense_find_eigenvectors(const msense_eigen *eigen, size_t count, double *vectors,
                              double *work) {
    const size_t n = eigen->n;
    memset(vectors, 0, n * count * sizeof *vectors);
    for (size_t i = 0; i < count; i++)
        vectors[eigen->places[i] * count + i] = 1;
    for (size_t i = eigen->turn_count; i-- > 0;) {
        const turn t = eigen->turns[i];
        turn_back(t, vectors + t.row * count, vectors + (t.row + 1) * count, count);
    }
    for (size_t k = n; k-- > 0;) {
        const double *normal = eigen->matrix + k * n;
        memset(work, 0, count * sizeof *work);
        for (size_t row = k + 1; row < n; row++)
            msense_add_multiple(work, normal[row], vectors + row * count, count);
        for (size_t row = k + 1; row < n; row++)
            msense_add_multiple(vectors + row * count, -2 * normal[row], work, count);
    }
}
