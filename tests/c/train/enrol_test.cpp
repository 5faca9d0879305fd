#include "support.hpp"

namespace {

// Each speaker's frames lie around a corner of their own.
Floats frames_of(size_t speaker, size_t count = 200) {
    Floats frames = noise(count * 4);
    for (size_t row = 0; row < count; row++)
        frames[row * 4 + speaker] += 5;
    return frames;
}

Model background() {
    return build(4, 0, [](auto *builder) {
        msense_gmm_config config = msense_gmm_defaults();
        config.components = 4;
        config.evidence = 10;
        const msense_context context = msense_context_defaults();
        const char *const nobody = "nobody";
        EXPECT_OK(
            msense_train_background(builder, matrix(noise(2000, 3), 4), &config, &context, &error));
        EXPECT_OK(msense_add_output(builder, "speaker", &nobody, 1, MSENSE_LABEL_TEXT, &error));
    });
}

msense_status enrol(Model &model, const char *name, const Floats &frames,
                    const msense_context &context = msense_context_defaults()) {
    const msense_matrix clip = matrix(frames, 4);
    const msense_enrol_config config = msense_enrol_defaults();
    msense_model *made = nullptr;
    const msense_status status =
        msense_enrol(model.get(), 0, name, &clip, 1, &config, &context, &made, &error);
    if (status == MSENSE_OK)
        model = Model(made, [allocator = context.allocator](auto *block) {
            allocator.release(allocator.user, block);
        });
    return status;
}

std::string who(const Model &model, size_t speaker) {
    const Floats scores = run(model, frames_of(speaker));
    return msense_model_label(model.get(), 0, std::ranges::max_element(scores) - scores.begin());
}

} // namespace

TEST(Enrol, AddsASpeakerOrLearnsOneAnew) {
    Model model = background();
    ASSERT_OK(enrol(model, "first", frames_of(0)));
    ASSERT_OK(enrol(model, "second", frames_of(1)));
    EXPECT_EQ(who(model, 0) + who(model, 1) + who(model, 2), "firstsecondnobody");
    ASSERT_OK(enrol(model, "first", frames_of(2)));
    EXPECT_EQ(who(model, 0) + who(model, 1) + who(model, 2), "nobodysecondfirst");
}

TEST(Enrol, NamesWhatIsWrong) {
    Model model = background();
    EXPECT_FAILS(enrol(model, "nobody", frames_of(0)), MSENSE_BAD_ARGUMENT, "not enrolled");
    EXPECT_FAILS(enrol(model, "first", {}), MSENSE_BAD_INPUT, "nothing to learn");
    Model other =
        build(4, 0, [](auto *builder) { EXPECT_OK(msense_add_softmax(builder, &error)); });
    EXPECT_FAILS(enrol(other, "first", frames_of(0)), MSENSE_BAD_ARGUMENT, "speaker identifier");
}

TEST(Enrol, SurvivesTheFailureOfEachAllocation) {
    const Model start = background();
    const Floats frames = frames_of(0, 20);
    fail_each_allocation([&](auto *context) {
        Model model = start;
        return enrol(model, "first", frames, *context);
    });
}
