// Owners for runners, and a record of all that a stream or a runner delivers.
#pragma once

#include "models.hpp"

#include <map>

using Runner = std::shared_ptr<msense_runner>;

// The windows of each output in turn, whatever pieces they came in.
struct Transcript {
    struct Window {
        uint64_t number;
        Floats values;
        bool ended;

        bool operator==(const Window &other) const {
            return number == other.number && same_bits(values, other.values) &&
                   ended == other.ended;
        }
    };
    std::map<size_t, std::vector<Window>> outputs;

    bool operator==(const Transcript &) const = default;

    msense_sink sink() {
        return {[](void *user, const msense_result *result, msense_error *) {
                    auto &windows = static_cast<Transcript *>(user)->outputs[result->output];
                    if (windows.empty() || windows.back().ended)
                        windows.push_back({result->window, {}, false});
                    const msense_matrix rows = result->rows;
                    Floats &values = windows.back().values;
                    std::copy_n(rows.data, rows.rows * rows.width, std::back_inserter(values));
                    windows.back().ended = result->last;
                    return MSENSE_OK;
                },
                this};
    }
};

// Some clips for a model: a long one, an empty one, and two short ones.
struct Clips {
    std::vector<Floats> inputs;
    std::vector<msense_matrix> clips;
    msense_stream_config config;

    explicit Clips(const Model &model, size_t longest = 1500)
        : config(msense_stream_defaults(msense_model_describe(model.get()).rate)) {
        config.longest_clip = longest;
        config.step_rows = 97;
        for (const size_t rows : {longest, size_t{0}, size_t{1}, longest / 3}) {
            inputs.push_back(input_for(model, rows));
            clips.push_back(matrix(inputs.back(), msense_model_describe(model.get()).width));
        }
    }
    Transcript unsplit(const Model &model) const {
        Transcript heard;
        EXPECT_OK(msense_push_clips(Stream(model, config), clips.data(), clips.size(), heard.sink(),
                                    &error));
        return heard;
    }
    Transcript at_once(const Runner &runner) const {
        Transcript heard;
        EXPECT_OK(msense_runner_push_clips(runner.get(), clips.data(), clips.size(), heard.sink(),
                                           &error));
        return heard;
    }
    Transcript in_chunks(const Runner &runner, size_t chunk) const {
        Transcript heard;
        for (const msense_matrix &clip : clips) {
            for (size_t first = 0; first < clip.rows; first += chunk) {
                const msense_matrix rows = {clip.data + first * clip.width,
                                            std::min(chunk, clip.rows - first), clip.width};
                EXPECT_OK(msense_runner_push(runner.get(), rows, heard.sink(), &error));
            }
            EXPECT_OK(msense_runner_flush(runner.get(), heard.sink(), &error));
        }
        return heard;
    }
};

// Releases the runner before what it borrows.
template <typename... Borrowed> Runner own(msense_runner *runner, Borrowed... borrowed) {
    return {runner, [borrowed...](msense_runner *self) { msense_runner_release(self); }};
}

inline Runner local_runner(const msense_model *model, const msense_stream_config &config) {
    msense_runner *runner = nullptr;
    EXPECT_OK(msense_local_runner(model, &config, msense_heap(), &runner, &error));
    return own(runner);
}

using Opener = std::function<Runner(const msense_part &)>;

inline Runner open_here(const msense_part &part) {
    return local_runner(part.model, part.config);
}

inline Runner split_runner(const Model &model, const std::vector<int32_t> &places,
                           const msense_stream_config &config, const Opener &open = open_here) {
    msense_split *split = nullptr;
    EXPECT_OK(msense_split_new(model.get(), places.data(), places.size(), &config, msense_heap(),
                               &split, &error));
    struct Parts {
        std::shared_ptr<msense_split> split;
        std::vector<Runner> runners;
    } parts = {{split, msense_split_release}, {}};
    std::vector<msense_runner *> borrowed;
    for (size_t i = 0; i < msense_split_parts(split); i++)
        borrowed.push_back(parts.runners.emplace_back(open(msense_split_part(split, i))).get());
    msense_runner *runner = nullptr;
    EXPECT_OK(msense_split_runner(split, borrowed.data(), borrowed.size(), msense_heap(), &runner,
                                  &error));
    return own(runner, parts);
}

// Three apps behind one filter: two on sliding windows of their own, and one on whole clips.
inline Model shared_front_end() {
    return build(2, 50, [](auto *builder) {
        const msense_band band = {0, 10, false};
        add_output(builder, "input");
        EXPECT_OK(msense_add_butterworth(builder, &band, 3, MSENSE_STEADY, &error));
        EXPECT_OK(msense_add_windows(builder, 40, 15, &error));
        const size_t windows = msense_builder_value(builder);
        EXPECT_OK(msense_builder_select(builder, 1, &error));
        EXPECT_OK(msense_add_windows(builder, 25, 60, &error));
        EXPECT_OK(msense_add_gate(builder, msense_builder_value(builder), 0, 0.05F, &error));
        EXPECT_OK(msense_add_total(builder, &error));
        add_output(builder, "loud");
        add_output(builder, "loud again");
        EXPECT_OK(msense_builder_select(builder, windows, &error));
        EXPECT_OK(msense_add_summary(builder, &error));
        const size_t summary = msense_builder_value(builder);
        EXPECT_OK(msense_add_total(builder, &error));
        EXPECT_OK(msense_add_join(builder, summary, &error));
        add_output(builder, "summary");
        EXPECT_OK(msense_builder_select(builder, 1, &error));
        EXPECT_OK(msense_add_join(builder, 0, &error));
        EXPECT_OK(msense_add_summary(builder, &error));
        add_output(builder, "clip");
    });
}

inline std::vector<Specimen> specimens_to_split() {
    std::vector<Specimen> all = specimens();
    all.push_back({"shared front end", shared_front_end(), true});
    return all;
}

// Five classes' mixtures of 19 components, and optionally their sums over each clip.
inline Model mixtures(bool summed) {
    return build(7, 100, [=](auto *builder) {
        const size_t components = size_t{5} * 19;
        EXPECT_OK(msense_add_gmm(builder, matrix(Floats(components, 1.F / 19), 19),
                                 matrix(noise(components * 7, 0.2F), 7),
                                 matrix(Floats(components * 7, 0.05F), 7), &error));
        EXPECT_OK(summed ? msense_add_total(builder, &error) : MSENSE_OK);
        add_output(builder, "scores");
        EXPECT_OK(msense_add_softmax(builder, &error));
        add_output(builder, "probabilities");
    });
}
