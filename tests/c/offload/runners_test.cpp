#include "runners.hpp"

extern "C" {
#include "offload/runner.h"
}

namespace {

// A local runner that counts what it is given, and fails like a worker after so many results.
struct Watched {
    msense_runner base;
    msense_runner *inner;
    size_t results_left;
    size_t rows;
    size_t clips;
    msense_sink sink;
};

msense_status pass_on(void *user, const msense_result *result, msense_error *why) {
    auto *self = static_cast<Watched *>(user);
    if (self->results_left == 0)
        return MSENSE_FAIL(why, MSENSE_WORKER_FAILED, "it died");
    self->results_left--;
    return self->sink.receive(self->sink.user, result, why);
}

msense_status watch(msense_runner *runner, msense_feed feed, msense_sink sink, msense_error *why) {
    auto *self = reinterpret_cast<Watched *>(runner);
    for (size_t i = 0; i < feed.count; i++) {
        self->rows += feed.pieces[i].rows;
        self->clips += msense_piece_ends(feed, i);
    }
    self->sink = sink;
    return self->inner->run(self->inner, feed, {pass_on, self}, why);
}

Runner watched(const msense_model *model, const msense_stream_config &config,
               size_t results = SIZE_MAX) {
    const Runner inner = local_runner(model, config);
    auto *self = static_cast<Watched *>(
        msense_new_runner(sizeof(Watched), model, &config, watch, msense_heap()));
    self->inner = inner.get();
    self->results_left = results;
    return own(&self->base, inner);
}

const Watched &record_of(const Runner &runner) {
    return *reinterpret_cast<const Watched *>(runner.get());
}

Runner shared(const Runner &first, const Runner &second, const Doubles &weights) {
    msense_runner *const both[] = {first.get(), second.get()};
    msense_runner *runner = nullptr;
    EXPECT_OK(msense_share_runner(both, 2, weights.data(), 2, msense_heap(), &runner, &error));
    return own(runner, first, second);
}

struct Alarm {
    bool go_on = true;
    std::vector<std::string> causes;

    Runner guard(const Runner &first) {
        const auto ring = [](void *user, const msense_error *cause) {
            static_cast<Alarm *>(user)->causes.emplace_back(cause->message);
            return static_cast<Alarm *>(user)->go_on;
        };
        msense_runner *runner = nullptr;
        EXPECT_OK(
            msense_fallback_runner(first.get(), {ring, this}, msense_heap(), &runner, &error));
        return own(runner, first);
    }
};

} // namespace

TEST(Share, ChangesNoBit) {
    for (const auto &[name, model, exact] : specimens_to_split()) {
        const Clips clips(model, 900);
        const auto open = [&, whole = model.get()] {
            return shared(watched(whole, clips.config), watched(whole, clips.config), {1, 2});
        };
        EXPECT_TRUE(clips.at_once(open()) == clips.unsplit(model)) << name;
        EXPECT_TRUE(clips.in_chunks(open(), 50) == clips.unsplit(model)) << name;
    }
}

TEST(Share, DealsRowsAndWindowsInProportion) {
    const Model rowwise = mixtures(false);
    const Clips rows(rowwise, 1500);
    const Runner few = watched(rowwise.get(), rows.config);
    rows.in_chunks(shared(few, watched(rowwise.get(), rows.config), {0.3, 0.7}), 1);
    EXPECT_EQ(record_of(few).rows, 600U); // of 2001

    const Model windowed = build(1, 50, [](auto *builder) {
        EXPECT_OK(msense_add_windows(builder, 10, 10, &error));
        EXPECT_OK(msense_add_summary(builder, &error));
    });
    const Clips clips(windowed, 1500);
    Runner quarter;
    const Runner runner =
        split_runner(windowed, {0, 1}, clips.config, [&](const msense_placed_part &part) {
            quarter = watched(part.model, part.config);
            return part.place == 0 ? quarter : shared(quarter, open_here(part), {1, 3});
        });
    EXPECT_TRUE(clips.in_chunks(runner, 33) == clips.unsplit(windowed));
    EXPECT_EQ(record_of(quarter).clips, 50U); // of 200
}

TEST(Fallback, LosesAndRepeatsNothingWheneverTheWorkerFails) {
    for (const auto &[name, model, exact] : specimens_to_split()) {
        const Clips clips(model, 900);
        const Transcript expected = clips.unsplit(model);
        const Runner counter = watched(model.get(), clips.config);
        clips.in_chunks(counter, 211);
        const size_t results = SIZE_MAX - record_of(counter).results_left;
        for (size_t lasts = 0; lasts < results; lasts += results / 6 + 1) {
            Alarm alarm;
            const Runner runner = alarm.guard(watched(model.get(), clips.config, lasts));
            EXPECT_TRUE(clips.in_chunks(runner, 211) == expected) << name << " after " << lasts;
            EXPECT_EQ(alarm.causes, std::vector<std::string>{"it died"});
        }
        Alarm alarm;
        EXPECT_TRUE(clips.at_once(alarm.guard(watched(model.get(), clips.config, 2))) == expected);
    }
}

TEST(Fallback, AnEndlessStreamNeedsNoMoreMemoryAndStillLosesNothing) {
    const Model model = build(1, 50, [](auto *builder) {
        const msense_band band = {0, 0.1F, false};
        EXPECT_OK(msense_add_butterworth(builder, &band, 2, MSENSE_STEADY, &error));
        EXPECT_OK(msense_add_windows(builder, 70, 31, &error));
        EXPECT_OK(msense_add_summary(builder, &error));
    });
    Clips clips(model, 100000);
    clips.config.longest_clip = 500;
    const Runner first = watched(model.get(), clips.config, 3000);
    std::vector<uint8_t> memory(40000); // a tenth of the clip
    msense_arena arena = {memory.data(), memory.size(), 0};
    msense_runner *runner = nullptr;
    const msense_alarm alarm = {[](void *, const msense_error *) { return true; }, nullptr};
    ASSERT_OK(msense_fallback_runner(first.get(), alarm, msense_arena_allocator(&arena), &runner,
                                     &error));
    EXPECT_TRUE(clips.in_chunks(own(runner), 100) == clips.unsplit(model));
    EXPECT_EQ(record_of(first).results_left, 0U);
}

TEST(Fallback, TheAlarmCanLetTheCallFail) {
    const Model model = mixtures(false);
    const Clips clips(model);
    Alarm alarm;
    alarm.go_on = false;
    const Runner runner = alarm.guard(watched(model.get(), clips.config, 0));
    Transcript heard;
    EXPECT_FAILS(msense_runner_push(runner.get(), clips.clips[0], heard.sink(), &error),
                 MSENSE_WORKER_FAILED, "it died");
    EXPECT_FAILS(msense_runner_flush(runner.get(), heard.sink(), &error), MSENSE_WORKER_FAILED,
                 "has failed");
}

TEST(Split, FailsWhereAPartMiscountsItsWindows) {
    const Model model = mixtures(true);
    const Clips clips(model);
    const Runner runner =
        split_runner(model, {0, 1, 1}, clips.config, [](const msense_placed_part &part) {
            const Runner mute = watched(part.model, part.config);
            mute->run = [](msense_runner *, msense_feed, msense_sink, msense_error *) {
                return MSENSE_OK;
            };
            return mute;
        });
    Transcript heard;
    EXPECT_FAILS(
        msense_runner_push_clips(runner.get(), clips.clips.data(), 4, heard.sink(), &error),
        MSENSE_WORKER_FAILED, "wrong number");
}
