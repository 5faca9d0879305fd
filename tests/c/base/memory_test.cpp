#include "support.hpp"

extern "C" {
#include "base/random.h"
}

TEST(Arena, HandsOutAlignedBlocksUntilItIsFull) {
    std::vector<uint8_t> memory(1000);
    msense_arena arena = {memory.data() + 1, memory.size() - 1, 0};
    const msense_allocator allocator = msense_arena_allocator(&arena);
    size_t blocks = 0;
    while (auto *block = static_cast<uint8_t *>(allocator.allocate(allocator.user, 100))) {
        EXPECT_EQ(reinterpret_cast<uintptr_t>(block) % MSENSE_ALIGNMENT, 0U);
        EXPECT_LE(block + 100, memory.data() + memory.size());
        blocks++;
    }
    EXPECT_GE(blocks, 7U);
    EXPECT_EQ(allocator.allocate(allocator.user, SIZE_MAX), nullptr);
}

TEST(Heap, RefusesSizesThatWouldWrapAround) {
    EXPECT_EQ(msense_heap().allocate(nullptr, SIZE_MAX - 1), nullptr);
}

TEST(Error, FormatsAndTruncates) {
    msense_explain(&error, "%s has %zu of %zu", "it", size_t{0}, size_t{4294967295});
    EXPECT_STREQ(error.message, "it has 0 of 4294967295");
    msense_explain(&error, "%s!", std::string(500, 'x').c_str());
    EXPECT_EQ(std::strlen(error.message), sizeof error.message - 1);
}

TEST(Random, ShufflesEveryItemToEveryPlaceAlike) {
    msense_random random = msense_random_for(1, 2);
    int counts[4][4] = {};
    for (int round = 0; round < 8000; round++) {
        uint32_t items[] = {0, 1, 2, 3};
        msense_shuffle(&random, items, 4);
        for (size_t place = 0; place < 4; place++)
            counts[place][items[place]]++;
    }
    for (const auto &place : counts)
        for (const int count : place)
            EXPECT_NEAR(count, 2000, 160);
}
