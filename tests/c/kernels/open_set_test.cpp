#include "support.hpp"

extern "C" {
#include "classifiers/open_set.h"
}

ON_EACH_SIMD(OpenSetKernels);

namespace {

Floats positive(size_t count) {
    Floats values = noise(count);
    for (float &value : values)
        value = std::exp(value);
    return values;
}

// By bisection in double precision.
msense_weibull likeliest(const Floats &values) {
    const auto mean = [&](const std::function<double(double)> &f) {
        double sum = 0;
        for (const double value : values)
            sum += f(value);
        return sum / static_cast<double>(values.size());
    };
    double low = 0.01;
    double high = 100;
    for (int step = 0; step < 50; step++) {
        const double k = (low + high) / 2;
        const double tilted = mean([&](double x) { return std::pow(x, k) * std::log(x); }) /
                              mean([&](double x) { return std::pow(x, k); });
        (tilted - 1 / k < mean([](double x) { return std::log(x); }) ? low : high) = k;
    }
    const double scale = std::pow(mean([&](double x) { return std::pow(x, low); }), 1 / low);
    return {static_cast<float>(low), static_cast<float>(scale)};
}

} // namespace

TEST_P(OpenSetKernels, FitWeibullsOfAnyLength) {
    for (size_t count = 3; count < 70; count++) {
        Floats values = positive(count);
        const msense_weibull expected = likeliest(values);
        const msense_weibull fit = kernels->fit_weibull(values.data(), count);
        EXPECT_NEAR(fit.shape / expected.shape, 1, 1e-4) << count;
        EXPECT_NEAR(fit.scale / expected.scale, 1, 1e-4) << count;
    }
}

TEST_P(OpenSetKernels, KeepTheLeastValuesThoughTheyTie) {
    for (size_t count = 1; count < 70; count++)
        for (const size_t wanted : {size_t{1}, count / 2 + 1, count}) {
            Floats values = noise(count, 3);
            for (size_t i = 0; i < count; i += 1 + count % 2)
                values[i] = std::round(values[i]);
            Floats sorted = values;
            std::ranges::sort(sorted);
            msense_keep_least(kernels, values.data(), count, wanted);
            values.resize(wanted);
            sorted.resize(wanted);
            std::ranges::sort(values);
            EXPECT_EQ(values, sorted);
        }
}

TEST_P(OpenSetKernels, FindTheLeastAndMarkThoseWithin) {
    for (size_t count = 1; count < 70; count++) {
        const Floats values = positive(count);
        const Floats weights = positive(count);
        float least = INFINITY;
        std::vector<uint32_t> expected((count + 31) / 32);
        std::vector<uint32_t> words = expected;
        for (size_t i = 0; i < count; i++) {
            least = std::min(least, values[i] * weights[i]);
            expected[i / 32] |= static_cast<uint32_t>(values[i] <= values[0]) << i % 32;
        }
        EXPECT_EQ(kernels->least_weighted(values.data(), weights.data(), count), least);
        kernels->mark_within(values.data(), count, values[0], words.data());
        EXPECT_EQ(words, expected);
    }
}

TEST_P(OpenSetKernels, FinchLinksEachRowToItsNearest) {
    msense_context context = msense_context_defaults();
    context.simd = GetParam();
    for (const size_t count : {2, 17, 300}) {
        const Floats rows = noise(count * 3);
        std::vector<int32_t> clusters(count);
        size_t levels = 0;
        ASSERT_OK(msense_finch(matrix(rows, 3), MSENSE_EUCLIDEAN, &context, clusters.data(), count,
                               &levels, &error));
        std::vector<size_t> nearest(count);
        for (size_t i = 0; i < count; i++) {
            Doubles distances(count, INFINITY);
            for (size_t j = 0; j < count; j++)
                if (j != i)
                    distances[j] =
                        std::hypot(rows[3 * i] - rows[3 * j], rows[3 * i + 1] - rows[3 * j + 1],
                                   rows[3 * i + 2] - rows[3 * j + 2]);
            nearest[i] = std::ranges::min_element(distances) - distances.begin();
            EXPECT_EQ(clusters[i], clusters[nearest[i]]);
        }
        int32_t mutual_pairs = 0; // of which each cluster has one
        for (size_t i = 0; i < count; i++)
            mutual_pairs += nearest[nearest[i]] == i && i < nearest[i];
        EXPECT_EQ(std::ranges::max(clusters) + 1, mutual_pairs);
    }
}
