#include "kernels/fft_plan.h"

static bool is_smooth(size_t number) {
    number >>= __builtin_ctzll(number);
    while (number % 3 == 0)
        number /= 3;
    while (number % 5 == 0)
        number /= 5;
    return number == 1;
}

/* The least number from `least` on that has no factor above 5. */
static size_t next_smooth(size_t least) {
    size_t best = SIZE_MAX;
    for (size_t fives = 1; fives < 2 * least; fives *= 5)
        for (size_t odd = fives; odd < 2 * least; odd *= 3) {
            size_t candidate = odd;
            while (candidate < least)
                candidate *= 2;
            best = msense_min(best, candidate);
        }
    return best;
}

size_t msense_fast_fft_length(size_t least) {
    return 2 * next_smooth((least + 1) / 2);
}

static msense_fft_plan sizes_for(size_t length) {
    const size_t points = length % 2 == 0 ? length / 2 : length;
    return (msense_fft_plan){.length = length,
                             .points = points,
                             .size = is_smooth(points) ? points : next_smooth(2 * points - 1)};
}

size_t msense_fft_table_size(size_t length) {
    const msense_fft_plan plan = sizes_for(length);
    const size_t for_chirps = plan.size > plan.points ? plan.points + plan.size : 0;
    return 2 * (plan.size + length / 4 + 1 + for_chirps);
}

msense_fft_plan msense_fft_plan_over(size_t length, const float *tables) {
    msense_fft_plan plan = sizes_for(length);
    if (!tables)
        return plan;
    plan.roots = (const msense_complex *)tables;
    plan.splits = plan.roots + plan.size;
    if (plan.size > plan.points) {
        plan.chirp = plan.splits + length / 4 + 1;
        plan.chirp_spectrum = plan.chirp + plan.points;
    }
    return plan;
}

msense_lone_plan msense_lone_plan_from(const msense_fft_plan *plan, size_t lanes,
                                       msense_complex *twiddles) {
    enum { LONGEST_LEAF = 8 }; /* which is not divided */
    msense_lone_plan lone = {plan->points, plan->points, plan->splits, twiddles};
    if (plan->length % 2 == 1 || plan->size != plan->points)
        return (msense_lone_plan){0};
    size_t runs = 1;
    while (runs < lanes && lone.part > LONGEST_LEAF &&
           lone.part / msense_fft_radix(lone.part) >= lanes) {
        const size_t radix = msense_fft_radix(lone.part);
        lone.part /= radix;
        for (size_t k = 1; twiddles && k < radix; k++)
            for (size_t j = 0; j < lone.part; j++)
                *twiddles++ = plan->roots[k * j * runs];
        runs *= radix;
    }
    for (size_t j = 0; twiddles && j < lone.part; j++)
        twiddles[j] = plan->roots[j * runs];
    return runs > 1 ? lone : (msense_lone_plan){0};
}
