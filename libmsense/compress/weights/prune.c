/* Magnitude pruning within one matrix. */
#include "compress/weights/coded.h"

msense_status msense_new_coded(const msense_goal *goal, msense_pool *pool, msense_coded *coded,
                               msense_error *error) {
    msense_coded c = {*goal, .depth = goal->source.depth, .columns = goal->source.columns};
    const uint64_t count = (uint64_t)c.depth * c.columns;
    const bool tied = msense_is_tied(goal->coding);
    c.exact = MSENSE_TAKE(pool, float, count);
    c.mask = MSENSE_TAKE(pool, uint8_t, count);
    c.scales = MSENSE_TAKE(pool, float, c.columns);
    c.table = MSENSE_TAKE(pool, float, tied ? goal->levels : 0);
    c.ties = MSENSE_TAKE(pool, uint32_t, tied ? count : 0);
    for (size_t i = 0; i < 2; i++)
        c.keys[i] = MSENSE_TAKE(pool, msense_keyed, tied ? count + goal->levels : c.depth);
    if (pool->failed)
        return msense_out_of_memory(error);
    msense_read_weights(goal->source, c.exact);
    const bool pruned = msense_packing_of(goal->source).structure != MSENSE_FULL;
    for (size_t i = 0; i < count; i++) {
        MSENSE_REQUIRE(isfinite(c.exact[i]), "the model has a weight that is not finite");
        c.mask[i] = !pruned || c.exact[i] != 0;
    }
    *coded = c;
    return MSENSE_OK;
}

void msense_prune_to(const msense_coded *coded, size_t kept) {
    const msense_coded c = *coded;
    const size_t block = c.goal.structure == MSENSE_BLOCKS ? MSENSE_PANEL : 1;
    for (size_t first = 0; kept < c.depth && first < c.columns; first += block) {
        const size_t width = msense_min(block, c.columns - first);
        for (size_t row = 0; row < c.depth; row++) {
            float energy = 0;
            for (size_t i = row * c.columns + first, end = i + width; i < end; i++)
                energy += c.exact[i] * c.exact[i];
            c.keys[0][row] = (msense_keyed){msense_key_of(energy), (uint32_t)row};
        }
        const msense_keyed *rising =
            msense_sort_keyed(c.keys[0], c.keys[1], c.depth, msense_key_of(0), UINT32_MAX);
        for (size_t rank = 0; rank < c.depth - kept; rank++) {
            const size_t start = rising[rank].row * c.columns + first;
            memset(c.mask + start, 0, width);
            memset(c.exact + start, 0, width * sizeof(float));
        }
    }
}
