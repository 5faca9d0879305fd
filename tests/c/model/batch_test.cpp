#include "models.hpp"

namespace {

// Runs the tasks backwards, as three threads might, and counts them.
struct Backwards {
    size_t tasks = 0;
    msense_context context = msense_context_defaults();

    Backwards() {
        context.threads = 3;
        context.user = this;
        context.parallel_for = [](void *user, size_t count, msense_task task, void *job) {
            static_cast<Backwards *>(user)->tasks += count;
            for (size_t index = count; index-- > 0;)
                task(job, index, index % 3);
        };
    }
};

Model softmax() {
    return build(64, 0, [](auto *builder) { EXPECT_OK(msense_add_softmax(builder, &error)); });
}

void expect_same_on_threads(const Model &model, const std::vector<msense_matrix> &clips,
                            Backwards &threads) {
    const msense_context plain = msense_context_defaults();
    Rows alone;
    Rows shared;
    for (const size_t count : {size_t{1}, clips.size()}) { // the second call appends
        ASSERT_OK(msense_run(model.get(), clips.data(), count, &plain, &alone.rows, &error));
        ASSERT_OK(
            msense_run(model.get(), clips.data(), count, &threads.context, &shared.rows, &error));
    }
    EXPECT_TRUE(same_bits(shared.values(), alone.values()));
    EXPECT_EQ(shared.ends(), alone.ends());
}

} // namespace

TEST(Batch, ThreadsChangeNoBitOfAnyModel) {
    size_t shared = 0;
    for (const Specimen &specimen : specimens()) {
        SCOPED_TRACE(specimen.name);
        const msense_model *model = specimen.model.get();
        const size_t step = msense_batch_config(model, 4, SIZE_MAX, 0).step_rows;
        const size_t width = msense_model_describe(model).width;
        const Floats input = input_for(specimen.model, step + 1);
        Backwards threads;
        expect_same_on_threads(specimen.model,
                               {{input.data(), step / 3, width},
                                {input.data(), 0, width},
                                {input.data(), step + 1, width},
                                {input.data(), step / 2 + 1, width}},
                               threads);
        shared += threads.tasks > 1 ? 1 : 0;
    }
    EXPECT_EQ(shared, specimens().size());
}

TEST(Batch, ThreadsShareTheRowsOfOneClip) {
    const Floats rows = noise(size_t{2001} * 64);
    Backwards threads;
    expect_same_on_threads(softmax(), {matrix(rows, 64)}, threads);
    EXPECT_GT(threads.tasks, 2U);
}

TEST(Batch, ThreadsNameABadRowAndCanBeCancelled) {
    Floats values = noise(size_t{2001} * 64);
    const msense_matrix clip = matrix(values, 64);
    const Model model = softmax();
    Backwards threads;
    Rows rows;
    values[size_t{1900} * 64] = NAN;
    EXPECT_FAILS(msense_run(model.get(), &clip, 1, &threads.context, &rows.rows, &error),
                 MSENSE_BAD_INPUT, "row 1900");
    values[size_t{1900} * 64] = 0;
    threads.context.progress = [](void *, float) { return false; };
    EXPECT_EQ(msense_run(model.get(), &clip, 1, &threads.context, &rows.rows, &error),
              MSENSE_CANCELLED);
    EXPECT_EQ(rows.rows.count, 0U);
}

TEST(Batch, SurvivesTheFailureOfEachAllocation) {
    const Floats values = noise(size_t{2001} * 64);
    const msense_matrix clip = matrix(values, 64);
    const Model model = softmax();
    for (int allowed = 0;; allowed++) {
        Rationed ration{allowed};
        Backwards threads;
        threads.context.allocator = ration.allocator();
        msense_rows rows = msense_rows_new(ration.allocator(), 0);
        const msense_status status =
            msense_run(model.get(), &clip, 1, &threads.context, &rows, &error);
        msense_rows_release(&rows);
        ASSERT_EQ(ration.live, 0);
        ASSERT_EQ(status, ration.left < 0 ? MSENSE_NO_MEMORY : MSENSE_OK) << allowed;
        if (status == MSENSE_OK)
            break;
    }
}
