#include "models.hpp"

namespace {

// Whether it loads, in which case it must be that model.
bool loads_as(const Bytes &container, const Model &model) {
    msense_model *loaded = nullptr;
    if (msense_model_load(container.data(), container.size(), msense_heap(), &loaded, &error) !=
        MSENSE_OK)
        return false;
    const msense_model_info wanted = msense_model_describe(model.get());
    const msense_model_info found = msense_model_describe(loaded);
    EXPECT_TRUE(found.size == wanted.size &&
                std::memcmp(found.bytes, wanted.bytes, found.size) == 0);
    release(loaded);
    return true;
}

} // namespace

TEST(Container, GivesEveryModelBack) {
    for (const Specimen &specimen : specimens())
        EXPECT_TRUE(loads_as(container_of(specimen.model), specimen.model)) << specimen.name;
}

// Counts that halve from one symbol to the next want codes that are longer than allowed.
TEST(Container, LimitsTheLengthOfCodes) {
    Floats weights(1 << 16);
    for (size_t i = 1; i < weights.size(); i++)
        weights[i] = std::ldexp(1.F, 2 * __builtin_ctzl(i));
    const Model model = build(256, 0, [&](auto *builder) {
        EXPECT_OK(msense_add_dense(builder, matrix(weights, 256), matrix(Floats(256), 256),
                                   MSENSE_RELU, &error));
    });
    const Bytes container = container_of(model);
    EXPECT_TRUE(loads_as(container, model));
    EXPECT_LT(container.size(), weights.size() * 5.2 / 8); // two bits, and one for each other byte
}

TEST(Container, RefusesDamage) {
    const Model model = build(1, 8000, add_plp);
    const Bytes container = container_of(model);
    for (size_t i = 0; i < container.size(); i++) {
        EXPECT_FALSE(loads_as({container.begin(), container.begin() + std::ptrdiff_t(i)}, model));
        Bytes changed = container;
        changed[i] ^= static_cast<uint8_t>(1 << i % 8);
        loads_as(changed, model);
    }
    Bytes boasting = container;
    boasting[11] = 0x7f;
    EXPECT_FALSE(loads_as(boasting, model));
    EXPECT_NE(std::strstr(error.message, "damaged"), nullptr);
}
