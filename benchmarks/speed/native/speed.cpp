// Times the C interface: its FFT beside FFTW's, its trainers, and any model files.
//
//     msense-speed [--benchmark_...] [NAME MODEL ROWS CHUNK]...
//
// A model gets a clip of ROWS rows of noise, in pushes of CHUNK rows. Benchmarks are named
// WORK|CONTENDER.
#include <benchmark/benchmark.h>
#include <fftw3.h>
#include <msense.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <functional>
#include <iostream>
#include <iterator>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Job = std::function<void()>;
template <typename T> using Block = std::shared_ptr<T>;

msense_error error;

void check(msense_status status) {
    if (status != MSENSE_OK)
        throw std::runtime_error(error.message);
}

void release(void *block) {
    msense_heap().release(nullptr, block);
}

// Aligned, which FFTW needs to be at its best.
template <typename T> Block<T> allocate(size_t count) {
    return {static_cast<T *>(msense_heap().allocate(nullptr, count * sizeof(T))), release};
}

Block<float> noise(size_t count) {
    std::random_device seed;
    std::mt19937 engine(seed());
    std::normal_distribution<float> normal(0, 0.1F);
    Block<float> values = allocate<float>(count);
    std::generate_n(values.get(), count, [&] { return normal(engine); });
    return values;
}

void add(const std::string &work, const std::string &contender, const Job &job) {
    benchmark::RegisterBenchmark((work + "|" + contender).c_str(), [job](benchmark::State &state) {
        while (state.KeepRunning())
            job();
    });
}

// With the fastest kernels, and with AVX2 where those are wider.
void add_ours(const std::string &work, const std::function<Job(msense_simd)> &prepare) {
    add(work, "msense", prepare(MSENSE_SIMD_BEST));
    if (msense_simd_available(MSENSE_SIMD_AVX512))
        add(work, "msense, AVX2", prepare(MSENSE_SIMD_AVX2));
}

void add_fft(int rows, int length) {
    const int bins = length / 2 + 1;
    const size_t count = static_cast<size_t>(rows) * length;
    const size_t out_count = static_cast<size_t>(rows) * bins * 2;
    const Block<float> in = allocate<float>(count);
    const Block<float> expected = allocate<float>(out_count);
    const Block<fftwf_plan_s> plan(
        fftwf_plan_many_dft_r2c(1, &length, rows, in.get(), nullptr, 1, length,
                                reinterpret_cast<fftwf_complex *>(expected.get()), nullptr, 1, bins,
                                FFTW_PATIENT),
        fftwf_destroy_plan);
    std::copy_n(noise(count).get(), count, in.get()); // planning wrote over it
    fftwf_execute(plan.get());

    const std::string work = "real FFT, " + std::to_string(rows) + " x " + std::to_string(length);
    add(work, "FFTW", [plan, in, expected] { fftwf_execute(plan.get()); });
    add_ours(work, [&](msense_simd simd) {
        size_t size = 0;
        msense_fft *fft = nullptr;
        check(msense_fft_size(length, rows, simd, &size, &error));
        const Block<char> memory = allocate<char>(size);
        const Block<float> out = allocate<float>(out_count);
        check(msense_fft_open(length, rows, simd, memory.get(), size, &fft, &error));
        const msense_matrix signals = {in.get(), static_cast<size_t>(rows), count / rows};
        const Job job = [fft, signals, out, out_count, in, memory] {
            check(msense_rfft(fft, signals, out.get(), out_count, &error));
        };
        job();
        if (!std::equal(out.get(), out.get() + out_count, expected.get(),
                        [](float a, float b) { return std::abs(a - b) < 1e-4F; }))
            throw std::runtime_error(work + ": msense and FFTW disagree");
        return job;
    });
}

Block<msense_model> load(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::runtime_error("cannot open " + path);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    msense_model *model = nullptr;
    check(msense_model_load(bytes.data(), bytes.size(), msense_heap(), &model, &error));
    return {model, release};
}

void add_model(const std::string &work, const Block<msense_model> &model, size_t clip_rows,
               size_t push_rows) {
    const msense_model_info info = msense_model_describe(model.get());
    const Block<float> in = noise(clip_rows * info.width);
    add_ours(work, [&](msense_simd simd) {
        msense_stream_config config = msense_batch_config(model.get(), 1, push_rows, clip_rows);
        config.simd = simd;
        size_t size = 0;
        msense_stream *stream = nullptr;
        check(msense_stream_size(model.get(), &config, &size, &error));
        const Block<char> memory = allocate<char>(size);
        check(msense_stream_open(model.get(), &config, memory.get(), size, &stream, &error));
        return [stream, in, clip_rows, push_rows, info, model, memory] {
            const msense_sink ignore = {[](auto...) { return MSENSE_OK; }, nullptr};
            for (size_t row = 0; row < clip_rows; row += push_rows) {
                const msense_matrix part = {in.get() + row * info.width,
                                            std::min(push_rows, clip_rows - row), info.width};
                check(msense_push(stream, part, ignore, &error));
            }
            if (!info.rowwise)
                check(msense_flush(stream, ignore, &error));
        };
    });
}

// On classes that each lie a little off the others in one feature.
template <typename Train, typename Config>
void add_trainer(const std::string &name, Train train, Config config) {
    constexpr size_t rows = 1000;
    constexpr size_t width = 61;
    constexpr size_t classes = 7;
    const Block<float> values = noise(rows * width);
    const Block<int32_t> labels = allocate<int32_t>(rows);
    for (size_t row = 0; row < rows; row++) {
        labels.get()[row] = static_cast<int32_t>(row % classes);
        values.get()[row * width + row % classes] += 0.3F;
    }
    add_ours("training " + name + ", 1,000 x 61, 7 classes", [&](msense_simd simd) {
        return [=] {
            msense_examples examples = {};
            examples.rows = {values.get(), rows, width};
            examples.labels = labels.get();
            examples.count = rows;
            examples.classes = classes;
            msense_context context = msense_context_defaults();
            context.simd = simd;
            msense_builder *builder = nullptr;
            check(msense_builder_new(context.allocator, width, 0, &builder, &error));
            const Block<msense_builder> owner(builder, msense_builder_release);
            check(train(builder, &examples, &config, &context, &error));
        };
    });
}

} // namespace

int main(int count, char **arguments) try {
    benchmark::Initialize(&count, arguments);
    if (count % 4 != 1)
        throw std::runtime_error("each model takes NAME MODEL ROWS CHUNK");
    fftwf_set_timelimit(2); // seconds for each plan
    for (const auto &[rows, length] : {std::pair{500, 256}, {77, 400}, {64, 1009}, {1, 4096}})
        add_fft(rows, length);
    for (char **given = arguments + 1; given < arguments + count; given += 4)
        add_model(given[0], load(given[1]), std::stoul(given[2]),
                  std::max<size_t>(std::stoul(given[3]), 1));
    add_trainer("an SVM", msense_train_svm, msense_svm_defaults());
    add_trainer("a GMM", msense_train_gmm, msense_gmm_defaults());
    add_trainer("a forest of 100", msense_train_forest, msense_forest_defaults());
    benchmark::RunSpecifiedBenchmarks();
} catch (const std::exception &failure) {
    std::cerr << "msense-speed: " << failure.what() << '\n';
    return 1;
}
