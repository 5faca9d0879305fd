#include "models.hpp"

extern "C" {
#include "train/network.h"
}

ON_EACH_SIMD(Network);

TEST_P(Network, GradientsMatchFiniteDifferences) {
    const Blobs blobs(4, 9);
    const float class_weights[] = {1, 3, 0.5F};
    const uint32_t rows[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    const int32_t hidden[] = {19, 5};
    msense_examples examples = blobs.examples();
    examples.class_weights = class_weights;
    msense_context context = msense_context_defaults();
    context.simd = GetParam();

    for (const msense_activation activation : {MSENSE_RELU, MSENSE_SIGMOID, MSENSE_TANH})
        build(4, 0, [&](auto *builder) {
            msense_dnn_config config = msense_dnn_defaults();
            config.hidden = hidden;
            config.depth = 2;
            config.activation = activation;
            msense_training training;
            msense_network network;
            msense_random random = {1};
            ASSERT_OK(msense_begin_training(builder, &examples, false, MSENSE_STANDARDIZED,
                                            &context, &training, &error));
            ASSERT_OK(msense_network_new(&training, &config, &random, &network, &error));
            const auto mean_loss = [&] {
                msense_random dropout = {2};
                return msense_network_loss(&network, rows, 9, &dropout) / 9;
            };
            size_t checked = 0;
            size_t wrong = 0;
            for (size_t layer = 0; layer < network.layer_count; layer++)
                for (const msense_parameters &part :
                     {network.layers[layer].weights, network.layers[layer].bias})
                    for (size_t i = 0; i < part.count; i++, checked++) {
                        const float value = part.values[i];
                        part.values[i] = value + 1e-3F;
                        const double above = mean_loss();
                        part.values[i] = value - 1e-3F;
                        const double below = mean_loss();
                        part.values[i] = value;
                        mean_loss();
                        wrong +=
                            std::abs((above - below) / 2e-3 - part.gradients[i]) > 5e-4 ? 1 : 0;
                    }
            // A difference that straddles ReLU's corner is not the slope on either side.
            EXPECT_LE(wrong, activation == MSENSE_RELU ? checked / 20 : 0) << activation;
            msense_pool_release(&training.pool);
        });
}
