#include "models.hpp"

extern "C" {
#include "model/format.h"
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

TEST(Open, RefusesRatesDimensionsAndLabelsThatMakeNoSense) {
    const Model model = build(6, 100, [](auto *builder) {
        EXPECT_OK(msense_add_resample(builder, 50, &error));
        const std::string longest(MSENSE_MAX_LABEL_BYTES, 'a');
        const char *const labels[] = {longest.c_str(), "b", "", "", "", ""};
        EXPECT_OK(msense_add_output(builder, "", labels, 6, MSENSE_LABEL_TEXT, &error));
    });
    const auto load_changed = [&](const std::function<void(Bytes &)> &change) {
        Bytes bytes = bytes_of(model);
        change(bytes);
        set_word(bytes, MSENSE_CHECKSUM_WORD, msense_checksum(bytes.data(), bytes.size()));
        return load(bytes);
    };
    EXPECT_FAILS(load_changed([](Bytes &b) { set_word(b, MSENSE_HEADER_WORDS + 7, 0x7fc00000); }),
                 MSENSE_BAD_MODEL, "(resample): its rate");
    EXPECT_FAILS(load_changed([](Bytes &b) { set_word(b, MSENSE_DIMENSION_WORDS, 7); }),
                 MSENSE_BAD_MODEL, "dimensions");
    EXPECT_FAILS(load_changed([](Bytes &b) { std::swap(b.end()[-7], b.end()[-6]); }),
                 MSENSE_BAD_MODEL, "labels");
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
