// What must hold for every model, tried on random ones. A failure names its seed.
#include "runners.hpp"

namespace {

struct RandomModel {
    std::mt19937 random;
    bool exact = true; // the same bits on every instruction set
    Model model;

    explicit RandomModel(unsigned seed) : random(seed) {
        model = build(between(1, 6), 100, [&](auto *builder) {
            const size_t stages = between(2, 9);
            for (size_t tries = 0; tries < 40 && msense_builder_value(builder) < stages; tries++)
                add_stage(builder);
            add_output(builder, "last");
            EXPECT_OK(msense_builder_select(builder, some_value(builder), &error));
            add_output(builder, "other");
        });
    }

    size_t between(size_t least, size_t most) {
        return least + random() % (most - least + 1);
    }

    size_t some_value(const msense_builder *builder) {
        return between(0, msense_builder_value(builder));
    }

    // A stage that does not suit the value before it is refused, which does no harm.
    void add_stage(msense_builder *b) {
        const msense_band band = {0, msense_builder_rate(b) / 5, false};
        const msense_phase phase = between(0, 1) == 0 ? MSENSE_STEADY : MSENSE_ZERO_PHASE;
        const size_t length = between(2, 20);
        const size_t hop = between(1, 25);
        const msense_spectrum_config spectrum = {length, hop, 0, MSENSE_HANN, true};
        const auto statistics = static_cast<uint32_t>(between(1, MSENSE_ALL_STATISTICS));
        const std::function<void()> narrow[] = {
            [&] { msense_add_frames(b, length, hop, &error); },
            [&] { msense_add_context(b, length % 3, hop % 3, &error); },
            [&] { msense_add_deltas(b, 1 + hop % 2, 1 + length % 4, &error); },
            [&] { msense_add_stft(b, &spectrum, hop % 2 == 0, &error); },
            [&] { msense_add_statistics(b, statistics, nullptr, 0, &error); },
            [&] { msense_add_correlation(b, &error); },
            [&] { msense_add_stack(b, length, &error); }};
        const std::function<void()> any[] = {
            [&] { msense_add_resample(b, 5 * static_cast<float>(hop + 5), &error); },
            [&] { msense_add_windows(b, 3 * length, 3 * hop, &error); },
            [&] { msense_add_butterworth(b, &band, 1 + hop % 5, phase, &error); },
            [&] { msense_add_fir(b, &band, length | 1, MSENSE_HAMMING, phase, &error); },
            [&] { msense_add_normalize(b, length, hop % 2 == 0, &error); },
            [&] { msense_add_gate(b, some_value(b), 0, 0, &error); },
            [&] { msense_add_loudest(b, 0, 0.2F, &error); },
            [&] { msense_add_join(b, some_value(b), &error); },
            [&] { msense_add_total(b, &error); },
            [&] {
                layers::dense(b, length, MSENSE_TANH);
                exact = false;
            },
            [&] {
                layers::recurrent(b, {hop % 2 == 0 ? MSENSE_LSTM : MSENSE_GRU, 0, true, false}, 3);
                exact = false;
            }};
        if (msense_builder_width(b) <= 12 && between(0, 2) == 0)
            narrow[random() % std::size(narrow)]();
        else
            any[random() % std::size(any)]();
    }
};

using Property = std::function<void(RandomModel &, Clips &, const Transcript &)>;

void for_random_models(unsigned first_seed, const Property &check) {
    size_t with_rows = 0;
    for (unsigned seed = first_seed; seed < first_seed + 150; seed++) {
        SCOPED_TRACE(testing::Message() << "seed " << seed);
        RandomModel made(seed);
        Clips clips(made.model, made.between(100, 300));
        Transcript expected = clips.unsplit(made.model);
        check(made, clips, expected);
        with_rows += expected.outputs.contains(0) && !expected.outputs[0][0].values.empty() ? 1 : 0;
    }
    EXPECT_GT(with_rows, 100U);
}

} // namespace

TEST(AnyModel, GivesTheSameBitsInAnyChunksAndSteps) {
    for_random_models(0, [](auto &made, Clips &clips, const Transcript &expected) {
        clips.config.step_rows = made.between(1, made.between(1, 400));
        clips.config.step_clips = made.between(1, 4);
        EXPECT_TRUE(clips.unsplit(made.model) == expected);
        const Runner runner = local_runner(made.model.get(), clips.config);
        EXPECT_TRUE(clips.in_chunks(runner, made.between(1, 50)) == expected);
    });
}

TEST(AnyModel, GivesTheSameBitsAfterSavingAndLoading) {
    for_random_models(1000, [](auto &made, Clips &clips, const Transcript &expected) {
        const Bytes saved = made.between(0, 1) ? container_of(made.model) : bytes_of(made.model);
        msense_model *loaded = nullptr;
        ASSERT_OK(msense_model_load(saved.data(), saved.size(), msense_heap(), &loaded, &error));
        EXPECT_TRUE(clips.unsplit(Model(loaded, release)) == expected);
    });
}

TEST(AnyModel, GivesTheSameBitsWhereverItIsSplit) {
    for_random_models(2000, [](auto &made, Clips &clips, const Transcript &expected) {
        std::vector<int32_t> places(msense_model_describe(made.model.get()).stages);
        for (int32_t &place : places)
            place = static_cast<int32_t>(made.between(0, 2));
        const Runner runner = split_runner(made.model, places, clips.config);
        ASSERT_TRUE(runner);
        EXPECT_TRUE(clips.at_once(runner) == expected);
        const Runner fresh = split_runner(made.model, places, clips.config);
        EXPECT_TRUE(clips.in_chunks(fresh, made.between(1, 50)) == expected);
    });
}

TEST(AnyModel, OfFrontEndsGivesTheSameBitsOnEachInstructionSet) {
    for_random_models(3000, [](auto &made, Clips &clips, const Transcript &expected) {
        for (const msense_simd simd : made.exact ? available_simd() : std::vector<msense_simd>{}) {
            clips.config.simd = simd;
            EXPECT_TRUE(clips.unsplit(made.model) == expected) << msense_simd_name(simd);
        }
    });
}
