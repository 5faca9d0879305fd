#include "support.hpp"

#include <complex>

ON_EACH_SIMD(Fft);

namespace {

struct Plan {
    std::vector<uint8_t> memory;
    msense_fft *fft = nullptr;

    Plan(size_t length, size_t rows, msense_simd simd) {
        size_t size = 0;
        EXPECT_OK(msense_fft_size(length, rows, simd, &size, &error));
        memory.resize(size);
        EXPECT_EQ(msense_fft_open(length, rows, simd, memory.data(), size - 1, &fft, &error),
                  MSENSE_NO_MEMORY);
        EXPECT_OK(msense_fft_open(length, rows, simd, memory.data(), size, &fft, &error));
    }
    Floats forward(const Floats &signals, size_t length) const {
        Floats out(signals.size() / length * 2 * (length / 2 + 1));
        EXPECT_OK(msense_rfft(fft, matrix(signals, length), out.data(), out.size(), &error));
        return out;
    }
    Floats inverse(const Floats &bins, size_t length) const {
        const msense_matrix spectra = matrix(bins, 2 * (length / 2 + 1));
        Floats out(spectra.rows * length);
        EXPECT_OK(msense_irfft(fft, spectra, out.data(), out.size(), &error));
        return out;
    }
};

Doubles direct_transform(const Floats &signals, size_t length) {
    std::vector<std::complex<double>> roots(length);
    for (size_t n = 0; n < length; n++)
        roots[n] =
            std::polar(1.0, -2 * M_PI * static_cast<double>(n) / static_cast<double>(length));
    Doubles bins;
    for (size_t start = 0; start < signals.size(); start += length)
        for (size_t k = 0; k <= length / 2; k++) {
            std::complex<double> sum;
            for (size_t n = 0; n < length; n++)
                sum += double{signals[start + n]} * roots[k * n % length];
            bins.insert(bins.end(), {sum.real(), sum.imag()});
        }
    return bins;
}

} // namespace

TEST_P(Fft, GivesTheTextbookExample) {
    expect_close(Plan(4, 1, GetParam()).forward({1, 2, 3, 4}, 4), {10, 0, -2, 2, -2, 0}, 0);
}

TEST_P(Fft, MatchesTheDefinitionAndInvertsAtAnyLength) {
    std::vector<size_t> lengths = {96, 100, 127, 128, 225, 256, 400, 502, 1031, 1080, 2048};
    for (size_t length = 1; length <= 66; length++)
        lengths.push_back(length);
    for (const size_t length : lengths) {
        const size_t rows = length > 256 ? 1 + length % 3 : 1 + length % 19;
        const Floats signals = noise(rows * length);
        const Plan plan(length, rows, GetParam());
        const Floats bins = plan.forward(signals, length);
        expect_close(bins, direct_transform(signals, length), 2e-6 * std::sqrt(length));
        EXPECT_TRUE(
            same_bits(bins, Plan(length, rows, MSENSE_SIMD_SCALAR).forward(signals, length)));
        expect_close(plan.inverse(bins, length), {signals.begin(), signals.end()}, 3e-6);
    }
}

TEST_P(Fft, OneRowAcrossTheLanesKeepsEveryBit) {
    for (const size_t length : {24, 32, 50, 96, 128, 150, 256, 400, 486, 512, 1000, 1080, 4096}) {
        Floats signals = noise(2 * length);
        std::fill_n(signals.begin(), length, -0.F); // whose signs are easily lost
        const Plan lone(length, 1, GetParam());
        const Plan scalar(length, 1, MSENSE_SIMD_SCALAR);
        const Floats bins = scalar.forward(signals, length);
        EXPECT_TRUE(same_bits(lone.forward(signals, length), bins)) << length;
        EXPECT_TRUE(same_bits(lone.inverse(bins, length), scalar.inverse(bins, length))) << length;
    }
}

TEST_P(Fft, RefusesWrongSizes) {
    const Plan plan(8, 1, GetParam());
    Floats out(9);
    size_t size = 0;
    EXPECT_FAILS(msense_rfft(plan.fft, matrix(Floats(7), 7), out.data(), 9, &error),
                 MSENSE_BAD_ARGUMENT, "8 floats");
    EXPECT_FAILS(msense_rfft(plan.fft, matrix(Floats(8), 8), out.data(), 9, &error),
                 MSENSE_BAD_ARGUMENT, "10 are needed");
    EXPECT_FAILS(msense_fft_size(0, 1, GetParam(), &size, &error), MSENSE_BAD_ARGUMENT, "length");
}
