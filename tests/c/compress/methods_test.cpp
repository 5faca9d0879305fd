#include "models.hpp"

extern "C" {
#include "compress/algebra.h"
#include "model/format.h"
#include "model/model.h"
}

namespace {

using Method = std::function<msense_status(const msense_context *, msense_model **)>;

Model trained(size_t trainer, const Blobs &blobs) {
    const msense_examples examples = blobs.examples();
    const msense_context context = msense_context_defaults();
    return build(blobs.width, 0, [&](auto *builder) {
        EXPECT_OK(trainers()[trainer](builder, &examples, &context));
    });
}

void add_network(msense_builder *builder) {
    const msense_geometry wide = {{6, 5, 1, 1, 2, 2}, {5, 5, 1, 1, 2, 2}, 4};
    EXPECT_OK(msense_add_conv(builder, &wide, 1, matrix(noise(400, 0.1F), 4), matrix(noise(4), 4),
                              MSENSE_RELU, &error));
    layers::dense(builder, 24, MSENSE_TANH);
    layers::recurrent(builder, {MSENSE_GRU, 1, false, false}, 12);
    layers::dense(builder, 3, MSENSE_IDENTITY);
}

} // namespace

TEST(Allocation, InEachMethodOfCompression) {
    const Blobs blobs(120, 6);
    const Blobs narrow(5, 200);
    const msense_examples examples = blobs.examples();
    const Model network = build(120, 0, add_network);
    const Model gmm = trained(1, narrow);
    const Model svm = trained(2, narrow);
    const Model forest = trained(4, narrow);
    msense_fit_config fit = msense_retraining_defaults(6);
    fit.epochs = 2;
    msense_fit_config given = fit;
    given.learning_rate = 1e-3F;
    msense_weights_config weights = msense_weights_defaults();
    weights.structure = MSENSE_SCATTERED;
    weights.sparsity = 0.9F;
    weights.coding = MSENSE_SHARED;
    const msense_rank_config rank = {0, 0.3F};
    const msense_model *n = network.get();
    // clang-format off
    const Method methods[] = {
        [&](auto *c, auto **out) { return msense_compress_weights(n, &weights, nullptr, 0, nullptr, nullptr, c, out, &error); },
        [&](auto *c, auto **out) { return msense_compress_weights(n, &weights, nullptr, 0, &examples, &given, c, out, &error); },
        [&](auto *c, auto **out) { return msense_prune_units(n, 0.5F, nullptr, 0, &examples, &given, c, out, &error); },
        [&](auto *c, auto **out) { return msense_factorize(n, &rank, nullptr, 0, &examples, &fit, c, out, &error); },
        [&](auto *c, auto **out) { return msense_stack_filters(n, nullptr, 0, &examples, &given, c, out, &error); },
        [&](auto *c, auto **out) { return msense_quantize(n, examples.rows, c, out, &error); },
        [&](auto *c, auto **out) { return msense_model_part(n, MSENSE_CLASSIFIER, c, out, &error); },
        [&](auto *c, auto **out) { return msense_with_classifier(n, n, c, out, &error); },
        [&](auto *c, auto **out) { return msense_reduce_gmms(gmm.get(), 0.5F, c, out, &error); },
        [&](auto *c, auto **out) { return msense_reduce_svms(svm.get(), 0.5F, c, out, &error); },
        [&](auto *c, auto **out) { return msense_quantize_forests(forest.get(), c, out, &error); },
        [&](auto *c, auto **out) { return msense_prune_forests(forest.get(), 0.5F, 0.5F, narrow.examples().rows, c, out, &error); }};
    // clang-format on
    for (const Method &method : methods)
        fail_each_allocation([&](const msense_context *context) {
            msense_model *result = nullptr;
            const msense_status status = method(context, &result);
            if (status == MSENSE_OK)
                context->allocator.release(context->allocator.user, result);
            return status;
        });
}

TEST(Compression, PrunesNoMoreNodesThanAskedWhereSplitsGainAlike) {
    const Floats rows = {0, 1};
    const Model stumps = build(1, 0, [](auto *builder) {
        std::vector<msense_node> nodes;
        std::vector<int32_t> roots;
        for (int32_t root = 0; root < 30; root += 3) {
            roots.push_back(root);
            nodes.insert(nodes.end(), {{0, 0.5F, root + 1}, {-1, 0, 0}, {-1, 0, 1}});
        }
        EXPECT_OK(msense_add_forest(builder, nodes.data(), nodes.size(), roots.data(), roots.size(),
                                    matrix({1, 0, 0, 1}, 2), nullptr, 0, &error));
    });
    const msense_context context = msense_context_defaults();
    msense_model *pruned = nullptr;
    ASSERT_OK(
        msense_prune_forests(stumps.get(), 1, 0.75F, matrix(rows), &context, &pruned, &error));
    // 22 nodes are six stumps, and four leaves that vote for the first class.
    expect_close(run(Model(pruned, release), rows), {1, 0, 0.4, 0.6}, 1e-6);
}

TEST(Compression, FindsEigenvectors) {
    const msense_kernels *kernels = nullptr;
    ASSERT_OK(msense_find_kernels(MSENSE_SIMD_BEST, &kernels, &error));
    for (const size_t n : {1, 2, 3, 17, 60})
        for (const size_t rank : {size_t{0}, size_t{1}, 2 * n}) {
            const Floats factors = noise(rank * n);
            Doubles gram(n * n);
            for (size_t i = 0; i < rank * n * n; i++)
                gram[i % (n * n)] += double{factors[i / n]} * factors[i / (n * n) * n + i % n];
            const size_t stride = msense_eigen_stride(n);
            Doubles spent(n * stride);
            for (size_t i = 0; i < n * n; i++)
                spent[i / n * stride + i % n] = gram[i];
            msense_pool pool = {msense_heap(), nullptr, false};
            msense_eigen eigen = {kernels->training, n, spent.data(), nullptr, nullptr, nullptr, 0};
            ASSERT_OK(msense_find_eigenvalues(&eigen, &pool, &error));
            const Doubles values(eigen.values, eigen.values + n);
            Doubles columns(n * n + n);
            msense_find_eigenvectors(&eigen, n, columns.data(), &columns[n * n]);
            msense_pool_release(&pool);
            Doubles vectors(n * n);
            for (size_t i = 0; i < n * n; i++)
                vectors[i] = columns[i % n * n + i / n];
            EXPECT_TRUE(std::is_sorted(values.rbegin(), values.rend()));
            for (size_t i = 0; i < n; i++)
                for (size_t k = 0; k < n; k++) {
                    ASSERT_NEAR(msense_dot(&vectors[i * n], &vectors[k * n], n), i == k, 1e-12);
                    ASSERT_NEAR(msense_dot(&gram[k * n], &vectors[i * n], n),
                                values[i] * vectors[i * n + k], 1e-10);
                }
        }
}

// The general test of damage seldom hits the few words that describe a compressed table.
TEST(Compression, ADamagedTableIsRefusedOrSafeToRun) {
    const Model layer = build(150, 0, [](auto *b) { layers::dense(b, 21, MSENSE_RELU); });
    std::mt19937 random(5);
    size_t refused = 0;
    for (const msense_weights_config &config : weight_forms()) {
        const Model model = compressed(layer, config, {0});
        const msense_table table = model->stages[model->stage_count - 1].table[0];
        const auto *file = static_cast<const uint8_t *>(model->bytes);
        const auto end =
            static_cast<size_t>(static_cast<const uint8_t *>(table.data) - file) + table.size;
        for (int round = 0; round < 200; round++) {
            std::vector<uint8_t> bytes(file, file + model->size);
            const size_t back = round % 2 == 0 ? 4 + random() % 4 * 4 : 1 + random() % table.size;
            bytes[end - back] = static_cast<uint8_t>(round % 4 == 0 ? random() % 6 : random());
            const uint32_t checksum = msense_checksum(bytes.data(), bytes.size());
            std::memcpy(&bytes[sizeof checksum * MSENSE_CHECKSUM_WORD], &checksum, sizeof checksum);
            msense_model *opened = nullptr;
            if (msense_model_load(bytes.data(), bytes.size(), msense_heap(), &opened, &error) !=
                MSENSE_OK) {
                refused++;
                continue;
            }
            const Floats rows = noise(size_t{150} * (round % 3 == 0 ? 9 : 1));
            const msense_matrix clip = matrix(rows, 150);
            const msense_context context = msense_context_defaults();
            Rows out;
            msense_run(Model(opened, release).get(), &clip, 1, &context, &out.rows, &error);
        }
    }
    EXPECT_GT(refused, 1000U);
}
