#include "support.hpp"

extern "C" {
#include "kernels/int8.h"
}

namespace {

std::vector<msense_int8_variant> variants() {
    std::vector<msense_int8_variant> all;
    for (const msense_simd level : available_simd())
        all.push_back(msense_int8_variant_for(level));
#ifdef __aarch64__
    all.push_back({msense_int8_neon, false, nullptr}); // which sdot hides
#else
    if (msense_simd_available(MSENSE_SIMD_AVX2))
        all.push_back({msense_int8_avx2, false, nullptr}); // which VNNI hides
#endif
    return all;
}

// With multipliers that leave about half of the sums within the limits.
struct Rounder {
    Floats multipliers;
    msense_rounding rounding;

    Rounder(size_t columns, size_t depth)
        : multipliers(noise(columns, 0.02F / std::sqrt(static_cast<float>(depth)))),
          rounding{multipliers.data(), 0, -101, 154, 101} {}

    std::vector<uint8_t> bytes_of(const Doubles &sums) const {
        std::vector<uint8_t> bytes;
        for (size_t i = 0; i < sums.size(); i++) {
            const float real = static_cast<float>(sums[i]) * multipliers[i % multipliers.size()];
            bytes.push_back(static_cast<uint8_t>(std::clamp(std::rint(real), -101.F, 154.F) + 101));
        }
        return bytes;
    }
};

// Of bytes that are `zero` where the value is 0, and of weights with 128 added.
Doubles depthwise_sums(const msense_int8_filtering &f) {
    const msense_geometry &g = *f.tile->geometry;
    const auto *input = static_cast<const uint8_t *>(f.tile->input);
    Doubles sums;
    for (size_t pixel = 0; pixel < f.tile->lines * f.tile->columns; pixel++)
        for (size_t c = 0; c < g.channels; c++) {
            double sum = f.bias[c];
            for (size_t tap = 0; tap < size_t{g.height.kernel} * g.width.kernel; tap++) {
                const size_t y = pixel / f.tile->columns * g.height.stride +
                                 tap / g.width.kernel * g.height.dilation;
                const size_t x = pixel % f.tile->columns * g.width.stride +
                                 tap % g.width.kernel * g.width.dilation;
                sum += (input[(y * f.tile->input_columns + x) * g.channels + c] - f.zero) *
                       (f.weights[tap * g.channels + c] - 128);
            }
            sums.push_back(sum);
        }
    return sums;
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
        const Rounder rounder(columns, 4 * quads);
        for (const msense_int8_variant &variant : variants()) {
            Floats out(expected.size());
            std::vector<uint8_t> bytes(expected.size());
            const msense_int8_product product = {
                rows,           quads,       columns,     left.data(), 4 * quads, zero,
                weights.data(), sums.data(), bias.data(), out.data(),  nullptr,   rounder.rounding,
                bytes.data(),   columns};
            variant.multiply(&product);
            if (variant.rounds)
                EXPECT_EQ(bytes, rounder.bytes_of(expected));
            else
                expect_close(out, expected, 0);
        }
    }
}

TEST(Int8, DepthwiseKernelsGiveTheExactSumsForAnyGeometry) {
    std::mt19937 engine(2);
    const auto up_to = [&](uint32_t most) { return static_cast<uint32_t>(1 + engine() % most); };
    for (uint32_t channels = 1; channels < 150; channels += 1 + channels / 12) {
        msense_geometry g = {{0, up_to(5), up_to(2), up_to(2), 0, 0},
                             {0, up_to(9), up_to(3), up_to(3), 0, 0},
                             channels};
        if (channels % 2 == 0)
            g.height.kernel = g.width.kernel = 3;
        msense_tile tile = {&g, 0, 0, up_to(3), up_to(5), 0, nullptr};
        tile.input_columns = (tile.columns - 1) * g.width.stride + msense_axis_reach(&g.width);
        const size_t line = tile.input_columns * channels;
        const size_t inputs = msense_tile_lines(&tile) * line;
        const size_t taps = size_t{g.height.kernel} * g.width.kernel;
        std::vector<uint8_t> input(inputs + line + MSENSE_TILE_SLACK);
        std::vector<uint8_t> weights(taps * channels + MSENSE_INT8_PADDING);
        std::vector<int32_t> bias(channels);
        std::ranges::generate(input, [&] { return engine(); });
        std::ranges::generate(weights, [&] { return engine(); });
        std::ranges::generate(bias, [&] { return static_cast<int32_t>(up_to(9999)) - 5000; });
        tile.input = input.data();

        const Rounder rounder(channels, taps);
        Floats float_input(inputs + MSENSE_QUAD_SLACK / 4);
        Floats float_weights((taps + 1) * channels + MSENSE_QUAD_SLACK / 4);
        std::vector<uint8_t> bytes(tile.lines * tile.columns * channels);
        const msense_int8_filtering filtering = {&tile,
                                                 static_cast<int32_t>(up_to(255)),
                                                 weights.data(),
                                                 bias.data(),
                                                 rounder.rounding,
                                                 bytes.data(),
                                                 float_input.data(),
                                                 float_weights.data()};
        const Doubles expected = depthwise_sums(filtering);
        for (const msense_simd level : available_simd()) {
            if (msense_int8_filter *filter = msense_int8_variant_for(level).filter) {
                std::ranges::fill(bytes, 0);
                filter(&filtering);
                EXPECT_EQ(bytes, rounder.bytes_of(expected)) << msense_simd_name(level);
            }
            const msense_kernels *kernels = nullptr;
            ASSERT_OK(msense_find_kernels(level, &kernels, &error));
            kernels->dequantize(input.data(), inputs, filtering.zero, 1, float_input.data());
            kernels->dequantize(weights.data(), taps * channels, 128, 1, float_weights.data());
            msense_tile floats = tile;
            floats.input = float_input.data();
            Floats out(expected.size());
            kernels->depthwise(&floats, float_weights.data(),
                               Floats(bias.begin(), bias.end()).data(), false, out.data());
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
