// Also built alone under ThreadSanitizer, which sees races that did no harm this time.
#include "runners.hpp"

#include <thread>

namespace {

constexpr size_t thread_count = 3;

void on_threads(const std::function<void(size_t)> &work) {
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (size_t thread = 0; thread < thread_count; thread++)
        threads.emplace_back(work, thread);
}

// Tasks are dealt in turn, so that each thread gets some however they are scheduled.
msense_context threaded() {
    msense_context context = msense_context_defaults();
    context.threads = thread_count;
    context.parallel_for = [](void *, size_t count, msense_task task, void *job) {
        on_threads([=](size_t thread) {
            for (size_t index = thread; index < count; index += thread_count)
                task(job, index, thread);
        });
    };
    return context;
}

} // namespace

TEST(Threads, ShareAModelWithAStreamEach) {
    for (const Specimen &specimen : specimens_to_split()) {
        const Clips clips(specimen.model, 300);
        Transcript heard[thread_count];
        on_threads([&](size_t thread) { heard[thread] = clips.unsplit(specimen.model); });
        for (const Transcript &own : heard)
            EXPECT_TRUE(own == clips.unsplit(specimen.model)) << specimen.name;
    }
}

TEST(Threads, TrainTheModelThatOneThreadDoes) {
    const Blobs blobs(3, 600);
    const msense_examples examples = blobs.examples();
    for (const Trainer &train : trainers()) {
        const auto trained = [&](const msense_context &context) {
            return bytes_of(
                build(3, 0, [&](auto *b) { EXPECT_OK(train(b, &examples, &context)); }));
        };
        EXPECT_EQ(trained(threaded()), trained(msense_context_defaults()));
    }
}

TEST(Threads, RunABatchAsOneThreadDoes) {
    const Model model = build(1, 8000, add_plp);
    const Floats input = noise(4000, 0.1F);
    const std::vector clips(60, matrix(input));
    const auto rows_with = [&](const msense_context &context) {
        Rows rows;
        EXPECT_OK(
            msense_run(model.get(), clips.data(), clips.size(), &context, &rows.rows, &error));
        return rows.values();
    };
    EXPECT_TRUE(same_bits(rows_with(threaded()), rows_with(msense_context_defaults())));
}
