#include "support.hpp"

extern "C" {
#include "kernels/int8.h"
}

namespace {

std::vector<msense_int8_kernel *> variants() {
    std::vector<msense_int8_kernel *> all;
    for (const msense_simd level : available_simd())
        all.push_back(msense_int8_kernel_for(level));
#ifdef __aarch64__
    all.push_back(msense_int8_neon); // which sdot hides
#endif
    return all;
}

} // namespace

TEST(Int8, EveryVariantGivesTheExactSumsEvenAtTheExtremes) {
    std::mt19937 engine(1);
    const auto byte = [&] { return engine() % 2 == 0 ? engine() % 256 : 127 + engine() % 2 * 128; };
    for (size_t columns = 1; columns < 100; columns += 1 + columns / 8) {
        const size_t rows = 1 + engine() % 14;
        const size_t quads = 1 + engine() % 20;
        const int32_t zero = static_cast<int32_t>(engine() % 256);
        std::vector<uint8_t> left(4 * rows * quads);
        std::vector<int8_t> weights(4 * quads * columns + MSENSE_INT8_PADDING);
        std::vector<int32_t> sums(columns + MSENSE_INT8_PANEL);
        std::vector<int32_t> bias(sums.size(), -77);
        std::generate(left.begin(), left.end(), byte);
        Doubles expected(rows * columns, -77);
        for (size_t k = 0; k < 4 * quads; k++)
            for (size_t c = 0; c < columns; c++) {
                const int weight = 127 - static_cast<int>(byte());
                weights[msense_int8_place(k, c, quads, columns)] = static_cast<int8_t>(weight);
                sums[c] += weight;
                for (size_t r = 0; r < rows; r++)
                    expected[r * columns + c] += (left[4 * r * quads + k] - zero) * weight;
            }
        for (msense_int8_kernel *multiply : variants()) {
            Floats out(expected.size());
            const msense_int8_product product = {
                rows,           quads,       columns,     left.data(), 4 * quads, zero,
                weights.data(), sums.data(), bias.data(), out.data(),  nullptr};
            multiply(&product);
            expect_close(out, expected, 0);
        }
    }
}

ON_EACH_SIMD(Rounding);

TEST_P(Rounding, HalvesGoToTheEvenNeighbour) {
    const msense_quantization whole = {1, 0};
    const msense_quantization even = {2, 5};
    const msense_geometry dense = {{1, 1, 1, 1, 0, 0}, {1, 1, 1, 1, 0, 0}, 1};
    for (size_t length = 1; length <= 67; length++) {
        Floats odd;
        Doubles expected;
        for (size_t i = 0; i < length; i++) {
            odd.push_back(2 * static_cast<float>(i) - 65);
            expected.push_back(std::fmod(odd[i] + 1, 4) == 0 ? odd[i] + 1 : odd[i] - 1);
        }
        const Model quantizes = build(length, 0, [&](auto *builder) {
            EXPECT_OK(msense_add_quantize(builder, &even, &error));
            EXPECT_OK(msense_add_dequantize(builder, &error));
        });
        const Model accumulates = build(1, 0, [&](auto *builder) {
            EXPECT_OK(msense_add_quantize(builder, &whole, &error));
            EXPECT_OK(msense_add_conv_int8(
                builder, &dense, 1, matrix(odd, length), matrix(Floats(length, 1), length),
                matrix(Floats(length), length), MSENSE_IDENTITY, &even, &error));
            EXPECT_OK(msense_add_dequantize(builder, &error));
        });
        expect_close(run(quantizes, odd, GetParam()), expected, 0);
        expect_close(run(accumulates, {1}, GetParam()), expected, 0);
    }
}
