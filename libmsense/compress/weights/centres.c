/* k-means in one dimension, where each cluster is a run of the sorted numbers. With running sums,
 * a round only has to find where the runs end. */
#include "compress/weights/coded.h"

enum { ROUNDS = 3000 };

static float number_at(const msense_sorted *s, size_t rank) {
    return s->numbers[s->order[rank].row];
}

static size_t count_up_to(const msense_sorted *s, size_t low, double limit) {
    for (size_t high = s->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (number_at(s, middle) <= limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Moves each centre to the mean of its run, and drops those that have none. If there is then room
 * below `most`, splits the run that spreads most. Returns whether anything changed. */
static bool settle(const msense_sorted *s, float *centres, size_t *count, size_t most) {
    float halves[2] = {0, 0};
    double widest = 0;
    size_t widest_at = 0;
    size_t found = 0;
    bool moved = false;
    for (size_t k = 0, end = 0; k < *count; k++) {
        const size_t start = end;
        end = k + 1 < *count ? count_up_to(s, start, ((double)centres[k] + centres[k + 1]) / 2)
                             : s->count;
        if (end == start)
            continue;
        const float low = number_at(s, start);
        const float high = number_at(s, end - 1);
        const float mean =
            low == high ? low : (float)((s->sums[end] - s->sums[start]) / (double)(end - start));
        const double spread = (double)(end - start) * (high - low) * (high - low);
        if (spread > widest) {
            widest = spread;
            widest_at = found;
            halves[0] = (low + mean) / 2;
            halves[1] = (mean + high) / 2;
        }
        moved |= centres[k] != mean;
        centres[found++] = mean;
    }
    *count = found;
    if (found >= most || widest == 0)
        return moved;
    memmove(centres + widest_at + 1, centres + widest_at, (found - widest_at) * sizeof *centres);
    msense_copy(centres + widest_at, halves, 2);
    ++*count;
    return true;
}

/* They start evenly spaced, which keeps levels for the few large weights (Han et al., 2016). */
size_t msense_find_centres(const msense_sorted *sorted, size_t most, float *centres) {
    if (sorted->count == 0)
        return 0;
    sorted->sums[0] = 0;
    for (size_t rank = 0; rank < sorted->count; rank++)
        sorted->sums[rank + 1] = sorted->sums[rank] + number_at(sorted, rank);
    const double low = number_at(sorted, 0);
    const double high = number_at(sorted, sorted->count - 1);
    for (size_t k = 0; k < most; k++)
        centres[k] = (float)(low + (high - low) * ((double)k + 0.5) / (double)most);
    size_t count = most;
    for (size_t round = 0; round < ROUNDS && settle(sorted, centres, &count, most);)
        round++;
    return count;
}
