/* The tail of a caller's values: its Weibull, and the threshold that cuts it off. */
#include "classifiers/open_set.h"

msense_status msense_fit_weibull(const float *values, size_t value_count,
                                 const msense_context *context, msense_weibull *weibull,
                                 msense_error *error) {
    const msense_kernels *kernels;
    MSENSE_TRY(msense_find_kernels(context->simd, &kernels, error));
    MSENSE_REQUIRE(value_count > 0, "values: a Weibull needs at least one");
    for (size_t i = 0; i < value_count; i++)
        MSENSE_REQUIRE(values[i] >= 0 && isfinite(values[i]),
                       "values: number %zu is negative, a NaN or an infinity", i);
    msense_pool pool = {.allocator = context->allocator};
    float *copy = MSENSE_TAKE(&pool, float, value_count);
    if (!copy)
        return msense_out_of_memory(error);
    msense_copy(copy, values, value_count);
    *weibull = kernels->fit_weibull(copy, value_count);
    msense_pool_release(&pool);
    return MSENSE_OK;
}

msense_status msense_rejection_threshold(const float *values, size_t value_count, float rate,
                                         float *threshold, msense_error *error) {
    const msense_kernels *kernels = msense_best_kernels();
    MSENSE_REQUIRE(rate > 0 && rate < 1, "the rate must be between 0 and 1");
    MSENSE_REQUIRE(value_count > 0 && kernels->all_finite(values, value_count),
                   "values: a threshold needs at least one, and all must be finite");

    /* A further value is as likely to fall in any of the count + 1 gaps between them. The nudge
     * keeps a whole number of gaps from rounding down. */
    const size_t gaps_above = (size_t)((double)(value_count + 1) * rate * (1 + 1e-7));
    const size_t rank = value_count + 1 - msense_min(msense_max(gaps_above, 1), value_count);
    const float limit = kernels->bound_least(values, value_count, rank);
    *threshold = -INFINITY;
    for (size_t i = 0; i < value_count; i++)
        *threshold = values[i] <= limit && values[i] > *threshold ? values[i] : *threshold;
    return MSENSE_OK;
}
