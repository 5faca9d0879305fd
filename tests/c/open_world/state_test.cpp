#include "open_world/learners.hpp"

extern "C" {
#include "model/format.h"
}

TEST(State, RestartingAfterEveryStepChangesNothing) {
    msense_learner_config config = Learner::small();
    config.batch = 16;
    const Learner steady(config);
    steady.discover_two();
    Bytes state = steady.state();
    msense_learner_learn(steady, SIZE_MAX);
    for (size_t left = 26; left > 0; left--) {
        const Learner resumed(state);
        ASSERT_NE(resumed.learner, nullptr) << error.message;
        EXPECT_EQ(resumed.state(), state);
        EXPECT_EQ(resumed.info().pending_steps, left);
        msense_learner_learn(resumed, 1);
        state = resumed.state();
    }
    EXPECT_EQ(state, steady.state());
}

TEST(State, OneOfTwoSlotsSurvivesALossOfPowerAtAnyByte) {
    const Learner learner;
    Bytes oldest = learner.state();
    learner.observe(Learner::blob(2, 3));
    Bytes older = learner.state();
    learner.discover_two();
    const Bytes newest = learner.state();
    oldest.resize(4096, 0xff);
    older.resize(4096, 0xff);
    EXPECT_EQ(msense_newer_state(oldest.data(), older.data(), 4096), older.data());

    Bytes slot = oldest;
    for (size_t written = 0; written < newest.size(); written++) {
        slot[written] = newest[written];
        const bool whole = std::equal(newest.begin(), newest.end(), slot.begin());
        const void *expected = whole ? slot.data() : older.data();
        ASSERT_EQ(msense_newer_state(slot.data(), older.data(), 4096), expected) << written;
        ASSERT_EQ(msense_newer_state(older.data(), slot.data(), 4096), expected) << written;
    }
    const Bytes erased(4096, 0xff);
    EXPECT_EQ(msense_newer_state(erased.data(), erased.data(), 4096), nullptr);
}

TEST(State, AFailedWriteIsReported) {
    const auto full = [](void *, const void *, size_t) { return false; };
    EXPECT_FAILS(msense_learner_write(Learner(), full, nullptr, &error), MSENSE_CANCELLED,
                 "written");
}

TEST(State, EveryCutIsRefused) {
    const Bytes state = Learner().state();
    for (auto end = state.begin(); end < state.end(); ++end)
        EXPECT_EQ(Learner(Bytes(state.begin(), end)).learner, nullptr);
}

TEST(State, ARowThatDoesNotCoverItselfIsRefused) {
    const Learner learner;
    learner.discover_two();
    msense_learner_learn(learner, 1);
    Bytes state = learner.state();
    const size_t end = state.size() - 4;
    state[end - 8] ^= 1; // the one fitted row's first bit, of two words
    const uint32_t checksum = msense_adler(1, state.data(), end);
    std::memcpy(&state[end], &checksum, 4);
    EXPECT_EQ(Learner(state).learner, nullptr);
    EXPECT_NE(std::strstr(error.message, "disagree"), nullptr) << error.message;
}
