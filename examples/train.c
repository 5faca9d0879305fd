/* Trains a classifier on generated sounds, saves it and uses it, without Python.
 *
 *     train sounds.msense
 */
#include <msense.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { RATE = 8000, LENGTH = 4000, CLASSES = 3, CLIPS = 60 };

static const char *const names[CLASSES] = {"hum", "whistle", "hiss"};
static msense_error error;

static void check(msense_status status) {
    if (status != MSENSE_OK) {
        fprintf(stderr, "train: %s\n", error.message);
        exit(EXIT_FAILURE);
    }
}

/* Each number gives another take of the sound. */
static msense_matrix synthesise(int32_t label, uint32_t number, float *samples) {
    const float hz = (label == 0 ? 100.F : 1500.F) * (1 + (float)(number % 7) / 10);
    uint32_t noise = number;
    for (size_t n = 0; n < LENGTH; n++) {
        noise = noise * 1664525 + 1013904223;
        samples[n] = 0.01F * ((float)noise * 0x1p-32F - 0.5F);
        samples[n] += label == 2 ? 20 * samples[n] : 0.2F * sinf(6.2831853F * hz * (float)n / RATE);
    }
    return (msense_matrix){samples, LENGTH, 1};
}

static msense_model *train(const msense_context *context) {
    static float samples[CLIPS][LENGTH];
    msense_matrix clips[CLIPS];
    int32_t labels[CLIPS];
    for (uint32_t i = 0; i < CLIPS; i++) {
        labels[i] = (int32_t)(i % CLASSES);
        clips[i] = synthesise(labels[i], i, samples[i]);
    }

    /* The same stages make the training features and go into the model, so they cannot differ. */
    msense_builder *builder;
    const msense_plp_config plp = msense_plp_defaults(MSENSE_PLP_KALDI);
    msense_rows features = msense_rows_new(context->allocator, 0);
    check(msense_builder_new(context->allocator, 1, RATE, &builder, &error));
    check(msense_add_plp(builder, &plp, &error));
    check(msense_add_summary(builder, &error));
    check(msense_builder_run(builder, clips, CLIPS, context, &features, &error));

    const msense_examples examples = {.rows = {features.data, features.count, features.width},
                                      .labels = labels,
                                      .count = CLIPS,
                                      .classes = CLASSES};
    const msense_dnn_config dnn = msense_dnn_defaults();
    msense_model *model;
    check(msense_train_dnn(builder, &examples, &dnn, context, nullptr, &error));
    check(msense_add_output(builder, "sound", names, CLASSES, MSENSE_LABEL_TEXT, &error));
    check(msense_builder_finish(builder, &model, &error));
    msense_rows_release(&features);
    msense_builder_release(builder);
    return model;
}

static bool save(const msense_model *model, const char *path) {
    const msense_model_info info = msense_model_describe(model);
    FILE *file = fopen(path, "wb");
    const bool written = file && fwrite(info.bytes, 1, info.size, file) == info.size;
    return file && fclose(file) == 0 && written;
}

int main(int count, char **arguments) {
    if (count != 2) {
        fputs("usage: train MODEL\n", stderr);
        return EXIT_FAILURE;
    }
    const msense_context context = msense_context_defaults();
    msense_model *model = train(&context);
    const bool saved = save(model, arguments[1]);
    if (!saved)
        perror(arguments[1]);

    for (int32_t label = 0; label < CLASSES; label++) {
        float samples[LENGTH];
        const msense_matrix clip = synthesise(label, 1000, samples);
        msense_rows scores = msense_rows_new(context.allocator, 0);
        check(msense_run(model, &clip, 1, &context, &scores, &error));
        printf("a new %s is heard as %s\n", names[label],
               msense_model_label(model, 0, msense_best_class(scores.data, scores.width)));
        msense_rows_release(&scores);
    }
    context.allocator.release(context.allocator.user, model);
    return saved ? EXIT_SUCCESS : EXIT_FAILURE;
}
