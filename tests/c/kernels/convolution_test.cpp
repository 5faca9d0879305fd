#include "support.hpp"

ON_EACH_SIMD(Convolution);

// Calls `visit(pixel, tap, input)` for each input pixel under each output pixel's kernel.
static void for_each_tap(const msense_geometry &g,
                         const std::function<void(size_t, size_t, size_t)> &visit) {
    const size_t columns = msense_axis_outputs(&g.width);
    for (size_t pixel = 0; pixel < msense_axis_outputs(&g.height) * columns; pixel++)
        for (size_t tap = 0; tap < size_t{g.height.kernel} * g.width.kernel; tap++) {
            const size_t y = pixel / columns * g.height.stride +
                             tap / g.width.kernel * g.height.dilation - g.height.before;
            const size_t x = pixel % columns * g.width.stride +
                             tap % g.width.kernel * g.width.dilation - g.width.before;
            if (y < g.height.size && x < g.width.size)
                visit(pixel, tap, y * g.width.size + x);
        }
}

static size_t pixels_of(const msense_geometry &g) {
    return msense_axis_outputs(&g.height) * msense_axis_outputs(&g.width);
}

// Most of these go by Winograd's method where vectors are wide; the last two never do.
TEST_P(Convolution, MatchesThePlainSumForKernelsThreeWide) {
    const msense_geometry geometries[] = {{{8, 3, 1, 1, 1, 1}, {8, 3, 1, 1, 1, 1}, 16},
                                          {{13, 3, 1, 1, 0, 0}, {17, 3, 1, 1, 0, 0}, 9},
                                          {{1, 1, 1, 1, 0, 0}, {301, 3, 1, 1, 2, 0}, 37},
                                          {{9, 5, 1, 1, 4, 3}, {2, 3, 1, 1, 0, 3}, 8},
                                          {{3, 2, 1, 1, 0, 1}, {129, 3, 1, 1, 5, 1}, 8},
                                          {{8, 3, 2, 1, 1, 1}, {8, 3, 1, 1, 1, 1}, 8},
                                          {{8, 3, 1, 1, 1, 1}, {8, 3, 1, 2, 2, 2}, 8}};
    for (const msense_geometry &g : geometries)
        for (const size_t filters : {3, 16, 41}) {
            const size_t depth = size_t{g.height.kernel} * 3 * g.channels;
            const Floats image = noise(size_t{g.height.size} * g.width.size * g.channels);
            const Floats weights = noise(depth * filters, 1 / std::sqrt(static_cast<float>(depth)));
            const Floats bias = noise(filters);
            Doubles expected(pixels_of(g) * filters);
            for_each_tap(g, [&](size_t pixel, size_t tap, size_t input) {
                for (size_t i = 0; i < g.channels * filters; i++)
                    expected[pixel * filters + i % filters] +=
                        double{image[input * g.channels + i / filters]} *
                        weights[tap * g.channels * filters + i];
            });
            const bool rectify = filters == 16;
            for (size_t i = 0; i < expected.size(); i++)
                expected[i] = std::max(expected[i] + bias[i % filters], rectify ? 0 : -1e9);
            const Model model = build(image.size(), 0, [&](auto *builder) {
                EXPECT_OK(msense_add_conv(builder, &g, 1, matrix(weights, filters),
                                          matrix(bias, filters),
                                          rectify ? MSENSE_RELU : MSENSE_IDENTITY, &error));
            });
            expect_close(run(model, image, GetParam()), expected, 1e-5);
        }
}

TEST_P(Convolution, MaxPoolingFindsEachPeak) {
    const msense_geometry geometries[] = {{{7, 2, 2, 1, 1, 0}, {9, 2, 2, 1, 0, 0}, 19},
                                          {{1, 1, 1, 1, 0, 0}, {9, 2, 1, 1, 0, 0}, 3},
                                          {{7, 3, 2, 1, 1, 1}, {6, 2, 3, 1, 0, 0}, 16},
                                          {{4, 2, 2, 1, 0, 0}, {5, 2, 2, 1, 1, 0}, 5}};
    for (const msense_geometry &g : geometries) {
        const Floats image = noise(size_t{g.height.size} * g.width.size * g.channels);
        Doubles expected(pixels_of(g) * g.channels, -1e9);
        for_each_tap(g, [&](size_t pixel, size_t, size_t input) {
            for (size_t c = 0; c < g.channels; c++)
                expected[pixel * g.channels + c] =
                    std::fmax(expected[pixel * g.channels + c], image[input * g.channels + c]);
        });
        Floats out(expected.size());
        kernels->pool(&g, MSENSE_MAX_POOL, image.data(), out.data());
        expect_close(out, expected, 0);
    }
}
