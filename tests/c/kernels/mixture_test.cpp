#include "support.hpp"

extern "C" {
#include "classifiers/gmm.h"
}

ON_EACH_SIMD(Mixture);

namespace {

struct Gaussians {
    size_t count;
    size_t width;
    Floats means = noise(count * width);
    Floats variances = noise(count * width);
    Floats constants = Floats(count);
    Floats terms = Floats(2 * count * width);

    msense_mixture prepare() {
        for (float &variance : variances)
            variance = 0.3F + variance * variance;
        for (size_t c = 0; c < count; c++)
            constants[c] =
                msense_gaussian_terms(1 / static_cast<float>(count), &means[c * width],
                                      &variances[c * width], width, &terms[2 * c * width]);
        return {count, constants.data(), terms.data()};
    }
    double density(size_t c, const float *row) const {
        double product = 1 / static_cast<double>(count);
        for (size_t i = 0; i < width; i++) {
            const double variance = variances[c * width + i];
            product *= std::exp(-std::pow(row[i] - means[c * width + i], 2) / (2 * variance)) /
                       std::sqrt(2 * M_PI * variance);
        }
        return product;
    }
    double likelihood(const float *row) const {
        double sum = 0;
        for (size_t c = 0; c < count; c++)
            sum += density(c, row);
        return sum;
    }
};

} // namespace

TEST_P(Mixture, ScoresAndGathersMomentsAsDefined) {
    for (const size_t rows : {1, 15, 49, 64, 133})
        for (const size_t count : {1, 4, 7}) {
            const size_t width = 2 + rows % 19;
            Gaussians gaussians{count, width};
            const msense_mixture mixture = gaussians.prepare();
            const Floats values = noise(rows * width);
            Doubles scores;
            Doubles expected(count * (1 + 2 * width));
            double total = 0;
            for (const float *row = values.data(); row < values.data() + values.size();
                 row += width) {
                total += scores.emplace_back(std::log(gaussians.likelihood(row)));
                for (size_t c = 0; c < count; c++) {
                    const double share = gaussians.density(c, row) / gaussians.likelihood(row);
                    expected[c] += share;
                    for (size_t i = 0; i < width; i++) {
                        const double difference = row[i] - gaussians.means[c * width + i];
                        expected[count + c * width + i] += share * difference;
                        expected[count * (1 + width) + c * width + i] +=
                            share * difference * difference;
                    }
                }
            }
            const auto memory = scratch(msense_mixture_scratch(width, count, kernels->lanes));
            Floats out(rows);
            kernels->score_mixtures(&mixture, 1, matrix(values, width), out.data(), memory.get());
            expect_close(out, scores, 3e-5);

            Doubles sums(expected.size());
            const msense_moments moments = {sums.data(), &sums[count], &sums[count * (1 + width)]};
            EXPECT_NEAR(kernels->training->expect(&mixture, gaussians.means.data(),
                                                  matrix(values, width), &moments, memory.get()),
                        total, 1e-3);
            expect_close({sums.begin(), sums.end()}, expected, 3e-3);
        }
}
