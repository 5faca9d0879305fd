// Fills the folders model, state, worker and caller with inputs made from the tests' specimens, so
// that a new kind of stage is fuzzed as soon as it has one.
#include "runners.hpp"
#include "support.h"

#include <filesystem>
#include <fstream>

namespace {

void save(const std::filesystem::path &fuzzer, const Bytes &bytes) {
    static size_t number = 0;
    std::filesystem::create_directory(fuzzer);
    std::ofstream(fuzzer / std::to_string(number++), std::ios::binary)
        .write(reinterpret_cast<const char *>(bytes.data()), std::ssize(bytes));
}

// The specimens, and each of their stages alone, which is far quicker to run and to mutate.
std::vector<Model> models() {
    std::vector<Model> all;
    for (const Specimen &specimen : specimens_to_split()) {
        all.push_back(specimen.model);
        for (size_t i = 0; i < msense_model_describe(specimen.model.get()).stages; i++) {
            msense_model *part = nullptr;
            if (msense_cut_model(specimen.model.get(), i, i + 1, msense_heap(), &part, &error) ==
                MSENSE_OK)
                all.emplace_back(part, release);
        }
    }
    return all;
}

// A link to a worker that needs no thread: it hears all requests again whenever replies run out.
struct Recorder {
    Bytes requests;
    Bytes replies;
    size_t heard = 0;

    bool read(void *data, size_t size) {
        if (heard == replies.size()) {
            wire end = {requests.data(), requests.size(), nullptr, 0};
            serve(&end);
            replies.assign(end.out, end.out + end.out_size);
            free(end.out);
        }
        std::memcpy(data, &replies.at(heard), size);
        heard += size;
        return true;
    }
    msense_link link() {
        return {[](void *user, void *data, size_t size) {
                    return static_cast<Recorder *>(user)->read(data, size);
                },
                [](void *user, const void *data, size_t size) {
                    std::copy_n(static_cast<const uint8_t *>(data), size,
                                std::back_inserter(static_cast<Recorder *>(user)->requests));
                    return true;
                },
                this};
    }
};

void save_session(const Model &model, uint32_t choice) {
    constexpr size_t longest = 8000;
    Bytes bytes = bytes_of(model);
    if (bytes.size() > longest)
        return;
    Recorder recorder;
    const msense_link link = recorder.link();
    run_session(model.get(), &link, {choice});
    if (!recorder.requests.empty() && recorder.requests.size() < longest)
        save("worker", recorder.requests);
    std::copy_n(reinterpret_cast<const uint8_t *>(&choice), 4, std::back_inserter(bytes));
    std::ranges::copy(recorder.replies, std::back_inserter(bytes));
    if (!recorder.replies.empty() && bytes.size() < longest)
        save("caller", bytes);
}

void save_states(msense_metric metric) {
    msense_learner_config config = Learner::small();
    config.metric = metric;
    config.batch = 1 + 7 * metric;
    config.label_type = static_cast<msense_label_type>(metric);
    const Learner learner(config);
    save("state", learner.state());
    for (const uint32_t wearer : {0, 1, 2})
        learner.observe_way(2 + wearer / 2, static_cast<float>(wearer), wearer);
    save("state", learner.state());
    msense_learner_discover(learner);
    do
        save("state", learner.state());
    while (msense_learner_learn(learner, 8) > 0);
}

} // namespace

int main() {
    uint32_t choice = 0;
    for (const Model &model : models()) {
        const size_t stages = msense_model_describe(model.get()).stages;
        save("model", bytes_of(model));
        if (stages > 2 && bytes_of(model).size() < 2000)
            save("model", container_of(model));
        for (size_t i = 0; i < 2 * stages - 1; i++)
            save_session(model, choice++);
    }
    for (const msense_metric metric : {MSENSE_COSINE, MSENSE_EUCLIDEAN, MSENSE_POLAR})
        save_states(metric);
    return testing::UnitTest::GetInstance()->ad_hoc_test_result().Failed() ? 1 : 0;
}
