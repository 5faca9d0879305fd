// Each allocation fails in turn: that must give a status, and leak nothing.
#include "runners.hpp"

namespace {

void sweep_trainer(size_t width, const Trainer &train, const msense_examples &examples) {
    fail_each_allocation([&](const msense_context *context) {
        msense_builder *builder = nullptr;
        msense_model *model = nullptr;
        msense_status status = msense_builder_new(context->allocator, width, 0, &builder, &error);
        if (status == MSENSE_OK)
            status = train(builder, &examples, context);
        if (status == MSENSE_OK)
            status = msense_builder_finish(builder, &model, &error);
        if (status == MSENSE_OK)
            context->allocator.release(context->allocator.user, model);
        msense_builder_release(builder);
        return status;
    });
}

msense_fit_config one_epoch() {
    msense_fit_config fit = msense_fit_defaults();
    fit.epochs = 1;
    return fit;
}

} // namespace

TEST(Allocation, InEachClassifier) {
    const Blobs blobs(5, 24);
    for (const Trainer &train : trainers())
        sweep_trainer(5, train, blobs.examples());
}

TEST(Allocation, InMixturesOfEachMethod) {
    const Blobs blobs(5, 24);
    for (const msense_gmm_method method : {MSENSE_GMM_ALONE, MSENSE_GMM_ADAPTED}) {
        msense_gmm_config config = msense_gmm_defaults();
        config.components = 3;
        config.method = method;
        sweep_trainer(
            5,
            [&](auto *b, auto *e, auto *c) { return msense_train_gmm(b, e, &config, c, &error); },
            blobs.examples());
    }
}

TEST(Allocation, InPretrainingAugmentingAndImitating) {
    const Blobs blobs(6, 12);
    const Model teacher = build(6, 0, [](auto *b) { layers::dense(b, 3, MSENSE_IDENTITY); });
    const int32_t hidden[] = {4, 4};
    msense_dnn_config config = msense_dnn_defaults();
    config.hidden = hidden;
    config.depth = 2;
    config.activation = MSENSE_SIGMOID;
    config.dropout = 0.1F;
    config.fit = one_epoch();
    config.fit.pretrain_epochs = 1;
    config.fit.mixup = config.fit.jitter = 0.1F;
    config.fit.channels = 3;
    config.fit.teacher = teacher.get();
    sweep_trainer(
        6,
        [&](auto *b, auto *e, auto *c) {
            return msense_train_dnn(b, e, &config, c, nullptr, &error);
        },
        blobs.examples());
}

TEST(Allocation, InNetworksOfEveryLayer) {
    const Blobs blobs(120, 3);
    const msense_fit_config fit = one_epoch();
    const Model draft = build(120, 0, [](auto *builder) {
        layers::convolutional(builder, MSENSE_MAX_POOL);
        layers::sequential(builder, 2);
        layers::dense(builder, 3, MSENSE_IDENTITY);
    });
    sweep_trainer(
        120,
        [&](auto *b, auto *e, auto *c) {
            return msense_train_network(b, draft.get(), nullptr, 0, e, &fit, c, nullptr, &error);
        },
        blobs.examples());
}

TEST(Allocation, InWhatPreparesFeatures) {
    const Blobs blobs(3, 24);
    const msense_examples examples = blobs.examples();
    const msense_whitening_config whitening = msense_whitening_defaults();
    msense_gmm_config mixture = msense_gmm_defaults();
    mixture.evidence = 1;
    const Trainer all[] = {
        [&](auto *b, auto *e, auto *c) {
            return msense_train_background(b, e->rows, &mixture, c, &error);
        },
        [](auto *b, auto *e, auto *c) { return msense_train_scale(b, e->rows, c, &error); },
        [](auto *b, auto *e, auto *c) { return msense_train_openmax(b, e, 5, 2, c, &error); },
        [&](auto *b, auto *e, auto *c) {
            return msense_train_whitening(b, e, &whitening, c, &error);
        }};
    for (const Trainer &train : all)
        sweep_trainer(3, train, examples);
    const msense_selection_config selection = msense_selection_defaults();
    float kept[3];
    fail_each_allocation(
        [&](auto *c) { return msense_select_features(&examples, &selection, c, kept, 3, &error); });
}

TEST(Allocation, InClusteringAndTeaching) {
    const Floats values = noise(100);
    const msense_matrix rows = matrix(values, 5);
    int32_t numbers[20 * 20];
    size_t levels = 0;
    fail_each_allocation([&](auto *c) {
        return msense_finch(rows, MSENSE_COSINE, c, numbers, std::size(numbers), &levels, &error);
    });
    fail_each_allocation([&](auto *c) {
        return msense_find_clusters(rows, MSENSE_COSINE, 1, 1, c, numbers, 20, &error);
    });
    fail_each_allocation([&](auto *c) { return msense_herd(rows, c, numbers, 5, &error); });
    const Learner learner;
    const Bytes before = learner.state();
    fail_each_allocation([&](auto *c) {
        const msense_status status = learner.teach({2, 3}, {"run", "lie"}, *c);
        EXPECT_EQ(learner.state() == before, status != MSENSE_OK);
        return status;
    });
}

TEST(Allocation, InLoadingRunningAndSplitting) {
    const Model model = shared_front_end();
    const Bytes container = container_of(model);
    const Clips clips(model, 200);
    fail_each_allocation([&](auto *c) {
        msense_model *loaded = nullptr;
        const msense_status status =
            msense_model_load(container.data(), container.size(), c->allocator, &loaded, &error);
        if (status == MSENSE_OK)
            c->allocator.release(c->allocator.user, loaded);
        return status;
    });
    fail_each_allocation([&](auto *c) {
        msense_rows rows = msense_rows_new(c->allocator, 3);
        const msense_status status =
            msense_run(model.get(), clips.clips.data(), 4, c, &rows, &error);
        msense_rows_release(&rows);
        return status;
    });
    std::vector<int32_t> places(msense_model_describe(model.get()).stages, 1);
    places[0] = places[1] = 0;
    fail_each_allocation([&](auto *c) {
        msense_split *split = nullptr;
        const msense_status status = msense_split_new(model.get(), places.data(), places.size(),
                                                      &clips.config, c->allocator, &split, &error);
        msense_split_release(split);
        return status;
    });
}
