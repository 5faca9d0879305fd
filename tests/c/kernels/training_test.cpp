#include "support.hpp"

#include <algorithm>

ON_EACH_SIMD(TrainingKernels);

TEST_P(TrainingKernels, DropTheSameShareAndTheSameValuesEverywhere) {
    const Floats ones(10001, 1);
    Floats out(ones.size());
    Floats plain(ones.size());
    kernels->training->drop(ones.data(), ones.size(), 0.2F, 7, out.data());
    msense_scalar_kernels.training->drop(ones.data(), ones.size(), 0.2F, 7, plain.data());
    EXPECT_EQ(out, plain);
    EXPECT_NEAR(std::ranges::count(out, 0.F), 2000, 120);
    EXPECT_EQ(std::ranges::count(out, 0.F) + std::ranges::count(out, 1.25F), 10001);
}

TEST_P(TrainingKernels, DescendAsDefined) {
    for (const float square_momentum : {0.F, 0.99F}) {
        Floats values = noise(37);
        Floats gradients = noise(37);
        Floats velocities = noise(37);
        Floats squares(37, 2);
        Doubles expected;
        for (size_t i = 0; i < 37; i++) {
            const double scale =
                square_momentum > 0 ? std::sqrt(1.98 + gradients[i] * gradients[i]) : 1;
            expected.push_back(values[i] * 0.5 -
                               0.1 * (0.9 * velocities[i] + gradients[i]) / scale);
        }
        const msense_descent descent = {0.1F, 0.5F, 0.9F, square_momentum};
        const msense_parameters parameters = {37, values.data(), gradients.data(),
                                              velocities.data(), squares.data()};
        kernels->training->descend(&descent, &parameters);
        expect_close(values, expected, 1e-6);
    }
}

TEST_P(TrainingKernels, PickTheBestPairThatCanMove) {
    const size_t count = 80;
    for (size_t round = 0; round < 20; round++) {
        Floats slopes = noise(count);
        Floats rise(count);
        Floats fall(count);
        const Floats diagonal(count, 5);
        const Floats first = noise(count);
        const Floats second = noise(count);
        Doubles stepped;
        size_t riser = 1;
        for (size_t i = 0; i < count; i++) {
            rise[i] = i % 3 == 0 ? -INFINITY : 0;
            fall[i] = i % 5 == 0 ? INFINITY : 0;
            stepped.push_back(slopes[i] - 0.25 * (first[i] - second[i]));
            riser = rise[i] == 0 && stepped[i] > stepped[riser] ? i : riser;
        }
        const msense_dual dual = {count, slopes.data(), rise.data(), fall.data(), diagonal.data()};
        ASSERT_EQ(kernels->training->step_dual(&dual, 0.25F, first.data(), second.data()), riser);
        expect_close(slopes, stepped, 1e-6);

        Doubles drops;
        Doubles gains;
        for (size_t i = 0; i < count; i++) {
            drops.push_back(fall[i] == 0 ? std::max(stepped[riser] - stepped[i], 0.0) : 0);
            gains.push_back(drops[i] * drops[i] / (10 - 2 * first[i]));
        }
        float gap = 0;
        EXPECT_EQ(kernels->training->pick_partner(&dual, riser, first.data(), &gap),
                  static_cast<size_t>(std::ranges::max_element(gains) - gains.begin()));
        EXPECT_NEAR(gap, std::ranges::max(drops), 1e-5);
    }
}

TEST_P(TrainingKernels, AddMultiplesOfRowsExactlyAndWithinTheirWidth) {
    for (size_t width = 1; width < 75; width += 3) {
        const Floats values = noise(4 * (width + 1));
        const Doubles rows(values.begin(), values.end());
        const double factors[] = {0.5, -3, 7};
        Doubles to(width + 1, 1);
        Doubles expected = to;
        for (size_t i = 0; i < 3 * width; i++)
            expected[i % width] +=
                rows[1 + i / width * (width + 1) + i % width] * factors[i / width];
        kernels->training->add_multiples(to.data(), factors, {&rows[1], 3, width, width + 1});
        EXPECT_EQ(to, expected);
    }
}
