// Small models that between them hold every kind of stage.
#pragma once

#include "open_world/learners.hpp"
#include "support.hpp"

extern "C" {
#include "signal/receive.h"
}

inline void add_plp(msense_builder *builder) {
    const msense_plp_config config = msense_plp_defaults(MSENSE_PLP_KALDI);
    EXPECT_OK(msense_add_plp(builder, &config, &error));
}

inline void add_output(msense_builder *builder, const char *name) {
    EXPECT_OK(msense_add_output(builder, name, nullptr, 0, MSENSE_LABEL_TEXT, &error));
}

// Three classes that overlap a little.
struct Blobs {
    size_t width;
    Floats rows;
    std::vector<int32_t> labels;

    explicit Blobs(size_t row_width, size_t count = 60)
        : width(row_width), rows(noise(count * row_width)) {
        for (size_t i = 0; i < count; i++) {
            labels.push_back(static_cast<int32_t>(i % 3));
            rows[i * width + i % 3] += 5;
        }
    }
    msense_examples examples() const {
        return {matrix(rows, width), labels.data(), labels.size(), 3, nullptr, nullptr, {}};
    }
};

using Trainer =
    std::function<msense_status(msense_builder *, const msense_examples *, const msense_context *)>;

inline std::vector<Trainer> trainers() {
    const auto svm = [](msense_svm_kernel kernel, bool probability) -> Trainer {
        return [=](auto *builder, auto *examples, auto *context) {
            msense_svm_config config = msense_svm_defaults();
            config.similarity.kernel = kernel;
            config.probability = probability;
            return msense_train_svm(builder, examples, &config, context, &error);
        };
    };
    return {[](auto *builder, auto *examples, auto *context) {
                const int32_t hidden[] = {9, 18};
                msense_dnn_config config = msense_dnn_defaults();
                config.hidden = hidden;
                config.depth = 2;
                config.fit.learning_rate = 0.03F;
                config.fit.epochs = 40;
                config.fit.validation = 0.2F;
                return msense_train_dnn(builder, examples, &config, context, nullptr, &error);
            },
            [](auto *builder, auto *examples, auto *context) {
                msense_gmm_config config = msense_gmm_defaults();
                config.components = 5;
                return msense_train_gmm(builder, examples, &config, context, &error);
            },
            svm(MSENSE_SVM_RBF, false), svm(MSENSE_SVM_LINEAR, true),
            [](auto *builder, auto *examples, auto *context) {
                msense_forest_config config = msense_forest_defaults();
                config.trees = 11;
                config.max_depth = 3;
                return msense_train_forest(builder, examples, &config, context, &error);
            }};
}

// The summaries of several front ends, side by side.
inline void add_audio_features(msense_builder *builder) {
    msense_plp_config plp = msense_plp_defaults(MSENSE_PLP_BARK);
    plp.rasta = true;
    const msense_mel_config mel = msense_mel_defaults();
    const msense_pitch_config pitch = msense_pitch_defaults();
    const msense_spectrum_config spectrum = {77, 0, 0, MSENSE_HANN, false};
    const std::function<msense_status()> front_ends[] = {
        [&] { return msense_add_plp(builder, &plp, &error); },
        [&] { return msense_add_mfcc(builder, &mel, &error); },
        [&] { return msense_add_pitch(builder, &pitch, &error); },
        [&] { return msense_add_zero_crossings(builder, 20, 20, &error); },
        [&] { return msense_add_spectral_shape(builder, &spectrum, &error); }};
    size_t features = 0;
    for (const auto &add : front_ends) {
        EXPECT_OK(msense_builder_select(builder, 0, &error));
        EXPECT_OK(add());
        EXPECT_OK(msense_add_loudest(builder, 0, 5, &error));
        EXPECT_OK(msense_add_summary(builder, &error));
        EXPECT_OK(features > 0 ? msense_add_join(builder, features, &error) : MSENSE_OK);
        features = msense_builder_value(builder);
    }
}

inline void add_eeg_features(msense_builder *builder) {
    const msense_band band = {4, 40, false};
    const int32_t columns[] = {4, 0, 1};
    const msense_spectrum_config spectrum = {20, 0, 32, MSENSE_HAMMING, true};
    EXPECT_OK(msense_add_reference(builder, columns, 2, &error));
    EXPECT_OK(msense_add_butterworth(builder, &band, 7, MSENSE_STEADY, &error));
    EXPECT_OK(msense_add_fir(builder, &band, 21, MSENSE_HAMMING, MSENSE_ZERO_PHASE, &error));
    EXPECT_OK(msense_add_normalize(builder, 100, true, &error));
    EXPECT_OK(msense_add_select(builder, columns, 3, &error));
    EXPECT_OK(msense_add_stft(builder, &spectrum, false, &error));
    EXPECT_OK(msense_add_context(builder, 2, 1, &error));
}

// Layers with random weights, over 6 x 5 x 4 values.
namespace layers {

inline const msense_geometry image = {{6, 3, 1, 1, 1, 1}, {5, 2, 1, 2, 0, 2}, 4};

inline void conv(msense_builder *builder, size_t groups, msense_activation activation) {
    EXPECT_OK(msense_add_conv(builder, &image, groups, matrix(noise(96 / groups, 0.3F), 4),
                              matrix(noise(4, 0.3F), 4), activation, &error));
}

inline void dense(msense_builder *builder, size_t units, msense_activation activation) {
    const Floats weights = noise(msense_builder_width(builder) * units, 0.2F);
    EXPECT_OK(msense_add_dense(builder, matrix(weights, units), matrix(noise(units), units),
                               activation, &error));
}

inline void recurrent(msense_builder *builder, const msense_recurrence &recurrence, size_t units) {
    const size_t gates = (recurrence.cell == MSENSE_LSTM ? 4 : 3) * units;
    const size_t inputs = msense_builder_width(builder) / std::max<size_t>(recurrence.steps, 1);
    EXPECT_OK(msense_add_recurrent(builder, &recurrence, matrix(noise(inputs * gates, 0.3F), gates),
                                   matrix(noise(units * gates, 0.3F), gates),
                                   matrix(noise(2 * gates, 0.3F), gates), &error));
}

inline void convolutional(msense_builder *builder, msense_pooling pooling) {
    conv(builder, 1, MSENSE_TANH);
    const size_t skipped = msense_builder_value(builder);
    conv(builder, 2, MSENSE_IDENTITY);
    EXPECT_OK(msense_add_batch_norm(builder, 4, MSENSE_ELU, &error));
    EXPECT_OK(msense_add_combine(builder, skipped, MSENSE_ADD, MSENSE_TANH, &error));
    conv(builder, 4, MSENSE_SIGMOID);
    EXPECT_OK(msense_add_combine(builder, skipped, MSENSE_MULTIPLY, MSENSE_IDENTITY, &error));
    EXPECT_OK(msense_add_join(builder, skipped, &error));
    const msense_geometry halves = {{12, 3, 2, 1, 1, 1}, {5, 2, 2, 1, 0, 1}, 4};
    EXPECT_OK(msense_add_pool(builder, &halves, pooling, &error));
    EXPECT_OK(msense_add_transpose(builder, 18, &error));
    EXPECT_OK(msense_add_affine(builder, matrix(noise(6), 3), MSENSE_IDENTITY, &error));
    EXPECT_OK(msense_add_activation(builder, MSENSE_TANH, &error));
}

inline void sequential(msense_builder *builder, size_t steps) {
    recurrent(builder, {MSENSE_LSTM, steps, true, false}, 5);
    recurrent(builder, {MSENSE_GRU, steps, true, steps > 0}, 17);
    recurrent(builder, {MSENSE_LSTM, steps, steps == 0, steps > 0}, 3);
}

inline void int8(msense_builder *builder) {
    const msense_quantization scale = {0.004F, -3};
    EXPECT_OK(msense_add_quantize(builder, &scale, &error));
    const size_t quantized = msense_builder_value(builder);
    for (const size_t groups : {1, 4, 2})
        EXPECT_OK(msense_add_conv_int8(builder, &image, groups, matrix(noise(96 / groups, 0.3F), 4),
                                       {}, matrix(noise(4, 0.1F), 4),
                                       groups == 4 ? MSENSE_RELU : MSENSE_IDENTITY, &scale,
                                       &error));
    EXPECT_OK(msense_add_sum_int8(builder, quantized, MSENSE_RELU6, &scale, &error));
    EXPECT_OK(msense_add_dequantize(builder, &error));
}

} // namespace layers

// Ways to prune and code weights, which between them use every kernel.
inline std::vector<msense_weights_config> weight_forms() {
    const std::pair<msense_coding, size_t> codings[] = {
        {MSENSE_FLOAT32, 0}, {MSENSE_FLOAT16, 0}, {MSENSE_UNIFORM, 255},
        {MSENSE_UNIFORM, 2}, {MSENSE_SHARED, 4},  {MSENSE_SHARED, 13},
        {MSENSE_SHARED, 40}, {MSENSE_HASHED, 0},  {MSENSE_XNOR, 0}};
    std::vector<msense_weights_config> forms;
    for (const auto &[coding, levels] : codings)
        for (const msense_structure structure : {MSENSE_FULL, MSENSE_BLOCKS, MSENSE_SCATTERED}) {
            msense_weights_config config = msense_weights_defaults();
            config.structure = structure;
            config.sparsity = 0.85F;
            config.coding = coding;
            config.levels = levels;
            if (structure == MSENSE_FULL ? coding != MSENSE_FLOAT32 : coding < MSENSE_HASHED)
                forms.push_back(config);
        }
    return forms;
}

// Those that must be retrained get one tiny step.
inline Model compressed(const Model &model, const msense_weights_config &config,
                        const std::vector<int32_t> &stages) {
    const size_t width = msense_model_describe(model.get()).width;
    const Floats rows = noise(4 * width);
    const msense_examples examples = {matrix(rows, width), nullptr, 0, 0, nullptr, nullptr, {}};
    msense_fit_config fit = msense_retraining_defaults(4);
    fit.epochs = 1;
    fit.learning_rate = 1e-6F;
    const msense_context context = msense_context_defaults();
    msense_model *result = nullptr;
    EXPECT_OK(msense_compress_weights(model.get(), &config, stages.data(), stages.size(),
                                      config.coding >= MSENSE_HASHED ? &examples : nullptr, &fit,
                                      &context, &result, &error));
    return {result, release};
}

// A layer in each form, side by side.
inline void add_compressed_layers(msense_builder *builder) {
    const Model layer = build(70, 0, [](auto *b) { layers::dense(b, 37, MSENSE_IDENTITY); });
    for (const msense_weights_config &config : weight_forms()) {
        const size_t others = msense_builder_value(builder);
        EXPECT_OK(msense_builder_select(builder, 0, &error));
        EXPECT_OK(msense_add_model(builder, compressed(layer, config, {0}).get(), false, &error));
        EXPECT_OK(others > 0 ? msense_add_join(builder, others, &error) : MSENSE_OK);
    }
}

inline Model small_forest() {
    const Blobs blobs(5, 300);
    const msense_examples examples = blobs.examples();
    const msense_context context = msense_context_defaults();
    msense_forest_config config = msense_forest_defaults();
    config.trees = 19;
    const Model forest = build(5, 0, [&](auto *builder) {
        EXPECT_OK(msense_train_forest(builder, &examples, &config, &context, &error));
    });
    msense_model *result = nullptr;
    EXPECT_OK(msense_quantize_forests(forest.get(), &context, &result, &error));
    return {result, release};
}

// Silent windows are gated, and the stages after that remember the windows before.
inline void add_remembering_stages(msense_builder *builder) {
    EXPECT_OK(msense_add_windows(builder, 9, 7, &error));
    const size_t rows = msense_builder_value(builder);
    EXPECT_OK(msense_add_statistics(builder, MSENSE_RMS, nullptr, 0, &error));
    const size_t level = msense_builder_value(builder);
    EXPECT_OK(msense_builder_select(builder, rows, &error));
    EXPECT_OK(msense_add_gate(builder, level, 1, 0.07F, &error));
    EXPECT_OK(msense_add_statistics(builder, MSENSE_MAX, nullptr, 0, &error));
    const size_t peaks = msense_builder_value(builder);
    const msense_count_config config = {0.0005F, 2, 5};
    EXPECT_OK(msense_add_count(builder, &config, &error));
    add_output(builder, "count");
    EXPECT_OK(msense_builder_select(builder, peaks, &error));
    EXPECT_OK(msense_add_confidence(builder, matrix({1, 0, 0, 0, 0.5F, 0.5F}, 3), 2, 3, &error));
    add_output(builder, "confidence");
    EXPECT_OK(msense_add_trigger(builder, 0.17F, &error));
    add_output(builder, "events");
}

// Each row, or each window of EEG, goes to one of three branches.
inline void add_routed(msense_builder *builder) {
    EXPECT_OK(msense_add_apart(builder, &error));
    const size_t input = msense_builder_value(builder);
    const int32_t choices[] = {0, 1, 2};
    EXPECT_OK(msense_add_select(builder, choices, 3, &error));
    const size_t scores = msense_builder_value(builder);
    const int32_t columns[] = {2, -1, 1, 0, -1, 2};
    for (size_t branch = 0, merged = 0; branch < 3; branch++) {
        EXPECT_OK(msense_builder_select(builder, input, &error));
        EXPECT_OK(msense_add_route(builder, scores, branch, &error));
        EXPECT_OK(merged > 0 ? msense_add_merge(builder, merged, columns, 6, &error) : MSENSE_OK);
        merged = msense_builder_value(builder);
    }
}

struct Specimen {
    const char *name;
    Model model;
    bool exact; // the same bits on every instruction set
};

inline std::vector<Specimen> specimens() {
    std::vector<Specimen> all;
    all.push_back({"plp", build(1, 8000, add_plp), true});
    all.push_back({"speech",
                   build(1, 11025,
                         [](auto *builder) {
                             const msense_silence_config silence = msense_silence_defaults();
                             EXPECT_OK(msense_add_silence_gate(builder, &silence, &error));
                             EXPECT_OK(msense_add_resample(builder, 8000, &error));
                             add_plp(builder);
                             const size_t frames = msense_builder_value(builder);
                             EXPECT_OK(msense_add_total(builder, &error));
                             const size_t total = msense_builder_value(builder);
                             EXPECT_OK(msense_builder_select(builder, frames, &error));
                             EXPECT_OK(msense_add_gate(builder, frames, 1, -30, &error));
                             EXPECT_OK(msense_add_summary(builder, &error));
                             EXPECT_OK(msense_add_join(builder, total, &error));
                         }),
                   true});
    all.push_back({"motion",
                   build(3, 50,
                         [](auto *builder) {
                             EXPECT_OK(msense_add_resample(builder, 125, &error));
                             EXPECT_OK(msense_add_deltas(builder, 2, 3, &error));
                             EXPECT_OK(msense_add_frames(builder, 5, 13, &error));
                         }),
                   true});
    all.push_back({"audio", build(1, 8000, add_audio_features), true});
    all.push_back({"eeg", build(5, 128, add_eeg_features), true});
    all.push_back(
        {"windows",
         build(6, 50,
               [](auto *builder) {
                   const msense_band band = {0, 10, false};
                   EXPECT_OK(msense_add_windows(builder, 70, 31, &error));
                   EXPECT_OK(msense_add_butterworth(builder, &band, 3, MSENSE_ZERO_PHASE, &error));
                   EXPECT_OK(msense_add_motion(builder, MSENSE_MOTION_RICH, &error));
               }),
         true});
    all.push_back({"routed", build(4, 0, add_routed), true});
    all.push_back({"artefacts",
                   build(3, 100,
                         [](auto *builder) {
                             EXPECT_OK(msense_add_windows(builder, 210, 250, &error));
                             EXPECT_OK(msense_add_hum_notch(builder, 16.7F, &error));
                             EXPECT_OK(msense_add_artefact_features(builder, &error));
                             add_routed(builder);
                         }),
                   true});
    const auto stacked = [](const Steps &network) {
        return build(4, 50, [&](auto *builder) {
            EXPECT_OK(msense_add_windows(builder, 33, 20, &error));
            EXPECT_OK(msense_add_stack(builder, 30, &error));
            network(builder);
        });
    };
    all.push_back(
        {"cnn", stacked([](auto *builder) {
             const msense_geometry by_winograd = {{1, 1, 1, 1, 0, 0}, {15, 3, 1, 1, 4, 3}, 8};
             EXPECT_OK(msense_add_conv(builder, &by_winograd, 1, matrix(noise(144, 0.3F), 6),
                                       matrix(noise(6), 6), MSENSE_RELU, &error));
             layers::convolutional(builder, MSENSE_MAX_POOL);
         }),
         false});
    all.push_back({"rnn", stacked([](auto *b) { layers::sequential(b, 30); }), false});
    all.push_back({"int8", stacked(layers::int8), true});
    all.push_back({"stepping", build(4, 50, [](auto *b) { layers::sequential(b, 0); }), false});
    all.push_back({"compressed", build(70, 0, add_compressed_layers), false});
    all.push_back({"small-forest", small_forest(), true});
    all.push_back({"remembering", build(3, 50, add_remembering_stages), false});
    all.push_back({"records",
                   build(1, 50,
                         [](auto *builder) { // noise that reads as short records of channel 0
                             EXPECT_OK(
                                 msense_add_scale(builder, matrix({-0.5F}), matrix({40}), &error));
                             msense_shape rows = {};
                             rows.width = 3;
                             EXPECT_OK(msense_add_receive(builder, 0, rows, &error));
                         }),
                   true});
    const Blobs blobs(5);
    const msense_examples examples = blobs.examples();
    const msense_context context = msense_context_defaults();
    for (const Trainer &train : trainers())
        all.push_back(
            {"classifier",
             build(5, 0, [&](auto *builder) { EXPECT_OK(train(builder, &examples, &context)); }),
             false});
    for (const Model &model : open_set_models(examples))
        all.push_back({"open set", model, false});
    return all;
}

// Noise with a gap of silence in it.
inline Floats input_for(const Model &model, size_t rows) {
    const size_t width = msense_model_describe(model.get()).width;
    Floats input = noise(rows * width, 0.1F);
    std::fill_n(input.data() + rows / 3 * width, rows / 4 * width, 0.F);
    return input;
}
