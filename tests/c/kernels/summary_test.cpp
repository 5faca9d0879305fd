#include "support.hpp"

#include <algorithm>
#include <numeric>

ON_EACH_SIMD(Summary);

constexpr msense_wanted seven = {MSENSE_SUMMARY, nullptr, 0};

static Doubles statistics_of(Doubles column) {
    std::ranges::sort(column);
    const auto count = static_cast<double>(column.size());
    const auto quantile = [&](double share) {
        const double position = share * (count - 1);
        const auto below = static_cast<size_t>(position);
        return std::lerp(column[below], column[std::min(below + 1, column.size() - 1)],
                         position - std::floor(position));
    };
    const double mean = std::accumulate(column.begin(), column.end(), 0.0) / count;
    double squares = 0;
    for (const double value : column)
        squares += (value - mean) * (value - mean);
    return {mean,           quantile(0.5), std::sqrt(squares / count), quantile(0), quantile(1),
            quantile(0.25), quantile(0.75)};
}

TEST_P(Summary, MatchesSortingAtEveryLength) {
    std::vector<size_t> lengths(140);
    std::iota(lengths.begin(), lengths.end(), 1);
    lengths.insert(lengths.end(), {255, 256, 257, 500, 513, 1025, 2100, 4097, 9000});
    for (const size_t rows : lengths) {
        const size_t width = 1 + rows % 21;
        const Floats values = noise(rows * width);
        Doubles expected(7 * width);
        for (size_t c = 0; c < width; c++) {
            Doubles column;
            for (size_t r = 0; r < rows; r++)
                column.push_back(values[r * width + c]);
            for (size_t i = 0; const double statistic : statistics_of(column))
                expected[i++ * width + c] = statistic;
        }
        Floats out(expected.size());
        kernels->summary(&seven, {values.data(), 1, rows, rows, width}, out.data(),
                         scratch(msense_summary_scratch(&seven, rows)).get());
        expect_close(out, expected, 2e-6);
    }
}

TEST_P(Summary, StaysAccurateOverALongWindowWithAnOffset) {
    Floats values = noise(100000);
    for (float &value : values)
        value += 20000;
    const Doubles expected = statistics_of({values.begin(), values.end()});
    Floats out(7);
    kernels->summary(&seven, {values.data(), 1, values.size(), 1, 1}, out.data(),
                     scratch(msense_summary_scratch(&seven, values.size())).get());
    EXPECT_NEAR(out[0], expected[0], 2e-3);
    EXPECT_NEAR(out[2], expected[2], 1e-5);
}
