#include "models.hpp"

extern "C" {
#include "classifiers/weights.h"
#include "model/model.h"
}

ON_EACH_SIMD(Packed);

namespace {

Doubles product_of(const Floats &rows, const Floats &weights, const Floats &bias) {
    const size_t depth = weights.size() / bias.size();
    Doubles out;
    for (size_t start = 0; start < rows.size(); start += depth)
        for (size_t column = 0; column < bias.size(); column++) {
            double sum = bias[column];
            for (size_t k = 0; k < depth; k++)
                sum += double{rows[start + k]} * weights[k * bias.size() + column];
            out.push_back(std::max(sum, 0.0));
        }
    return out;
}

Floats as_signs(Floats rows, size_t depth) {
    for (float *row = rows.data(); row < rows.data() + rows.size(); row += depth) {
        double sizes = 0;
        for (size_t k = 0; k < depth; k++)
            sizes += std::abs(row[k]);
        for (size_t k = 0; k < depth; k++)
            row[k] = static_cast<float>((row[k] > 0 ? sizes : -sizes) / static_cast<double>(depth));
    }
    return rows;
}

void check(msense_simd simd, const Model &layer, const msense_weights_config &config) {
    const Model whole = compressed(layer, config, {0});
    const size_t last = whole->stage_count;
    const size_t depth = layer->input.width;
    const Model model = build(depth, 0, [&](auto *builder) {
        EXPECT_OK(msense_add_part(builder, whole.get(), last - 1, last, &error));
    });
    const msense_stage &stage = model->stages[0];
    ASSERT_EQ(msense_model_form(model.get(), 0).coding, config.coding);
    Floats weights(depth * stage.out.width);
    msense_read_weights(stage.kind->weights(&stage, 0), weights.data());
    const auto *bias = static_cast<const float *>(stage.table[1].data);

    const Floats rows = noise(29 * depth);
    const Floats out = run(model, rows, simd);
    expect_close(out,
                 product_of(config.coding == MSENSE_XNOR ? as_signs(rows, depth) : rows, weights,
                            {bias, bias + stage.out.width}),
                 1e-4);
    for (const std::ptrdiff_t few : {1, 11}) // which each take another way
        EXPECT_TRUE(
            same_bits(run(model, {rows.begin(), rows.begin() + few * std::ptrdiff_t(depth)}, simd),
                      {out.begin(), out.begin() + few * stage.out.width}));
}

} // namespace

TEST_P(Packed, MatchesThePlainProductForOneRowOrMany) {
    const std::pair<size_t, size_t> shapes[] = {{700, 1}, {1031, 7}, {64, 16}, {45, 65}, {20, 211}};
    for (const auto &[depth, columns] : shapes) {
        const size_t units = columns;
        const Model layer = build(depth, 0, [&](auto *b) { layers::dense(b, units, MSENSE_RELU); });
        for (const msense_weights_config &config : weight_forms()) {
            SCOPED_TRACE(testing::Message() << depth << " x " << columns << ", structure "
                                            << config.structure << ", coding " << config.coding);
            check(GetParam(), layer, config);
        }
    }
}

// Most gaps are then too long for a byte, and most columns of a step out of reach.
TEST_P(Packed, BridgesLongGaps) {
    const Model layer = build(3000, 0, [](auto *b) { layers::dense(b, 20, MSENSE_RELU); });
    for (msense_weights_config config : weight_forms()) {
        config.sparsity = 0.998F;
        if (config.structure != MSENSE_FULL)
            check(GetParam(), layer, config);
    }
}
