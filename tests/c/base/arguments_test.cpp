// A wrong argument is named by the call that is given it, and does not fail some later one.
#include "models.hpp"

TEST(Arguments, OfStagesAndTrainers) {
    const Floats rows = {0, 1};
    const int32_t labels[] = {0, 1};
    const msense_examples examples = {matrix(rows), labels, 2, 2, nullptr, nullptr, {}};
    const msense_context context = msense_context_defaults();
    const msense_band narrow = {0, 0.001F, false};
    msense_plp_config plp = msense_plp_defaults(MSENSE_PLP_BARK);
    plp.lifter = 22;
    msense_gmm_config gmm = msense_gmm_defaults();
    gmm.relevance = INFINITY;
    build(1, 8000, [&](auto *builder) {
        EXPECT_FAILS(msense_add_fir(builder, &narrow, 0, MSENSE_HAMMING, MSENSE_CAUSAL, &error),
                     MSENSE_BAD_ARGUMENT, "too narrow");
        EXPECT_FAILS(msense_train_gmm(builder, &examples, &gmm, &context, &error),
                     MSENSE_BAD_ARGUMENT, "relevance");
        EXPECT_FAILS(msense_add_plp(builder, &plp, &error), MSENSE_BAD_ARGUMENT, "lifter");
    });
}

TEST(Arguments, OfCompression) {
    const Model model = build(4, 0, [](auto *b) { layers::dense(b, 3, MSENSE_IDENTITY); });
    const msense_context context = msense_context_defaults();
    const msense_weights_config config = msense_weights_defaults();
    const int32_t last = -1;
    msense_model *result = nullptr;
    EXPECT_FAILS(msense_compress_weights(model.get(), &config, &last, 1, nullptr, nullptr, &context,
                                         &result, &error),
                 MSENSE_BAD_ARGUMENT, "has 1, numbered from 0");
}
