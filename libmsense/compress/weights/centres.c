/* k-means in one dimension, where each cluster is a run of the sorted numbers. */
#include "compress/weights/coded.h"

enum { SETTLING_ROUNDS = 30 };

/* Moves each centre to the mean of its run, and drops those that have none. If there is then room
 * below `most`, splits the run that spreads most. Returns how many centres there are. */
static size_t settle(const msense_keyed *sorted, const float *numbers, size_t total, float *centres,
                     size_t count, size_t most) {
    float halves[2] = {0, 0};
    double widest = 0;
    size_t widest_at = 0;
    size_t found = 0;
    for (size_t k = 0, end = 0; k < count; k++) {
        const double limit = k + 1 < count ? ((double)centres[k] + centres[k + 1]) / 2 : INFINITY;
        const size_t start = end;
        double sum = 0;
        for (; end < total && numbers[sorted[end].row] <= limit; end++)
            sum += numbers[sorted[end].row];
        if (end == start)
            continue;
        const float low = numbers[sorted[start].row];
        const float high = numbers[sorted[end - 1].row];
        const float mean = (float)(sum / (double)(end - start));
        const double spread = (double)(end - start) * (high - low) * (high - low);
        if (spread > widest) {
            widest = spread;
            widest_at = found;
            halves[0] = (low + mean) / 2;
            halves[1] = (mean + high) / 2;
        }
        centres[found++] = mean;
    }
    if (found >= most || widest == 0)
        return found;
    memmove(centres + widest_at + 1, centres + widest_at, (found - widest_at) * sizeof *centres);
    msense_copy(centres + widest_at, halves, 2);
    return found + 1;
}

/* They start evenly spaced, which keeps levels for the few large weights (Han et al., 2016). */
size_t msense_find_centres(const msense_keyed *sorted, const float *numbers, size_t total,
                           size_t count, float *centres) {
    if (total == 0)
        return 0;
    const double low = numbers[sorted[0].row];
    const double high = numbers[sorted[total - 1].row];
    for (size_t k = 0; k < count; k++)
        centres[k] = (float)(low + (high - low) * ((double)k + 0.5) / (double)count);
    size_t found = count;
    for (size_t round = 0, splits = 0; round < SETTLING_ROUNDS; round++) {
        const size_t before = found;
        found = settle(sorted, numbers, total, centres, found, count);
        round -= found > before && splits++ < count; /* a round that splits does not count */
    }
    return settle(sorted, numbers, total, centres, found, 0);
}
