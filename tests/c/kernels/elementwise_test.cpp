#include "support.hpp"

#include <algorithm>

ON_EACH_SIMD(Elementwise);

TEST_P(Elementwise, FindsANonFiniteValueAnywhere) {
    for (size_t count = 1; count < 40; count++)
        for (size_t place = 0; place < count; place++) {
            Floats values(count, -3e38F);
            EXPECT_TRUE(kernels->all_finite(values.data(), count));
            values[place] = place % 2 == 0 ? NAN : -INFINITY;
            EXPECT_FALSE(kernels->all_finite(values.data(), count));
        }
}

TEST_P(Elementwise, ConvertsEveryPcmValue) {
    std::vector<int16_t> pcm;
    Doubles expected;
    for (int value = -32768; value < 32767; value++) {
        pcm.push_back(static_cast<int16_t>(value));
        expected.push_back(value / 32768.0);
    }
    Floats out(pcm.size());
    kernels->from_pcm(pcm.data(), pcm.size(), out.data());
    expect_close(out, expected, 0);
}

TEST_P(Elementwise, Scales) {
    for (size_t width = 1; width < 36; width++) {
        const Floats rows = noise(3 * width);
        const Floats offsets = noise(width);
        const Floats gains = noise(width);
        Floats out(rows.size());
        kernels->scale(matrix(rows, width), offsets.data(), gains.data(), out.data());
        for (size_t i = 0; i < out.size(); i++)
            ASSERT_EQ(out[i], (rows[i] - offsets[i % width]) * gains[i % width]);
    }
}

TEST_P(Elementwise, ActivatesOverTheWholeRange) {
    const std::pair<msense_activation, double (*)(double)> functions[] = {
        {MSENSE_RELU, [](double x) { return std::max(x, 0.0); }},
        {MSENSE_SIGMOID, [](double x) { return 1 / (1 + std::exp(-x)); }},
        {MSENSE_TANH, [](double x) { return std::tanh(x); }}};
    Floats inputs = noise(997, 4);
    inputs.insert(inputs.end(), {0, 1e-20F, 89, -89, 3e38F, -3e38F});
    for (const auto &[activation, function] : functions) {
        Floats values = inputs;
        Doubles expected(values.size());
        std::ranges::transform(values, expected.begin(), function);
        kernels->activate(activation, values.data(), values.size());
        expect_close(values, expected, 3e-7);

        float unknown = NAN;
        kernels->activate(activation, &unknown, 1);
        EXPECT_TRUE(std::isnan(unknown))
            << "an overflow must reach the output, to be refused there";
    }
}

TEST_P(Elementwise, Softmax) {
    for (size_t width = 1; width < 36; width++) {
        Floats rows = noise(19 * width, 5);
        rows[0] = 1000;
        Doubles expected;
        for (size_t i = 0; i < rows.size(); i++) {
            double sum = 0;
            for (size_t j = 0; j < width; j++)
                sum += std::exp(double{rows[i / width * width + j]} - rows[i]);
            expected.push_back(1 / sum);
        }
        Floats out(rows.size());
        Floats log_sums(rows.size() / width);
        kernels->softmax(matrix(rows, width), out.data(), log_sums.data());
        expect_close(out, expected, 1e-6);
        for (size_t row = 0; row < log_sums.size(); row++) {
            EXPECT_NEAR(log_sums[row], rows[row * width] - std::log(expected[row * width]), 1e-5);
            kernels->softmax({&rows[row * width], 1, width}, &rows[row * width], nullptr);
        }
        ASSERT_TRUE(same_bits(rows, out)) << "alone and in place, at a width of " << width;
    }
}

TEST_P(Elementwise, TurnsDotProductsIntoSimilarities) {
    const size_t width = 19;
    const size_t count = 37;
    const Floats row = noise(width);
    const Floats vectors = noise(count * width);
    Floats dots(count);
    Floats norms(count);
    Doubles rbf;
    Doubles cubic;
    for (size_t v = 0; v < count; v++) {
        double distance = 0;
        for (size_t i = 0; i < width; i++) {
            dots[v] += row[i] * vectors[v * width + i];
            norms[v] += vectors[v * width + i] * vectors[v * width + i];
            distance += std::pow(row[i] - vectors[v * width + i], 2);
        }
        rbf.push_back(std::exp(-0.05 * distance));
        cubic.push_back(std::pow(0.05 * dots[v] + 0.5, 3));
    }
    for (const auto &[kernel, expected] :
         {std::pair{MSENSE_SVM_RBF, rbf}, {MSENSE_SVM_POLYNOMIAL, cubic}}) {
        const msense_similarity similarity = {kernel, 0.05F, 0.5F, 3};
        Floats out = dots;
        kernels->similarity(&similarity, row.data(), width, norms.data(), out.data(), count);
        expect_close(out, expected, 1e-6);
    }
}
