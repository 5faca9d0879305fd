// A small learner on blobs, in exactly the memory that it asked for.
#pragma once

#include "support.hpp"

struct Learner {
    static constexpr size_t width = 5;
    Bytes memory;
    msense_learner *learner = nullptr;

    static msense_learner_config small() {
        msense_learner_config config = msense_learner_defaults(width);
        config.metric = MSENSE_EUCLIDEAN;
        config.vectors = 20;
        config.queue = 40;
        config.classes = 5;
        config.name_bytes = 16;
        return config;
    }

    // Rows around a point on one axis, for blobs 0 to 4, or on its other side.
    static Floats blob(size_t number, size_t rows) {
        Floats values = noise(rows * width, 0.5F);
        for (size_t row = 0; row < rows; row++) {
            values[row * width + width - 1] /= 20; // which the polar metric does not scale
            values[row * width + number % width] += number < width ? 10 : -10;
        }
        return values;
    }

    // It is taught blobs 0 and 1.
    explicit Learner(const msense_learner_config &config = small()) {
        size_t size = 0;
        EXPECT_OK(msense_learner_size(&config, &size, &error));
        memory.assign(size, 0xff);
        EXPECT_OK(msense_learner_open(&config, "?", memory.data(), size, &learner, &error));
        EXPECT_OK(teach({0, 1}, {"sit", "walk"}));
        EXPECT_OK(msense_learner_set_thresholds(learner, 0.3F, 0.2F, &error));
    }

    // Null if the state is refused.
    explicit Learner(const Bytes &state, msense_simd simd = MSENSE_SIMD_BEST) {
        size_t size = 0;
        if (msense_state_needs(state.data(), state.size(), &size, &error) != MSENSE_OK ||
            size > 1 << 20)
            return;
        memory.assign(size, 0xff);
        msense_learner_load(state.data(), state.size(), simd, memory.data(), size, &learner,
                            &error);
    }

    Learner(const Learner &) = delete;

    operator msense_learner *() const {
        return learner;
    }

    msense_status teach(const std::vector<size_t> &blobs, const std::vector<const char *> &names,
                        const msense_context &context = msense_context_defaults()) const {
        Floats rows;
        std::vector<int32_t> labels;
        for (size_t i = 0; i < blobs.size(); i++) {
            std::ranges::copy(blob(blobs[i], 21), std::back_inserter(rows));
            labels.insert(labels.end(), 21, static_cast<int32_t>(i));
        }
        const msense_examples examples = {
            matrix(rows, width), labels.data(), labels.size(), blobs.size(), nullptr, nullptr, {}};
        return msense_learner_teach(learner, &examples, names.data(), names.size(), &context,
                                    &error);
    }

    std::vector<msense_verdict> observe(const Floats &rows) const {
        std::vector<msense_verdict> verdicts(rows.size() / width);
        EXPECT_OK(msense_learner_observe(learner, matrix(rows, width), verdicts.data(),
                                         verdicts.size(), &error));
        return verdicts;
    }

    // A blob that lies `shift` along the next axis, as one person's way of doing it would.
    void observe_way(size_t number, float shift, uint32_t wearer, size_t count = 10) const {
        Floats rows = blob(number, count);
        for (size_t row = 0; row < count; row++)
            rows[row * width + (number + 1) % width] += shift;
        const std::vector wearers(count, wearer);
        std::vector<msense_verdict> verdicts(count);
        EXPECT_OK(msense_learner_observe_pooled(learner, matrix(rows, width), wearers.data(), count,
                                                verdicts.data(), count, &error));
    }

    // What the centre of a blob is called.
    std::string name_of(size_t number) const {
        Floats centre(width);
        centre[number % width] = number < width ? 10 : -10;
        msense_verdict verdict = {};
        EXPECT_OK(msense_learner_classify(learner, matrix(centre, width), &verdict, 1, &error));
        return msense_learner_name(learner, verdict.label);
    }

    msense_learner_info info() const {
        return msense_learner_describe(learner);
    }

    Bytes state() const {
        Bytes bytes(info().state_size);
        EXPECT_OK(msense_learner_save(learner, bytes.data(), bytes.size(), &error));
        return bytes;
    }

    // Leaves blobs 2 and 3 to be learnt in 26 steps, and three rows of blob 4 waiting.
    void discover_two() const {
        observe(blob(2, 12));
        observe(blob(4, 3));
        observe(blob(3, 12));
        EXPECT_EQ(msense_learner_discover(learner), 2);
    }
};

// Between them, every open-set kind of stage. The examples have the learner's width.
inline std::vector<Model> open_set_models(const msense_examples &examples) {
    const msense_context context = msense_context_defaults();
    const msense_whitening_config whitening = msense_whitening_defaults();
    const Floats activations = noise(examples.count * examples.classes);
    msense_examples activated = examples;
    activated.rows = matrix(activations, examples.classes);
    return {build(Learner::width, 0,
                  [&](auto *builder) {
                      EXPECT_OK(
                          msense_train_whitening(builder, &examples, &whitening, &context, &error));
                      EXPECT_OK(msense_add_learner(builder, Learner(), &error));
                  }),
            build(examples.classes, 0, [&](auto *builder) {
                EXPECT_OK(msense_train_openmax(builder, &activated, 5, 2, &context, &error));
            })};
}
