#include "models.hpp"

extern "C" {
#include "model/model.h"
#include "train/network/network.h"
}

namespace {

// The share of parameters whose gradient is not what a finite difference gives.
double share_wrong(msense_network &network) {
    const uint32_t rows[] = {0, 1, 2, 3, 4, 5};
    const auto mean_loss = [&] {
        msense_random dropout = {2};
        double loss = 0;
        EXPECT_OK(msense_network_loss(&network, rows, 6, &dropout, &loss, &error));
        return loss / 6;
    };
    double checked = 0;
    double wrong = 0;
    for (size_t layer = 0; layer < network.layer_count; layer++)
        for (const int kind : {MSENSE_WEIGHT_PART, MSENSE_STATE_PART, MSENSE_BIAS_PART}) {
            const msense_parameters &part = network.layers[layer].parts[kind];
            for (size_t i = 0; i < part.count; i += 1 + part.count / 40, checked++) {
                const float value = part.values[i];
                part.values[i] = value + 2e-3F;
                const double above = mean_loss();
                part.values[i] = value - 2e-3F;
                const double below = mean_loss();
                part.values[i] = value;
                mean_loss();
                const double slope = (above - below) / 4e-3;
                wrong +=
                    std::abs(slope - part.gradients[i]) > 3e-4 + 0.01 * std::abs(slope) ? 1 : 0;
            }
        }
    return wrong / checked;
}

// A difference that straddles a corner is not the slope on either side, so `allowed` may be wrong.
void check_gradients(msense_simd simd, const Steps &steps, double allowed = 0) {
    const Model model = build(120, 0, [&](auto *builder) {
        steps(builder);
        layers::dense(builder, 3, MSENSE_IDENTITY);
    });
    const msense_draft draft = {model->stages, model->stage_count, nullptr, 0, nullptr};
    msense_fit_config config = msense_fit_defaults();
    config.mixup = 0.3F;
    msense_context context = msense_context_defaults();
    context.simd = simd;
    const Blobs blobs(120, 6);
    const float class_weights[] = {1, 3, 0.5F};
    const Floats targets = noise(18);
    for (const bool regress : {false, true})
        build(120, 0, [&](auto *builder) {
            msense_examples examples = blobs.examples();
            examples.class_weights = class_weights;
            examples.targets = regress ? matrix(targets, 3) : msense_matrix{};
            msense_training training;
            msense_network network;
            msense_random random = {1};
            ASSERT_OK(msense_begin_training(builder, &examples, MSENSE_ROWS_OR_TARGETS,
                                            MSENSE_STANDARDIZED, &context, &training, &error));
            ASSERT_OK(msense_network_new(&training, &draft, &config, &random, &network, &error));
            EXPECT_LE(share_wrong(network), allowed) << (regress ? "regression" : "classes");
            msense_pool_release(&training.pool);
        });
}

} // namespace

ON_EACH_SIMD(Gradients);

TEST_P(Gradients, OfDenseLayersWithDropout) {
    for (const msense_activation activation :
         {MSENSE_RELU, MSENSE_RELU6, MSENSE_SIGMOID, MSENSE_TANH, MSENSE_ELU})
        check_gradients(
            GetParam(),
            [&](auto *builder) {
                layers::dense(builder, 19, activation);
                EXPECT_OK(msense_add_dropout(builder, 0.3F, &error));
                layers::dense(builder, 5, activation);
            },
            activation == MSENSE_RELU || activation == MSENSE_RELU6 ? 0.05 : 0);
}

TEST_P(Gradients, OfConvolutionsAndWhatGoesWithThem) {
    for (const msense_pooling pooling :
         {MSENSE_MAX_POOL, MSENSE_MEAN_POOL, MSENSE_PADDED_MEAN_POOL})
        check_gradients(
            GetParam(), [&](auto *builder) { layers::convolutional(builder, pooling); },
            pooling == MSENSE_MAX_POOL ? 0.2 : 0);
}

TEST_P(Gradients, OfRecurrentLayers) {
    check_gradients(GetParam(), [](auto *builder) { layers::sequential(builder, 6); });
}

TEST_P(Gradients, OfColumnsThatAreRepeatedOrLeftOut) {
    check_gradients(GetParam(), [](auto *builder) {
        const int32_t columns[] = {3, -1, 0, 3};
        layers::dense(builder, 5, MSENSE_TANH);
        EXPECT_OK(msense_add_select(builder, columns, 4, &error));
    });
}

TEST(Imitation, SoftensATeacherOnceWithTargetsOrWithout) {
    const Blobs blobs(5);
    const Steps classifier = [](auto *builder) {
        layers::dense(builder, 3, MSENSE_IDENTITY);
        EXPECT_OK(msense_add_softmax(builder, &error));
    };
    const Model teacher = build(5, 0, classifier);
    const Model draft = build(5, 0, classifier);
    const msense_context context = msense_context_defaults();
    msense_fit_config config = msense_fit_defaults();
    config.optimizer = MSENSE_SGD;
    config.learning_rate = 0.03F;
    config.teacher = teacher.get();
    config.temperature = 4;
    const auto learnt = [&](msense_matrix targets) {
        msense_examples examples = {};
        examples.rows = matrix(blobs.rows, 5);
        examples.targets = targets;
        const Model student = build(5, 0, [&](auto *builder) {
            EXPECT_OK(msense_train_network(builder, draft.get(), nullptr, 0, &examples, &config,
                                           &context, nullptr, &error));
        });
        return run(student, blobs.rows);
    };
    const Floats answers = run(teacher, blobs.rows);
    const Floats alone = learnt({});
    config.imitation = 0.5F;
    expect_close(learnt(matrix(answers, 3)), {alone.begin(), alone.end()}, 1e-3);
}
