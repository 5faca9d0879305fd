#include "base/portable.h"
#include "msense/stream.h"

size_t msense_best_class(const float *scores, size_t classes) {
    size_t best = 0;
    for (size_t i = 1; i < classes; i++)
        best = scores[i] > scores[best] ? i : best;
    return best;
}
