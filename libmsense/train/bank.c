#include "train/bank.h"

msense_gaussians msense_new_gaussians(msense_pool *pool, size_t components, size_t width) {
    const uint64_t numbers = (uint64_t)components * width;
    msense_gaussians bank;
    bank.weights = MSENSE_TAKE(pool, float, components);
    bank.means = MSENSE_TAKE(pool, float, numbers);
    bank.variances = MSENSE_TAKE(pool, float, numbers);
    return bank;
}

msense_gaussians msense_mixture_in(msense_gaussians bank, size_t mixture, size_t components,
                                   size_t width) {
    const size_t first = mixture * components;
    return (msense_gaussians){bank.weights + first, bank.means + first * width,
                              bank.variances + first * width};
}

msense_gaussians msense_copy_first(msense_gaussians bank, size_t mixture, size_t components,
                                   size_t width) {
    const msense_gaussians copy = msense_mixture_in(bank, mixture, components, width);
    memmove(copy.weights, bank.weights, components * sizeof(float));
    memmove(copy.means, bank.means, components * width * sizeof(float));
    memmove(copy.variances, bank.variances, components * width * sizeof(float));
    return copy;
}

msense_status msense_add_bank(msense_builder *builder, msense_gaussians bank, size_t mixtures,
                              size_t components, msense_error *error) {
    const size_t total = mixtures * components;
    const size_t width = msense_builder_width(builder);
    return msense_add_gmm(builder, (msense_matrix){bank.weights, mixtures, components},
                          (msense_matrix){bank.means, total, width},
                          (msense_matrix){bank.variances, total, width}, error);
}
