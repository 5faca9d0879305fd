#include "support.hpp"

namespace {

double correlation(const float *a, const float *b, size_t count, size_t stride) {
    double means[2] = {};
    double sums[3] = {};
    for (size_t i = 0; i < count * stride; i += stride) {
        means[0] += a[i] / static_cast<double>(count);
        means[1] += b[i] / static_cast<double>(count);
    }
    for (size_t i = 0; i < count * stride; i += stride) {
        sums[0] += (a[i] - means[0]) * (b[i] - means[1]);
        sums[1] += (a[i] - means[0]) * (a[i] - means[0]);
        sums[2] += (b[i] - means[1]) * (b[i] - means[1]);
    }
    return sums[0] / std::sqrt(sums[1] * sums[2]);
}

} // namespace

ON_EACH_SIMD(Signals);

TEST_P(Signals, ResampleToTheSameBitsInTilesAndOneByOne) {
    const std::pair<size_t, size_t> ratios[] = {{1, 2}, {1, 19}, {2, 3}, {5, 1}, {7, 9}, {12, 41}};
    for (const auto &[up, down] : ratios)
        for (const size_t count : {1, 37, 16 * 13 + 3, 301}) {
            const size_t length = 16 * (1 + count % 3);
            const size_t phase = count % up;
            const Floats taps = noise(up * length);
            const Floats in = noise((phase + (count - 1) * down) / up + length);
            const msense_polyphase filter = {taps.data(), length, up, down};
            const auto room = scratch(msense_resample_scratch(&filter, kernels->lanes));
            Floats out(count);
            Floats alone(count);
            Doubles expected(count);
            kernels->resample(&filter, phase, in.data(), count, out.data(), room.get());
            for (size_t n = 0, at = phase; n < count; n++, at += down) {
                msense_scalar_kernels.resample(&filter, at % up, &in[at / up], 1, &alone[n],
                                               nullptr);
                for (size_t k = 0; k < length; k++)
                    expected[n] += double{in[at / up + k]} * taps[at % up * length + k];
            }
            expect_close(out, expected, 1e-5);
            EXPECT_TRUE(same_bits(out, alone)) << up << " / " << down;
        }
}

TEST_P(Signals, CorrelateAlikeInBothLayoutsDespiteADriftAndAnOffset) {
    for (const size_t channels : {2, 3, 5, 12, 16, 17, 35, 50}) {
        const size_t length = 29 + channels * 2;
        const size_t hop = length - 4;
        const size_t count = channels <= 17 ? 19 : 1;
        const size_t pairs = msense_pair_count(channels);
        Floats x = noise(((count - 1) * hop + length) * channels);
        for (size_t i = 0; i < x.size(); i++) {
            const size_t drift = i / channels * (i % channels);
            x[i] += 5000 + static_cast<float>(drift) / 9;
        }
        Doubles expected;
        for (const float *run = x.data(); expected.size() < count * pairs; run += hop * channels)
            for (size_t a = 0; a < channels; a++)
                for (size_t b = a + 1; b < channels; b++)
                    expected.push_back(correlation(run + a, run + b, length, channels));
        const msense_runs runs = {x.data(), count, length, hop, channels};
        Floats out(expected.size());
        Floats plain(expected.size());
        kernels->correlate(runs, out.data(),
                           scratch(msense_correlate_scratch(channels, kernels->lanes)).get());
        msense_scalar_kernels.correlate(runs, plain.data(),
                                        scratch(msense_correlate_scratch(channels, 1)).get());
        expect_close(out, expected, 1e-6);
        EXPECT_TRUE(same_bits(out, plain)) << channels << " channels";
    }
}

TEST_P(Signals, ManyWindowsGiveTheBitsThatEachGivesAlone) {
    for (const size_t channels : {1, 3, 6, 11}) {
        const size_t length = 21 + channels;
        const Model model = build(channels, 10, [](auto *builder) {
            EXPECT_OK(msense_add_motion(builder, MSENSE_MOTION_RICH, &error));
        });
        const Floats x = noise(35 * length * channels);
        std::vector<msense_matrix> clips;
        Floats alone;
        for (auto start = x.begin(); start != x.end();
             start += static_cast<ptrdiff_t>(length * channels)) {
            clips.push_back({&*start, length, channels});
            const Floats row =
                run(model, {&*start, &*start + length * channels}, MSENSE_SIMD_SCALAR);
            alone.insert(alone.end(), row.begin(), row.end());
        }
        msense_context context = msense_context_defaults();
        context.simd = GetParam();
        Rows rows;
        ASSERT_OK(
            msense_run(model.get(), clips.data(), clips.size(), &context, &rows.rows, &error));
        EXPECT_TRUE(same_bits(rows.values(), alone)) << channels << " channels";
    }
}

TEST_P(Signals, WelchGivesTheSameBitsWhetherWindowsComeWholeOrInParts) {
    const size_t length = 12;
    const auto welch = [](auto *builder) {
        msense_spectrum_config config = {};
        config.length = 8;
        EXPECT_OK(msense_add_welch(builder, &config, &error));
    };
    const Model whole = build(1, 10, welch);
    const Model cut = build(1, 10, [&](auto *builder) {
        EXPECT_OK(msense_add_windows(builder, length, length, &error));
        welch(builder);
    });
    const Floats x = noise(40 * length);
    Floats alone;
    for (size_t start = 0; start < x.size(); start += length) {
        const Floats row = run(whole, {&x[start], &x[start] + length}, MSENSE_SIMD_SCALAR);
        alone.insert(alone.end(), row.begin(), row.end());
    }
    for (const size_t step_rows : {5, 31, 500}) {
        msense_stream_config config = msense_stream_defaults(10);
        config.step_rows = step_rows;
        config.simd = GetParam();
        const Stream stream(cut, config);
        Rows rows;
        ASSERT_OK(msense_push(stream, matrix(x), rows.sink(), &error));
        EXPECT_TRUE(same_bits(rows.values(), alone)) << step_rows;
    }
}
