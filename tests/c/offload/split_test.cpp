#include "runners.hpp"

#include <numeric>

namespace {

size_t stages_of(const Model &model) {
    return msense_model_describe(model.get()).stages;
}

msense_status part_of(const Model &whole, size_t first, size_t end, Model &part) {
    msense_model *made = nullptr;
    const msense_status status =
        msense_model_part(whole.get(), first, end, msense_heap(), &made, &error);
    part = Model(made, release);
    return status;
}

} // namespace

TEST(Split, ACutAtAnyStageChangesNoBit) {
    for (const auto &[name, model, exact] : specimens_to_split()) {
        const Clips clips(model, 900);
        const Transcript expected = clips.unsplit(model);
        std::vector<int32_t> places(stages_of(model), 1);
        for (size_t cut = 0; cut < places.size(); places[cut++] = 0)
            EXPECT_TRUE(clips.at_once(split_runner(model, places, clips.config)) == expected)
                << name << " before stage " << cut;
    }
}

TEST(Split, NorDoManyCutsInAnyChunks) {
    std::mt19937 random(2);
    for (const auto &[name, model, exact] : specimens_to_split()) {
        const Clips clips(model);
        const Transcript expected = clips.unsplit(model);
        for (const auto &[chunk, sites] : {std::pair{1, 2}, {61, 1000}, {700, 3}}) {
            std::vector<int32_t> places(stages_of(model));
            for (int32_t &place : places)
                place = static_cast<int32_t>(random() % sites);
            EXPECT_TRUE(clips.in_chunks(split_runner(model, places, clips.config), chunk) ==
                        expected)
                << name << " in chunks of " << chunk;
        }
    }
}

TEST(Split, TakesClipsThatAreLongerThanARoundOrARecord) {
    const Model model = build(1, 100, [](auto *builder) {
        EXPECT_OK(msense_add_frames(builder, 40, 1, &error));
        EXPECT_OK(msense_add_total(builder, &error));
        EXPECT_OK(msense_builder_select(builder, 0, &error));
        EXPECT_OK(msense_add_total(builder, &error));
        EXPECT_OK(msense_add_join(builder, 2, &error));
    });
    const Clips clips(model, 60000);
    EXPECT_TRUE(clips.at_once(split_runner(model, {0, 1, 1, 1}, clips.config)) ==
                clips.unsplit(model));
}

TEST(Split, RefusesABadChunkWholeAndRecoversFromAnOverflow) {
    const Model model = shared_front_end();
    const Clips clips(model);
    std::vector<int32_t> places(stages_of(model));
    std::iota(places.begin(), places.end(), 0);
    const Runner runner = split_runner(model, places, clips.config);
    Transcript ignored;
    const auto push = [&](const Floats &rows) {
        return msense_runner_push(runner.get(), matrix(rows, 2), ignored.sink(), &error);
    };
    EXPECT_FAILS(push({1, 2, 3, NAN}), MSENSE_BAD_INPUT, "row 1 has a NaN");
    EXPECT_FAILS(push(Floats(3002)), MSENSE_BAD_INPUT, "longest_clip is 1500");
    EXPECT_TRUE(ignored.outputs.empty());
    EXPECT_OK(push(Floats(30, 1)));
    EXPECT_FAILS(push(Floats(400, 3e38F)), MSENSE_BAD_INPUT, "overflowed");
    EXPECT_TRUE(clips.in_chunks(runner, 100) == clips.unsplit(model));
}

TEST(Split, PartsHoldOnlyTheirOwnWeights) {
    const Model model = build(64, 0, [](auto *builder) {
        layers::dense(builder, 256, MSENSE_RELU);
        layers::dense(builder, 2, MSENSE_IDENTITY);
    });
    Model head;
    Model tail;
    ASSERT_OK(part_of(model, 0, 1, head));
    ASSERT_OK(part_of(model, 1, 2, tail));
    const Floats input = input_for(model, 9);
    EXPECT_TRUE(same_bits(run(tail, run(head, input)), run(model, input)));
    EXPECT_LT(msense_model_describe(tail.get()).size, 3000U);
    EXPECT_FAILS(part_of(model, 1, 3, tail), MSENSE_BAD_ARGUMENT, "no stages from 1 up to 3");
    EXPECT_FAILS(part_of(shared_front_end(), 2, 8, tail), MSENSE_BAD_ARGUMENT, "one value");
}

TEST(Split, DividedMixturesKeepTheirBits) {
    for (const bool summed : {false, true}) {
        const Model model = mixtures(summed);
        const int32_t counts[] = {1, 3, 1};
        msense_model *made = nullptr;
        EXPECT_FAILS(
            msense_divide_mixtures(model.get(), 0, counts, 2, msense_heap(), &made, &error),
            MSENSE_BAD_ARGUMENT, "add up to 5, not 4");
        ASSERT_OK(msense_divide_mixtures(model.get(), 0, counts, 3, msense_heap(), &made, &error));
        const Model divided(made, release);
        const Clips clips(model, 200);
        const auto places =
            summed ? std::vector{0, 0, 1, 1, 2, 2, 0, 0, 0} : std::vector{0, 1, 2, 0, 0, 0};
        EXPECT_TRUE(clips.in_chunks(split_runner(divided, places, clips.config), 33) ==
                    clips.unsplit(model));
    }
}
