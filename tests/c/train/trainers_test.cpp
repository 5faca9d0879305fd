#include "models.hpp"

ON_EACH_SIMD(Trainers);

TEST_P(Trainers, LearnBlobs) {
    const Blobs blobs(5, 150);
    const Blobs unseen(5, 300);
    const msense_examples examples = blobs.examples();
    msense_context context = msense_context_defaults();
    context.simd = GetParam();
    for (const Trainer &train : trainers()) {
        const Floats scores =
            run(build(5, 0, [&](auto *builder) { EXPECT_OK(train(builder, &examples, &context)); }),
                unseen.rows);
        size_t right = 0;
        for (size_t i = 0; i < 300; i++)
            right += msense_best_class(&scores[3 * i], 3) == i % 3 ? 1 : 0;
        EXPECT_GE(right, 285U);
    }
}

TEST(Training, DoesNotDependOnWhichThreadRunsWhichTask) {
    const Blobs blobs(3, 4500);
    const msense_examples examples = blobs.examples();
    const msense_context plain = msense_context_defaults();
    msense_context shuffled = plain;
    shuffled.threads = 3;
    shuffled.parallel_for = [](void *, size_t count, msense_task task, void *job) {
        for (size_t index = count; index-- > 0;)
            task(job, index, (index + 1) % std::min<size_t>(count, 3));
    };
    for (const Trainer &train : trainers()) {
        const auto scores = [&](const msense_context &context) {
            return run(
                build(3, 0, [&](auto *builder) { EXPECT_OK(train(builder, &examples, &context)); }),
                blobs.rows);
        };
        EXPECT_TRUE(same_bits(scores(plain), scores(shuffled)));
    }
}

namespace {

msense_status train_and_finish(const Trainer &train, const msense_examples &examples,
                               const msense_context &context) {
    msense_builder *builder = nullptr;
    msense_model *model = nullptr;
    msense_status status = msense_builder_new(context.allocator, 5, 0, &builder, &error);
    if (status == MSENSE_OK)
        status = train(builder, &examples, &context);
    if (status == MSENSE_OK)
        status = msense_builder_finish(builder, &model, &error);
    if (status == MSENSE_OK)
        context.allocator.release(context.allocator.user, model);
    msense_builder_release(builder);
    return status;
}

} // namespace

TEST(Training, RunsInAnArenaAndCanBeCancelled) {
    const Blobs blobs(5);
    std::vector<uint8_t> memory(200000);
    for (const Trainer &train : trainers()) {
        msense_arena arena = {memory.data(), memory.size(), 0};
        msense_context context = msense_context_defaults();
        context.allocator = msense_arena_allocator(&arena);
        EXPECT_OK(train_and_finish(train, blobs.examples(), context));
        arena.used = 0;
        context.progress = [](void *, float done) { return done < 0.01F; };
        EXPECT_EQ(train_and_finish(train, blobs.examples(), context), MSENSE_CANCELLED);
    }
}

TEST(Training, AnSvmOnFiftyThousandRowsKeepsToItsCache) {
    constexpr size_t rows = 50000;
    Floats values = noise(2 * rows);
    std::vector<int32_t> labels(rows);
    for (size_t i = 0; i < rows; i++) {
        labels[i] = static_cast<int32_t>(i % 2);
        values[2 * i] += i % 2 == 0 ? -4.5F : 4.5F;
    }
    msense_examples examples = {};
    examples.rows = matrix(values, 2);
    examples.labels = labels.data();
    examples.count = rows;
    examples.classes = 2;
    msense_svm_config config = msense_svm_defaults();
    config.cache_bytes = 1 << 16;
    std::vector<uint8_t> memory(100 * rows); // the kernel matrix would take 200,000 bytes a row
    msense_arena arena = {memory.data(), memory.size(), 0};
    msense_context context = msense_context_defaults();
    context.allocator = msense_arena_allocator(&arena);
    const Model model = build(2, 0, [&](auto *builder) {
        EXPECT_OK(msense_train_svm(builder, &examples, &config, &context, &error));
    });
    const Floats scores = run(model, {-3, 1, 3, 1});
    EXPECT_GT(scores[0], scores[1]);
    EXPECT_LT(scores[2], scores[3]);
}

TEST(Training, CalibratesAnSvmOnClassesOfOneRow) {
    const msense_context context = msense_context_defaults();
    msense_svm_config config = msense_svm_defaults();
    config.probability = true;
    const Floats rows = {-9, 0, 9, 10};
    const int32_t labels[] = {0, 1, 2, 2};
    const msense_examples examples = {matrix(rows), labels, 4, 3, nullptr, nullptr, {}};
    const Model model = build(1, 0, [&](auto *builder) {
        EXPECT_OK(msense_train_svm(builder, &examples, &config, &context, &error));
    });
    const Floats scores = run(model, rows);
    for (size_t i = 0; i < rows.size(); i++)
        EXPECT_EQ(msense_best_class(&scores[3 * i], 3), labels[i]);
}

TEST(Training, NamesWhatIsWrongWithTheExamples) {
    const msense_context context = msense_context_defaults();
    for (const Trainer &train : trainers()) {
        Blobs blobs(5);
        msense_examples examples = blobs.examples();
        examples.classes = 4;
        EXPECT_FAILS(train_and_finish(train, examples, context), MSENSE_BAD_ARGUMENT,
                     "class 3 has no example");
        blobs.labels[7] = -1;
        EXPECT_FAILS(train_and_finish(train, examples, context), MSENSE_BAD_ARGUMENT, "example 7");
        blobs.rows[11] = NAN;
        EXPECT_FAILS(train_and_finish(train, examples, context), MSENSE_BAD_ARGUMENT, "row 2");
    }
}

TEST(Training, ScalesToMeanZeroAndDeviationOne) {
    const Floats rows = {1, 7, 3, 7};
    const msense_context context = msense_context_defaults();
    const Model model = build(2, 0, [&](auto *builder) {
        EXPECT_OK(msense_train_scale(builder, matrix(rows, 2), &context, &error));
    });
    EXPECT_EQ(run(model, {1, 7, 4, 9}), (Floats{-1, 0, 2, 2}));
}
