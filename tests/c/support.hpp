// What the tests share: random data, owners for the library's objects, and running on each ISA.
#pragma once

#include <gtest/gtest.h>
#include <msense.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <memory>
#include <random>
#include <vector>

extern "C" {
#include "kernels/kernels.h"
}

using Bytes = std::vector<uint8_t>;
using Floats = std::vector<float>;
using Doubles = std::vector<double>;

inline msense_error error;

#define EXPECT_OK(call) EXPECT_EQ(call, MSENSE_OK) << error.message
#define ASSERT_OK(call) ASSERT_EQ(call, MSENSE_OK) << error.message
#define EXPECT_FAILS(call, status, text)                                                           \
    do {                                                                                           \
        EXPECT_EQ(call, status);                                                                   \
        EXPECT_NE(std::strstr(error.message, text), nullptr) << error.message;                     \
    } while (false)

inline Floats noise(size_t count, float deviation = 1) {
    static std::mt19937 engine(1);
    std::normal_distribution<float> normal(0, deviation);
    Floats values(count);
    for (float &value : values)
        value = normal(engine);
    return values;
}

inline msense_matrix matrix(const Floats &values, size_t width = 1) {
    return {values.data(), values.size() / width, width};
}

inline bool same_bits(const Floats &a, const Floats &b) {
    return a.size() == b.size() &&
           (a.empty() || std::memcmp(a.data(), b.data(), 4 * a.size()) == 0);
}

inline void expect_close(const Floats &actual, const Doubles &expected, double tolerance) {
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t i = 0; i < actual.size(); i++)
        ASSERT_NEAR(actual[i], expected[i], tolerance)
            << "element " << i << " of " << actual.size();
}

inline void release(void *block) {
    msense_heap().release(nullptr, block);
}

struct Rationed {
    int left;
    int live = 0;

    msense_allocator allocator() {
        return {[](void *user, size_t size) -> void * {
                    auto *self = static_cast<Rationed *>(user);
                    if (self->left-- == 0)
                        return nullptr;
                    self->live++;
                    return msense_heap().allocate(nullptr, size);
                },
                [](void *user, void *block) {
                    static_cast<Rationed *>(user)->live--;
                    release(block);
                },
                this};
    }
};

// Makes the call with its first allocation failing, then its second, and so on until none does.
inline void fail_each_allocation(const std::function<msense_status(const msense_context *)> &call) {
    for (int allowed = 0;; allowed++) {
        Rationed ration{allowed};
        msense_context context = msense_context_defaults();
        context.allocator = ration.allocator();
        const msense_status status = call(&context);
        ASSERT_EQ(ration.live, 0) << allowed;
        ASSERT_EQ(status, ration.left < 0 ? MSENSE_NO_MEMORY : MSENSE_OK)
            << allowed << ": " << error.message;
        if (status == MSENSE_OK) {
            EXPECT_GT(allowed, 0) << "it allocates nothing";
            return;
        }
    }
}

using Model = std::shared_ptr<msense_model>;
using Steps = std::function<void(msense_builder *)>;

inline Model build(size_t width, float rate, const Steps &steps) {
    msense_builder *builder = nullptr;
    msense_model *model = nullptr;
    EXPECT_OK(msense_builder_new(msense_heap(), width, rate, &builder, &error));
    steps(builder);
    EXPECT_OK(msense_builder_finish(builder, &model, &error));
    msense_builder_release(builder);
    return {model, release};
}

inline Bytes bytes_of(const Model &model) {
    const msense_model_info info = msense_model_describe(model.get());
    const auto *start = static_cast<const uint8_t *>(info.bytes);
    return {start, start + info.size};
}

inline Bytes container_of(const Model &model) {
    Bytes bytes(msense_container_size(model.get()));
    EXPECT_FAILS(msense_container_write(model.get(), bytes.data(), bytes.size() - 1, &error),
                 MSENSE_NO_MEMORY, "are needed");
    EXPECT_OK(msense_container_write(model.get(), bytes.data(), bytes.size(), &error));
    return bytes;
}

// Collects one output.
struct Rows {
    msense_rows rows;

    explicit Rows(size_t output = 0) : rows(msense_rows_new(msense_heap(), output)) {}
    Rows(const Rows &) = delete;
    ~Rows() {
        msense_rows_release(&rows);
    }
    msense_sink sink() {
        return msense_rows_sink(&rows);
    }
    Floats values() const {
        return {rows.data, rows.data + rows.count * rows.width};
    }
    std::vector<size_t> ends() const {
        return {rows.ends, rows.ends + rows.windows};
    }
};

inline Floats run(const Model &model, const Floats &input, msense_simd simd = MSENSE_SIMD_BEST,
                  size_t output = 0) {
    const msense_matrix clip = matrix(input, msense_model_describe(model.get()).width);
    msense_context context = msense_context_defaults();
    context.simd = simd;
    Rows rows(output);
    EXPECT_OK(msense_run(model.get(), &clip, 1, &context, &rows.rows, &error));
    return rows.values();
}

// A stream in exactly the memory that it asked for, so that the sanitizer sees any overrun.
struct Stream {
    std::vector<uint8_t> workspace;
    msense_stream *stream = nullptr;

    Stream(const Model &model, const msense_stream_config &config) {
        size_t size = 0;
        EXPECT_OK(msense_stream_size(model.get(), &config, &size, &error));
        workspace.assign(size, 0xff);
        EXPECT_OK(
            msense_stream_open(model.get(), &config, workspace.data(), size, &stream, &error));
    }
    operator msense_stream *() const {
        return stream;
    }
};

inline std::vector<msense_simd> available_simd() {
    std::vector<msense_simd> levels;
    for (int level = MSENSE_SIMD_SCALAR; level < MSENSE_SIMD_COUNT; level++)
        if (msense_simd_available(static_cast<msense_simd>(level)))
            levels.push_back(static_cast<msense_simd>(level));
    return levels;
}

class EachSimd : public testing::TestWithParam<msense_simd> {
  protected:
    const msense_kernels *kernels = nullptr;

    void SetUp() override {
        ASSERT_OK(msense_find_kernels(GetParam(), &kernels, &error));
    }
    std::shared_ptr<void> scratch(uint64_t vectors) const {
        return {msense_heap().allocate(nullptr, vectors * kernels->lanes * sizeof(float)), release};
    }
};

#define ON_EACH_SIMD(Suite)                                                                        \
    using Suite = EachSimd;                                                                        \
    INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(available_simd()),                         \
                             [](const auto &level) { return msense_simd_name(level.param); })
