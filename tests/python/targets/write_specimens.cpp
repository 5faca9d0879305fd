// Writes each specimen and an input for it into the current folder, and lists them.
#include "models.hpp"

#include <fstream>
#include <iostream>

static void save(const std::string &path, const void *data, size_t size) {
    std::ofstream(path, std::ios::binary)
        .write(static_cast<const char *>(data), static_cast<std::streamsize>(size));
}

int main() {
    size_t number = 0;
    for (const Specimen &specimen : specimens()) {
        const msense_model_info info = msense_model_describe(specimen.model.get());
        const Floats input = input_for(specimen.model, info.rate > 1000 ? 3001 : 301);
        save(std::to_string(number) + ".msense", info.bytes, info.size);
        save(std::to_string(number++) + ".input", input.data(), input.size() * sizeof(float));
        std::cout << specimen.name << ' ' << specimen.exact << '\n';
    }
    return testing::UnitTest::GetInstance()->ad_hoc_test_result().Failed() ? 1 : 0;
}
