#include "models.hpp"

#include <numeric>
#include <set>

extern "C" {
#include "base/guard.h"
}

static msense_stream_config config_for(const Model &model, size_t step_rows,
                                       size_t step_clips = 1) {
    msense_stream_config config = msense_stream_defaults(msense_model_describe(model.get()).rate);
    config.longest_clip = 4000;
    config.step_rows = step_rows;
    config.step_clips = step_clips;
    return config;
}

TEST(Specimens, HoldEveryKindOfStage) {
    std::set<std::string> kinds;
    for (const Specimen &specimen : specimens())
        for (size_t i = 0; i < msense_model_describe(specimen.model.get()).stages; i++)
            kinds.insert(msense_model_stage(specimen.model.get(), i).kind);
    for (const auto *const *kind = msense_all_stages; *kind != nullptr; kind++)
        EXPECT_TRUE(kinds.contains((*kind)->name)) << (*kind)->name;
}

TEST(Stream, ChunksAndStepsNeverChangeABit) {
    for (const auto &[name, model, exact] : specimens()) {
        const size_t width = msense_model_describe(model.get()).width;
        const Floats input = input_for(model, 4000);
        const Floats whole = run(model, input);
        ASSERT_FALSE(whole.empty()) << name;
        for (const auto &[chunk, step] : {std::pair{1, 1}, {7, 160}, {160, 33}, {401, 4000}}) {
            const Stream stream(model, config_for(model, step));
            for (int clip = 0; clip < 2; clip++) { // the second shows that flushing leaves no trace
                Rows rows;
                for (size_t first = 0; first < 4000; first += chunk) {
                    const size_t count = std::min<size_t>(chunk, 4000 - first);
                    ASSERT_OK(msense_push(stream, {&input[first * width], count, width},
                                          rows.sink(), &error));
                    ASSERT_OK(msense_push(stream, {nullptr, 0, width}, rows.sink(), &error));
                }
                ASSERT_OK(msense_flush(stream, rows.sink(), &error));
                EXPECT_TRUE(same_bits(rows.values(), whole)) << name << " in chunks of " << chunk;
            }
        }
    }
}

TEST(Stream, ShortStepsCutTheSameWindowsInLessMemory) {
    for (const size_t hop : {170, 600, 601, 950})
        for (const bool summarized : {false, true}) {
            const Model model = build(1, 8000, [&](auto *builder) {
                EXPECT_OK(msense_add_windows(builder, 600, hop, &error));
                EXPECT_OK(msense_add_deltas(builder, 1, 2, &error));
                EXPECT_OK(summarized ? msense_add_summary(builder, &error) : MSENSE_OK);
            });
            const Floats input = noise(3333); // which ends within a window
            const Floats whole = run(model, input);
            ASSERT_EQ(whole.size(), ((3333 - 600) / hop + 1) * (summarized ? 14 : 1200));
            for (const size_t step : {1, 7, 170, 599, 600}) {
                const Stream stream(model, config_for(model, step));
                for (int clip = 0; clip < 2; clip++) {
                    Rows rows;
                    ASSERT_OK(msense_push(stream, matrix(input, 1), rows.sink(), &error));
                    ASSERT_OK(msense_flush(stream, rows.sink(), &error));
                    EXPECT_TRUE(same_bits(rows.values(), whole)) << hop << " in steps of " << step;
                    EXPECT_EQ(rows.ends().size(), (3333 - 600) / hop + 1);
                }
            }
        }
    const Model seconds = build(1, 8000, [](auto *builder) {
        EXPECT_OK(msense_add_windows(builder, 8000, 8000, &error));
        add_plp(builder);
        EXPECT_OK(msense_add_summary(builder, &error));
    });
    msense_stream_config config = config_for(seconds, 160);
    config.simd = MSENSE_SIMD_SCALAR;
    EXPECT_LT(Stream(seconds, config).workspace.size(), 8000 * sizeof(float));
}

TEST(Stream, ATapGivesAValueAsOneMoreOutput) {
    const Model model = build(1, 8000, [](auto *builder) {
        add_plp(builder);
        EXPECT_OK(msense_add_summary(builder, &error));
    });
    const Floats input = noise(900);
    const Stream stream(model, config_for(model, 160));
    for (const size_t value : {msense_model_describe(model.get()).stages - 1, SIZE_MAX}) {
        Rows rows(1);
        msense_stream_tap(stream, value);
        ASSERT_OK(msense_push(stream, matrix(input, 1), rows.sink(), &error));
        ASSERT_OK(msense_flush(stream, rows.sink(), &error));
        EXPECT_EQ(rows.values(),
                  value == SIZE_MAX ? Floats() : run(build(1, 8000, add_plp), input));
    }
}

TEST(Stream, InstructionSetsAgree) {
    for (const auto &[name, model, exact] : specimens()) {
        const Floats input = input_for(model, 3001);
        const Floats plain = run(model, input, MSENSE_SIMD_SCALAR);
        for (const msense_simd simd : available_simd())
            if (exact)
                EXPECT_TRUE(same_bits(run(model, input, simd), plain))
                    << name << " on " << msense_simd_name(simd);
            else
                expect_close(run(model, input, simd), {plain.begin(), plain.end()}, 1e-5);
    }
}

TEST(Stream, ClipsThatShareStepsGiveWhatEachGivesAlone) {
    for (const auto &[name, model, exact] : specimens()) {
        std::vector<Floats> inputs;
        std::vector<msense_matrix> clips;
        Floats alone;
        for (const size_t rows : {700, 0, 1, 333, 4000, 239, 240, 900, 1, 1, 1, 1200, 2999}) {
            inputs.push_back(input_for(model, rows));
            clips.push_back(matrix(inputs.back(), msense_model_describe(model.get()).width));
            const Floats out = run(model, inputs.back());
            alone.insert(alone.end(), out.begin(), out.end());
        }
        const Stream stream(model, config_for(model, 3000, 4));
        Rows rows;
        ASSERT_OK(msense_push_clips(stream, clips.data(), clips.size(), rows.sink(), &error));
        EXPECT_TRUE(same_bits(rows.values(), alone)) << name;
    }
}

TEST(Stream, TakesPcmAsFractionsOfFullScale) {
    const Model model = build(1, 8000, add_plp);
    std::vector<int16_t> pcm;
    Floats samples;
    for (const float value : noise(1000, 3000))
        samples.push_back(static_cast<float>(pcm.emplace_back(static_cast<int16_t>(value))) /
                          32768);
    const Stream stream(model, msense_stream_defaults(8000));
    Rows rows;
    ASSERT_OK(msense_push_pcm(stream, pcm.data(), pcm.size(), rows.sink(), &error));
    ASSERT_OK(msense_flush(stream, rows.sink(), &error));
    EXPECT_TRUE(same_bits(rows.values(), run(model, samples)));
}

TEST(Stream, RefusesABadChunkWholeAndGoesOn) {
    const Model model =
        build(2, 0, [](auto *builder) { EXPECT_OK(msense_add_summary(builder, &error)); });
    const Stream stream(model, config_for(model, 1));
    Rows rows;
    ASSERT_OK(msense_push(stream, matrix({1, 2, 3, 4}, 2), rows.sink(), &error));
    EXPECT_FAILS(msense_push(stream, matrix({9, 9, 9, NAN}, 2), rows.sink(), &error),
                 MSENSE_BAD_INPUT, "row 1");
    EXPECT_FAILS(msense_push(stream, matrix({9, 9, 9}, 3), rows.sink(), &error),
                 MSENSE_BAD_ARGUMENT, "width 2, not 3");
    EXPECT_FAILS(msense_push(stream, matrix(Floats(7998), 2), rows.sink(), &error),
                 MSENSE_BAD_INPUT, "longest_clip");
    ASSERT_OK(msense_flush(stream, rows.sink(), &error));
    EXPECT_EQ(rows.values(), run(model, {1, 2, 3, 4}));
}

TEST(Stream, NeedsItsRateAndAllOfItsWorkspace) {
    const Model model = build(1, 8000, add_plp);
    msense_stream_config config = msense_stream_defaults(16000);
    size_t size = 0;
    EXPECT_FAILS(msense_stream_size(model.get(), &config, &size, &error), MSENSE_BAD_ARGUMENT,
                 "8000 Hz, not 16000 Hz");
    config.rate = 8000;
    ASSERT_OK(msense_stream_size(model.get(), &config, &size, &error));
    std::vector<uint8_t> workspace(size - 1);
    msense_stream *stream = nullptr;
    EXPECT_FAILS(
        msense_stream_open(model.get(), &config, workspace.data(), size - 1, &stream, &error),
        MSENSE_NO_MEMORY, "workspace");
}

TEST(Stream, SilenceRunsNothingAndYieldsNoDecision) {
    const Model model = build(1, 8000, [](auto *builder) {
        const msense_silence_config silence = msense_silence_defaults();
        EXPECT_OK(msense_add_silence_gate(builder, &silence, &error));
        add_plp(builder);
        EXPECT_OK(msense_add_summary(builder, &error));
    });
    const Stream stream(model, msense_stream_defaults(8000));
    msense_decision decision = {};
    for (const float level : {1e-4F, 0.1F}) {
        ASSERT_OK(msense_push(stream, matrix(noise(8000, level)), msense_decision_sink(&decision),
                              &error));
        ASSERT_OK(msense_flush(stream, msense_decision_sink(&decision), &error));
        EXPECT_EQ(decision.count, level > 0.01F ? 1U : 0U);
        EXPECT_EQ(msense_stream_cost(stream, 2).rows, level > 0.01F ? 98U : 0U);
    }
}

TEST(Stream, GatesChooseWhichBranchRunsForNamedOutputs) {
    const Model model = build(2, 0, [](auto *builder) {
        for (const size_t column : {0, 1}) {
            EXPECT_OK(msense_builder_select(builder, 0, &error));
            EXPECT_OK(msense_add_gate(builder, 0, column, 1, &error));
            EXPECT_OK(msense_add_scale(builder, matrix({0, 0}, 2), matrix({10, 10}, 2), &error));
            add_output(builder, column == 0 ? "first" : "second");
        }
    });
    const Floats rows = {1, 0, 0, 2, 3, 0};
    EXPECT_STREQ(msense_model_output(model.get(), 1).name, "second");
    EXPECT_EQ(run(model, rows, MSENSE_SIMD_BEST, 0), (Floats{10, 0, 30, 0}));
    EXPECT_EQ(run(model, rows, MSENSE_SIMD_BEST, 1), (Floats{0, 20}));
}

TEST(Stream, NumbersSlidingWindowsWithinEachClipOfAnyLength) {
    const Model model = build(1, 10, [](auto *builder) {
        EXPECT_OK(msense_add_windows(builder, 5, 2, &error));
        EXPECT_OK(msense_add_statistics(builder, MSENSE_MIN, nullptr, 0, &error));
    });
    const msense_sink sink = {[](void *user, const msense_result *result, msense_error *) {
                                  EXPECT_EQ(result->rows.data[0],
                                            static_cast<float>(2 * result->window));
                                  ++*static_cast<size_t *>(user);
                                  return MSENSE_OK;
                              },
                              nullptr};
    Floats ramp(9001); // beyond the longest clip, which windows make irrelevant
    std::iota(ramp.begin(), ramp.end(), 0);
    const msense_matrix clips[] = {{ramp.data(), 8, 1}, {ramp.data(), 4, 1}, matrix(ramp)};
    size_t count = 0;
    ASSERT_OK(msense_push_clips(Stream(model, config_for(model, 50, 9)), clips, 3,
                                {sink.receive, &count}, &error));
    EXPECT_EQ(count, 2U + 4499U);
}

TEST(Stream, ADeepChainNeedsOnlyTwoBuffers) {
    const auto size_with = [](size_t layers) {
        const Model model = build(1000, 0, [=](auto *builder) {
            for (size_t i = 0; i < layers; i++)
                EXPECT_OK(msense_add_softmax(builder, &error));
        });
        return Stream(model, config_for(model, 1)).workspace.size();
    };
    EXPECT_LT(size_with(20) - size_with(1), 1000 * sizeof(float) + size_t{19} * MSENSE_GUARD_BYTES);
}

TEST(Sink, DropsResultsIfItHasNoFunction) {
    const Model model = build(1, 0, [](auto *b) { EXPECT_OK(msense_add_summary(b, &error)); });
    const Stream stream(model, msense_stream_defaults(0));
    EXPECT_OK(msense_push(stream, matrix(noise(9)), msense_sink{}, &error));
    EXPECT_OK(msense_flush(stream, msense_sink{}, &error));
    EXPECT_EQ(msense_stream_cost(stream, 0).rows, 9U);
}
