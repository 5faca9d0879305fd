#include "support.hpp"

extern "C" {
#include "train/em.h"
}

ON_EACH_SIMD(Em);

namespace {

struct Fitted {
    Floats weights;
    Floats means;
    Floats variances;
};

// In one dimension, with the components in order of their means.
Fitted fit_two(const Floats &points, float added_variance, msense_simd simd) {
    const msense_context context = msense_context_defaults();
    msense_training training = {};
    training.pool.allocator = context.allocator;
    training.context = &context;
    training.rows = matrix(points);
    EXPECT_OK(msense_find_kernels(simd, &training.kernels, &error));
    msense_gmm_config config = msense_gmm_defaults();
    config.added_variance = added_variance;
    config.tolerance = 1e-6F;
    Fitted fitted = {Floats(2), Floats(2), Floats(2)};
    EXPECT_OK(msense_em_fit(msense_em_new(&training, 2), training.rows, &config, 0, 1,
                            {fitted.weights.data(), fitted.means.data(), fitted.variances.data()},
                            &error));
    msense_pool_release(&training.pool);
    if (fitted.means[0] > fitted.means[1])
        for (Floats *pair : {&fitted.weights, &fitted.means, &fitted.variances})
            std::swap(pair->front(), pair->back());
    return fitted;
}

} // namespace

TEST_P(Em, VariancesDoNotCancelFarFromZero) {
    const Fitted fitted = fit_two({9999, 0}, 0.1F, GetParam());
    expect_close(fitted.means, {0, 9999}, 0);
    expect_close(fitted.variances, {0.1, 0.1}, 1e-7);
}

TEST_P(Em, RecoversTheMixtureThatMadeTheData) {
    Floats points = noise(20000);
    for (size_t i = 0; i < points.size(); i += 4)
        points[i] = 3 + points[i] / 2;
    const Fitted fitted = fit_two(points, 1e-6F, GetParam());
    expect_close(fitted.weights, {0.75, 0.25}, 0.01);
    expect_close(fitted.means, {0, 3}, 0.04);
    expect_close(fitted.variances, {1, 0.25}, 0.05);
}

TEST_P(Em, LeavesComponentsUnusedWhereAllRowsAreEqual) {
    const Fitted fitted = fit_two({5, 5, 5}, 0.1F, GetParam());
    expect_close(fitted.weights, {1, 0}, 1e-6);
}
