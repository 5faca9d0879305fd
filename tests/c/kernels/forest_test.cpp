#include "support.hpp"

ON_EACH_SIMD(Forest);

constexpr size_t width = 6;
constexpr size_t leaf_count = 5;

static int32_t add_random_tree(std::vector<msense_node> &nodes) {
    static std::mt19937 random(2);
    const size_t root = nodes.size();
    nodes.emplace_back();
    for (size_t i = root; i < nodes.size(); i++) {
        nodes[i] = {-1, 0, static_cast<int32_t>(random() % leaf_count)};
        if (nodes.size() < root + 60 && random() % 4 != 0) {
            nodes[i] = {static_cast<int32_t>(random() % width), std::round(noise(1)[0]),
                        static_cast<int32_t>(nodes.size())};
            nodes.resize(nodes.size() + 2);
        }
    }
    return static_cast<int32_t>(root);
}

static size_t leaf_for(const std::vector<msense_node> &nodes, int32_t root, const float *row) {
    msense_node node = nodes[root];
    while (node.feature >= 0)
        node = nodes[node.next + (row[node.feature] <= node.threshold ? 0 : 1)];
    return node.next;
}

TEST_P(Forest, MatchesWalkingEachTreeAlone) {
    Floats rows = noise(21 * width);
    for (float &value : rows) // so that many lie exactly on a threshold
        value = std::round(2 * value) / 2;
    for (const size_t trees : {1, 8, 14, 19})
        for (const size_t classes : {2, 5, 17}) {
            std::vector<msense_node> nodes;
            std::vector<int32_t> roots(trees);
            const Floats leaves = noise(leaf_count * classes);
            Doubles expected(21 * classes);
            for (int32_t &root : roots) {
                root = add_random_tree(nodes);
                for (size_t i = 0; i < expected.size(); i++)
                    expected[i] +=
                        leaves[leaf_for(nodes, root, &rows[i / classes * width]) * classes +
                               i % classes] /
                        static_cast<double>(trees);
            }
            const Model model = build(width, 0, [&](auto *builder) {
                EXPECT_OK(msense_add_forest(builder, nodes.data(), nodes.size(), roots.data(),
                                            trees, matrix(leaves, classes), nullptr, 0, &error));
            });
            expect_close(run(model, rows, GetParam()), expected, 1e-6);
        }
}

TEST_P(Forest, FindsACloseRivalInAnyColumn) {
    for (const size_t classes : {2, 5, 35})
        for (size_t pair = 0; pair < classes * classes; pair++) {
            Floats scores(classes, 0.2F);
            scores[pair / classes] = 0.499F;
            scores[pair % classes] = 0.5F;
            EXPECT_FALSE(kernels->is_close(scores.data(), classes, 0.001F));
            EXPECT_EQ(kernels->is_close(scores.data(), classes, 0.01F),
                      pair / classes != pair % classes);
        }
}
