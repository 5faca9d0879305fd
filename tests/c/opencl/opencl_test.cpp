#include "runners.hpp"

// Drivers keep their compilers until the process ends.
extern "C" const char *__lsan_default_suppressions() { // NOLINT(bugprone-reserved-identifier)
    return "leak:libpocl\nleak:libLLVM\nleak:libclang-cpp\n";
}

namespace {

class OpenCL : public testing::Test {
  protected:
    std::shared_ptr<msense_opencl> device;

    void SetUp() override {
        msense_opencl *opened = nullptr;
        const msense_status status = msense_opencl_open("", msense_heap(), &opened, &error);
        if (status == MSENSE_UNSUPPORTED && std::strstr(error.message, "built without") != nullptr)
            GTEST_SKIP() << error.message;
        ASSERT_OK(status);
        device = {opened, msense_opencl_release};
    }
    Runner open(const Model &model, const msense_stream_config &config) const {
        msense_runner *runner = nullptr;
        EXPECT_OK(msense_opencl_runner(device.get(), model.get(), &config, msense_heap(), &runner,
                                       &error));
        return own(runner);
    }
};

void expect_alike(const Transcript &actual, const Transcript &expected) {
    for (const auto &[output, windows] : expected.outputs) {
        ASSERT_EQ(actual.outputs.at(output).size(), windows.size());
        for (size_t i = 0; i < windows.size(); i++) {
            const Floats &values = windows[i].values;
            const float largest = std::abs(
                values.empty() ? 0 : std::ranges::max(values, {}, [](float x) { return x * x; }));
            expect_close(actual.outputs.at(output)[i].values, {values.begin(), values.end()},
                         1e-4 * largest);
        }
    }
}

Model every_layer() {
    return build(36, 100, [](auto *builder) {
        EXPECT_OK(msense_add_scale(builder, matrix(noise(3), 3), matrix(noise(3), 3), &error));
        for (int activation = 0; activation < MSENSE_ACTIVATION_COUNT; activation++) {
            EXPECT_OK(msense_builder_select(builder, 1, &error));
            layers::dense(builder, 7 * activation + 2, static_cast<msense_activation>(activation));
            add_output(builder, std::to_string(activation).c_str());
        }
        EXPECT_OK(msense_add_affine(builder, matrix(noise(66), 22), MSENSE_IDENTITY, &error));
        EXPECT_OK(msense_add_batch_norm(builder, 4, MSENSE_ELU, &error));
        EXPECT_OK(msense_add_activation(builder, MSENSE_TANH, &error));
        EXPECT_OK(msense_add_softmax_over(builder, 11, MSENSE_LOG_SOFTMAX, &error));
        EXPECT_OK(msense_add_softmax_over(builder, 2, MSENSE_LOG_SUM_EXP, &error));
        add_output(builder, "last");
    });
}

} // namespace

TEST_F(OpenCL, AgreesWithTheCpuAndBatchingChangesNoBit) {
    for (const Model &model : {mixtures(false), mixtures(true), every_layer()}) {
        Clips clips(model, 301);
        const Transcript stepped = clips.in_chunks(open(model, clips.config), 130);
        expect_alike(stepped, clips.unsplit(model));
        for (const size_t step_rows : {50, 1000}) {
            clips.config.step_rows = step_rows;
            clips.config.step_clips = 3;
            EXPECT_TRUE(clips.at_once(open(model, clips.config)) == stepped);
        }
    }
}

TEST_F(OpenCL, NamesWhatItCannotDo) {
    const Model model = build(1, 8000, add_plp);
    const msense_stream_config config = msense_stream_defaults(8000);
    msense_runner *runner = nullptr;
    EXPECT_FAILS(
        msense_opencl_runner(device.get(), model.get(), &config, msense_heap(), &runner, &error),
        MSENSE_UNSUPPORTED, "stage 0 (frames) cannot run on OpenCL");
    msense_opencl *other = nullptr;
    EXPECT_FAILS(msense_opencl_open("no such chip", msense_heap(), &other, &error),
                 MSENSE_UNSUPPORTED, "no OpenCL device named no such chip");

    const Model bank = mixtures(true);
    const Runner overflowing = open(bank, msense_stream_defaults(100));
    Transcript heard;
    const Floats huge(7, 1e30F);
    const msense_matrix clip = matrix(huge, 7);
    EXPECT_FAILS(msense_runner_push_clips(overflowing.get(), &clip, 1, heard.sink(), &error),
                 MSENSE_BAD_INPUT, "overflowed");
}
