#include "open_world/learners.hpp"

ON_EACH_SIMD(Learning);

TEST_P(Learning, RejectsThenDiscoversAndItsSnapshotAgrees) {
    for (const msense_metric metric : {MSENSE_COSINE, MSENSE_EUCLIDEAN, MSENSE_POLAR}) {
        msense_learner_config config = Learner::small();
        config.simd = GetParam();
        config.metric = metric;
        config.batch = metric == MSENSE_COSINE ? 7 : 16;
        const Learner learner(config);
        EXPECT_EQ(learner.name_of(2), "?");
        learner.discover_two();
        ASSERT_EQ(msense_learner_learn(learner, SIZE_MAX), 26);
        EXPECT_EQ(learner.info().queued, 3);
        const std::vector<std::string> names = {"sit", "walk", "new 1", "new 2", "?"};
        for (size_t number = 0; number < names.size(); number++)
            EXPECT_EQ(learner.name_of(number), names[number]);

        const Model model = build(Learner::width, 0, [&](auto *builder) {
            EXPECT_OK(msense_add_learner(builder, learner, &error));
        });
        const Floats rows = noise(400 * Learner::width, 5);
        const Floats scores = run(model, rows, GetParam());
        const Floats novelty = run(model, rows, GetParam(), 1);
        const auto verdicts = learner.observe(rows);
        for (size_t row = 0; row < verdicts.size(); row++) {
            EXPECT_EQ(novelty[row], verdicts[row].novelty);
            EXPECT_EQ(msense_best_class(&scores[5 * row], 5), (verdicts[row].label + 5) % 5);
        }
    }
}

TEST(Learner, TakesTheMostVectorsThatFitABudget) {
    msense_learner_config config = Learner::small();
    size_t size = 0;
    ASSERT_OK(msense_learner_fit_budget(&config, 20000, &error));
    ASSERT_OK(msense_learner_size(&config, &size, &error));
    EXPECT_LE(size, 20000);

    Bytes memory(size + 1);
    msense_learner *learner = nullptr;
    EXPECT_OK(msense_learner_open(&config, "?", memory.data() + 1, size, &learner, &error));
    EXPECT_FAILS(msense_learner_open(&config, "?", memory.data(), size - 1, &learner, &error),
                 MSENSE_NO_MEMORY, "are needed");
    config.vectors++;
    ASSERT_OK(msense_learner_size(&config, &size, &error));
    EXPECT_GT(size, 20000);
    EXPECT_FAILS(msense_learner_fit_budget(&config, 2000, &error), MSENSE_BAD_ARGUMENT, "too few");
}

TEST(Learner, SharesFullVectorsEvenlyAndStopsAtFullClasses) {
    msense_learner_config config = Learner::small();
    config.cover = 1;
    const Learner learner(config);
    learner.discover_two();
    msense_learner_learn(learner, SIZE_MAX);
    ASSERT_OK(learner.teach({5}, {"run"}));
    std::vector<int> counts(5);
    for (size_t i = 0; i < 20; i++) {
        Floats row(Learner::width);
        msense_vector_info vector;
        ASSERT_OK(msense_learner_vector(learner, i, row.data(), row.size(), &vector, &error));
        counts[vector.label]++;
    }
    EXPECT_EQ(counts, std::vector(5, 4));
    EXPECT_EQ(learner.info().dropped_vectors, 3 * 21 + 24 - 20);

    learner.observe(Learner::blob(6, 20));
    EXPECT_EQ(msense_learner_discover(learner), 0);
    EXPECT_FAILS(learner.teach({7}, {"swim"}), MSENSE_BAD_ARGUMENT, "room for 5");
    ASSERT_OK(msense_learner_forget(learner, 0, &error));
    EXPECT_EQ(msense_learner_discover(learner), 1);
}

TEST(Learner, AFullQueueLosesItsOldestRowsButNoneThatAreBeingLearnt) {
    const Learner learner;
    learner.observe(Learner::blob(2, 30));
    learner.observe(Learner::blob(3, 40));
    EXPECT_EQ(learner.info().dropped_rows, 30);
    EXPECT_EQ(msense_learner_discover(learner), 1);
    learner.observe(Learner::blob(4, 10));
    EXPECT_EQ(msense_learner_learn(learner, SIZE_MAX), 41);
    EXPECT_EQ(learner.name_of(2), "?");
    EXPECT_EQ(learner.name_of(3), "new 1");
}

TEST(Learner, FamiliarRowsPushOthersOutOfOnlyAQuarterOfTheQueue) {
    const Learner learner;
    learner.observe(Learner::blob(2, 40));
    learner.observe(Learner::blob(0, 200));
    EXPECT_EQ(learner.info().dropped_rows, 11);
    EXPECT_EQ(msense_learner_discover(learner), 1);
    EXPECT_EQ(msense_learner_learn(learner, SIZE_MAX), 29 + 1);
}

TEST(Learner, AFamiliarClusterIsNewIfItsWearerHasOneThatFitsBetter) {
    const auto found = [](uint32_t first, uint32_t second, float contrast = 1.25F) {
        msense_learner_config config = Learner::small();
        config.contrast = contrast;
        const Learner learner(config);
        EXPECT_OK(msense_learner_set_thresholds(learner, 0.7F, 0.6F, &error));
        learner.observe_way(0, 0, first);
        learner.observe_way(0, -6, second);
        const size_t count = msense_learner_discover(learner);
        msense_learner_learn(learner, SIZE_MAX);
        EXPECT_EQ(learner.name_of(0), "sit");
        return count;
    };
    EXPECT_EQ(found(1, 1), 1);
    EXPECT_EQ(found(1, 2), 0);
    EXPECT_EQ(found(MSENSE_ANYONE, MSENSE_ANYONE), 0);
    EXPECT_EQ(found(1, 1, INFINITY), 0);
}

TEST(Learner, JoinsTheWaysOfDifferentWearersButNeverTwoOfOne) {
    const auto found = [](const std::vector<uint32_t> &wearers, float join = 0.9F) {
        msense_learner_config config = Learner::small();
        config.join = join;
        const Learner learner(config);
        for (size_t i = 0; i < wearers.size(); i++)
            learner.observe_way(2, 6 * static_cast<float>(i), wearers[i]);
        const Learner resumed(learner.state());
        return msense_learner_discover(resumed);
    };
    EXPECT_EQ(found({1, 2, 3}), 1);
    EXPECT_EQ(found({1, 2, 1}), 2);
    EXPECT_EQ(found({1, 1, 1}), 3);
    EXPECT_EQ(found({MSENSE_ANYONE, MSENSE_ANYONE}), 1);
    EXPECT_EQ(found({1, 2, 3}, 0), 3);
}

TEST(Learner, ALaterWearerJoinsADiscoveredClassEvenIfClassesAreFull) {
    msense_learner_config config = Learner::small();
    config.classes = 4;
    const Learner first(config);
    first.discover_two();
    msense_learner_learn(first, SIZE_MAX);
    for (const uint32_t wearer : {0, 1}) {
        const Learner learner(first.state());
        learner.observe_way(3, 6, wearer);
        learner.observe_way(2, -6, wearer);
        EXPECT_EQ(msense_learner_discover(learner), 0);
        const Learner resumed(learner.state());
        ASSERT_NE(resumed.learner, nullptr) << error.message;
        EXPECT_EQ(msense_learner_learn(resumed, SIZE_MAX), wearer == 0 ? 0 : 22);
    }
}

TEST(Learner, TheOnlyClassIsNotJoinedSinceItWouldHaveNoMargins) {
    const Learner learner;
    learner.discover_two();
    for (const size_t label : {3, 1, 0})
        ASSERT_OK(msense_learner_forget(learner, label, &error));
    learner.observe_way(2, -6, 1);
    EXPECT_EQ(msense_learner_discover(learner), 1);
}

TEST(Learner, TheOnlyClassWithVectorsIsNotTaughtAlone) {
    const Learner learner;
    ASSERT_OK(msense_learner_forget(learner, 1, &error));
    learner.observe(Learner::blob(2, 12));
    ASSERT_EQ(msense_learner_discover(learner), 1);
    EXPECT_FAILS(learner.teach({0}, {"sit"}), MSENSE_BAD_ARGUMENT, "first learn");
    msense_learner_learn(learner, SIZE_MAX);
    EXPECT_OK(learner.teach({0}, {"sit"}));
}

TEST(Learner, RenamesMergesAndForgets) {
    const Learner learner;
    learner.discover_two();
    EXPECT_FAILS(msense_learner_rename(learner, 2, "sit", &error), MSENSE_BAD_ARGUMENT, "merge");
    EXPECT_FAILS(msense_learner_rename(learner, 2, "sixteen letters!", &error), MSENSE_BAD_ARGUMENT,
                 "15 bytes");
    ASSERT_OK(msense_learner_rename(learner, 3, "row", &error));
    ASSERT_OK(msense_learner_merge(learner, 1, 3, &error));
    ASSERT_OK(msense_learner_forget(learner, 0, &error));
    const Learner resumed(learner.state());
    const std::vector<std::string> names = {"?", "row", "new 1", "row"};
    for (size_t number = 0; number < names.size(); number++)
        EXPECT_EQ(resumed.name_of(number), names[number]);
    EXPECT_EQ(msense_learner_name(learner, 2), nullptr);
}

TEST(Learner, ACallThatFailsChangesNothing) {
    const Learner learner;
    const Bytes before = learner.state();
    msense_context cancelling = msense_context_defaults();
    cancelling.progress = [](void *, float done) { return done < 0.5F; };
    msense_arena empty = {&error, 0, 0};
    msense_context poor = msense_context_defaults();
    poor.allocator = msense_arena_allocator(&empty);
    EXPECT_EQ(learner.teach({2, 3}, {"a", "b"}, cancelling), MSENSE_CANCELLED);
    EXPECT_EQ(learner.teach({2, 3}, {"a", "b"}, poor), MSENSE_NO_MEMORY);
    EXPECT_FAILS(learner.teach({2, 3}, {"a", "a"}), MSENSE_BAD_ARGUMENT, "twice");
    EXPECT_FAILS(learner.teach({2, 3}, {"a", "?"}), MSENSE_BAD_ARGUMENT, "unknown");

    Floats rows = Learner::blob(2, 3);
    const msense_examples unlabelled = {matrix(rows, 5), nullptr, 3, 1, nullptr, nullptr, {}};
    const char *const name = "a";
    EXPECT_FAILS(msense_learner_teach(learner, &unlabelled, &name, 1, &cancelling, &error),
                 MSENSE_BAD_ARGUMENT, "a label each");
    std::vector<msense_verdict> verdicts(3);
    for (const float bad : {NAN, INFINITY, 1e20F}) {
        rows.back() = bad;
        EXPECT_FAILS(msense_learner_observe(learner, matrix(rows, 5), verdicts.data(), 3, &error),
                     MSENSE_BAD_INPUT, "row 2");
    }
    const uint32_t wearer = 1;
    EXPECT_FAILS(msense_learner_observe_pooled(learner, matrix(rows, 5), &wearer, 1,
                                               verdicts.data(), 3, &error),
                 MSENSE_BAD_ARGUMENT, "each of the 3 rows");
    EXPECT_EQ(learner.state(), before);
}

TEST(UpdateScheduler, TakesTheStepsThatFitAndCarriesOn) {
    const Learner learner;
    learner.discover_two();
    EXPECT_EQ(msense_learner_learn_within(learner, 9, 10, nullptr), 0);
    for (const size_t steps : {10, 10, 6, 0})
        EXPECT_EQ(msense_learner_learn_within(learner, 109, 10, nullptr), steps);
    EXPECT_EQ(learner.name_of(3), "new 2");
}

TEST(UpdateScheduler, KeepsToAClockWhenStepsAreSlowerThanSaid) {
    const Learner learner;
    learner.discover_two();
    const auto clock = [] {
        static uint32_t now = UINT32_MAX - 40;
        return now += 30;
    };
    EXPECT_EQ(msense_learner_learn_within(learner, 109, 10, clock), 3);
}
