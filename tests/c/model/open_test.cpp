#include "models.hpp"

extern "C" {
#include "model/format.h"
}

using Bytes = std::vector<uint8_t>;

static Bytes bytes_of(const Model &model) {
    const msense_model_info info = msense_model_describe(model.get());
    const auto *start = static_cast<const uint8_t *>(info.bytes);
    return {start, start + info.size};
}

static msense_status load(const Bytes &bytes, Model *model = nullptr) {
    msense_model *loaded = nullptr;
    const msense_status status =
        msense_model_load(bytes.data(), bytes.size(), msense_heap(), &loaded, &error);
    const Model owner(loaded, release);
    if (model != nullptr)
        *model = owner;
    return status;
}

static void set_word(Bytes &bytes, size_t index, uint32_t word) {
    std::memcpy(&bytes[4 * index], &word, 4);
}

TEST(Open, NoticesEveryTruncationAndEveryChangedByte) {
    const Bytes bytes = bytes_of(build(1, 8000, add_plp));
    for (size_t i = 0; i < bytes.size(); i++) {
        Bytes changed = bytes;
        changed[i] ^= 1U << i % 8;
        EXPECT_NE(load(changed), MSENSE_OK) << i;
        changed.resize(i);
        EXPECT_NE(load(changed), MSENSE_OK) << i;
    }
}

TEST(Open, NamesWhatItCannotRead) {
    const Model model = build(1, 8000, add_plp);
    Bytes bytes = bytes_of(model);
    const msense_stage_kind *const kinds[] = {&msense_frames_stage, nullptr};
    Bytes memory(4096);
    const msense_model *opened = nullptr;
    EXPECT_FAILS(
        msense_model_open(bytes.data(), bytes.size(), kinds, memory.data(), 4096, &opened, &error),
        MSENSE_UNSUPPORTED, "stage 1");
    EXPECT_FAILS(msense_model_open(bytes.data(), bytes.size(), msense_all_stages, memory.data(), 9,
                                   &opened, &error),
                 MSENSE_NO_MEMORY, "memory has 9");
    set_word(bytes, MSENSE_VERSION_WORD, 99);
    EXPECT_FAILS(load(bytes), MSENSE_UNSUPPORTED, "version 99");
}

TEST(Open, AtAnyOffsetGivesTheRightResultOrAnAlignmentError) {
    const Model model = build(1, 8000, add_plp);
    const Bytes bytes = bytes_of(model);
    const Floats input = noise(500, 0.1F);
    for (size_t offset = 0; offset < 128; offset++) {
        Bytes moved(offset + bytes.size());
        std::memcpy(&moved[offset], bytes.data(), bytes.size());
        Bytes memory(offset + msense_model_describe(model.get()).memory);
        const msense_model *opened = nullptr;
        const msense_status status =
            msense_model_open(&moved[offset], bytes.size(), msense_all_stages, &memory[offset],
                              memory.size() - offset, &opened, &error);
        if (offset % 4 != 0)
            EXPECT_FAILS(status, MSENSE_BAD_ARGUMENT, "aligned");
        else
            EXPECT_EQ(run(Model(Model(), const_cast<msense_model *>(opened)), input),
                      run(model, input));
    }
}

// The checksum is mended after each change, so the checks behind it are what is tested.
TEST(Open, WhateverOpensIsSafeToRun) {
    std::mt19937 random(3);
    const uint32_t words[] = {0, 1, 2, 3, 5, 16, 33, 255, 65536, 0x1000000, 0x7fc00000, 0xffffffff};
    size_t ran = 0;
    for (const Specimen &specimen : specimens()) {
        const Bytes bytes = bytes_of(specimen.model);
        for (int round = 0; round < 1500; round++) {
            Bytes changed = bytes;
            const size_t reach = std::min<size_t>(
                bytes.size() / 4,
                round % 4 == 0 ? SIZE_MAX
                               : 14 * msense_model_describe(specimen.model.get()).stages + 20);
            for (int change = 0; change <= round % 2; change++)
                set_word(changed, random() % reach, words[random() % std::size(words)]);
            set_word(changed, MSENSE_CHECKSUM_WORD,
                     msense_checksum(changed.data(), changed.size()));
            Model model;
            if (load(changed, &model) != MSENSE_OK)
                continue;
            const msense_model_info info = msense_model_describe(model.get());
            const msense_stream_config config = {info.rate, 600, 100, 1, MSENSE_SIMD_BEST, nullptr};
            size_t size = 0;
            if (msense_stream_size(model.get(), &config, &size, &error) != MSENSE_OK ||
                size > 5000000)
                continue;
            const Floats input = input_for(model, 600);
            const msense_matrix clip = matrix(input, info.width);
            msense_decision decision = {};
            ran += msense_push_clips(Stream(model, config), &clip, 1,
                                     msense_decision_sink(&decision), &error) == MSENSE_OK
                       ? 1
                       : 0;
        }
    }
    EXPECT_GT(ran, 500U);
}

TEST(Builder, AppendsAModelUnchanged) {
    for (const auto &[name, model, exact] : specimens()) {
        const msense_model_info info = msense_model_describe(model.get());
        const msense_model *source = model.get();
        const Model copy = build(info.width, info.rate, [&](auto *builder) {
            EXPECT_OK(msense_add_model(builder, source, true, &error));
        });
        EXPECT_EQ(bytes_of(copy), bytes_of(model)) << name;
    }
}

TEST(Builder, NamesWhatIsWrong) {
    build(2, 100, [](auto *builder) {
        const char *const labels[] = {"only"};
        EXPECT_FAILS(msense_add_dense(builder, matrix({1, 2, 3}), matrix({0}), MSENSE_RELU, &error),
                     MSENSE_BAD_ARGUMENT, "weights must be 2 x 1");
        EXPECT_FAILS(msense_add_scale(builder, matrix({0, NAN}, 2), matrix({1, 1}, 2), &error),
                     MSENSE_BAD_ARGUMENT, "offsets has a NaN");
        EXPECT_FAILS(msense_add_output(builder, "a", labels, 1, MSENSE_LABEL_TEXT, &error),
                     MSENSE_BAD_ARGUMENT, "labels");
        EXPECT_OK(msense_add_frames(builder, 4, 2, &error));
        EXPECT_FAILS(msense_add_join(builder, 0, &error), MSENSE_BAD_ARGUMENT,
                     "do not come together");
        add_output(builder, "a");
        EXPECT_FAILS(msense_add_output(builder, "a", nullptr, 0, MSENSE_LABEL_TEXT, &error),
                     MSENSE_BAD_ARGUMENT, "already");
    });
}
