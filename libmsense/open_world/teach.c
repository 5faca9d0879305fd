/* A whole lesson at once, from a caller's labelled rows. */
#include "base/context.h"
#include "open_world/learner.h"

/* Where a class of the examples goes. */
typedef struct intake {
    uint32_t label;
    size_t rows;
    size_t next; /* place in the lesson */
} intake;

/* Gives each class the label that it has or will have, and its rows their places. */
static msense_status assign_labels(const msense_learner *learner, const msense_examples *examples,
                                   const char *const *names, intake *intakes, msense_error *error) {
    for (size_t i = 0; i < examples->count; i++) {
        MSENSE_REQUIRE((size_t)examples->labels[i] < examples->classes,
                       "labels: example %zu is in none of the %zu classes", i, examples->classes);
        intakes[examples->labels[i]].rows++;
    }
    size_t classes = learner->classes;
    for (size_t c = 0; c < examples->classes; c++) {
        const size_t place = msense_find_name(learner, names[c]);
        MSENSE_TRY(msense_check_name(&learner->config, names[c], error));
        MSENSE_REQUIRE(place != 0, "\"%s\" stands for the unknown, and cannot be a class",
                       names[c]);
        MSENSE_REQUIRE(intakes[c].rows > 0, "class %zu has no example", c);
        for (size_t other = 0; other < c; other++)
            MSENSE_REQUIRE(!msense_same_text(names[c], names[other]), "labels has \"%s\" twice",
                           names[c]);
        intakes[c].label = (uint32_t)(place == SIZE_MAX ? classes++ : place - 1);
        intakes[c].next = c > 0 ? intakes[c - 1].next + intakes[c - 1].rows : 0;
    }
    MSENSE_REQUIRE(classes <= learner->config.classes,
                   "that would make %zu classes, and the learner has room for %zu", classes,
                   learner->config.classes);
    MSENSE_REQUIRE(classes >= 2, "a margin needs another class, and there is only 1 class");
    const uint32_t first = intakes[0].label;
    MSENSE_REQUIRE(examples->classes >= 2 || first == learner->classes ||
                       learner->class_sizes[first] < learner->vectors.count,
                   "a margin needs another class: first learn those that were discovered");
    return MSENSE_OK;
}

static void copy_rows(msense_learner *learner, const msense_examples *examples, intake *intakes,
                      msense_lesson *lesson) {
    const size_t width = examples->rows.width;
    while (lesson->labelled < examples->count)
        lesson->labelled = msense_new_point(&lesson->points) + 1;
    for (size_t i = 0; i < examples->count; i++) {
        intake *own = intakes + examples->labels[i];
        const float norm = msense_prepare(learner->kernels, learner->config.metric,
                                          examples->rows.data + i * width, width, learner->rows);
        msense_put_point(&lesson->points, own->next, learner->rows, norm);
        lesson->extremes[own->next++] = (msense_extreme){.label = own->label};
    }
}

/* The learner changes only after all that can fail. */
static msense_status teach(msense_learner *learner, const msense_examples *examples,
                           const char *const *names, const msense_context *context,
                           msense_pool *pool, msense_error *error) {
    intake *intakes = MSENSE_TAKE(pool, intake, examples->classes);
    if (!intakes)
        return msense_out_of_memory(error);
    MSENSE_TRY(assign_labels(learner, examples, names, intakes, error));
    size_t class_rows = 0;
    for (size_t c = 0; c < examples->classes; c++)
        class_rows = msense_max(class_rows, intakes[c].rows);

    msense_learner_config in_use = learner->config;
    in_use.vectors = learner->vectors.count;
    const size_t batch = learner->kernels->lanes > 1 ? MSENSE_PANEL : 1;
    msense_layout layout = msense_layout_over(NULL, MSENSE_POINTS_ALIGNMENT);
    msense_place_lesson(&layout, &in_use, examples->count, class_rows, batch);
    MSENSE_TRY(msense_allocate_layout(&layout, pool, error));
    msense_lesson lesson =
        msense_place_lesson(&layout, &in_use, examples->count, class_rows, batch);
    copy_rows(learner, examples, intakes, &lesson);
    while (lesson.fitted < lesson.labelled) {
        MSENSE_TRY(msense_report(context, lesson.fitted, lesson.labelled, error));
        msense_fit_rows(learner, &lesson, SIZE_MAX);
    }

    learner->changes++;
    for (size_t c = 0; c < examples->classes; c++)
        if (intakes[c].label == learner->classes)
            msense_new_class(learner, names[c]);
    while (lesson.settled < lesson.labelled)
        msense_settle_class(learner, &lesson);
    return MSENSE_OK;
}

msense_status msense_learner_teach(msense_learner *learner, const msense_examples *examples,
                                   const char *const *labels, size_t label_count,
                                   const msense_context *context, msense_error *error) {
    MSENSE_REQUIRE(examples->count >= 1 && examples->count <= INT32_MAX && !examples->ends &&
                       examples->labels && examples->count == examples->rows.rows,
                   "examples: there must be from 1 to 2^31 rows, with a label each");
    MSENSE_REQUIRE(label_count == examples->classes && label_count <= MSENSE_MAX_CLASSES,
                   "labels must name each class, of which there can be %zu",
                   (size_t)MSENSE_MAX_CLASSES);
    MSENSE_TRY(msense_check_points(learner->kernels, examples->rows, learner->config.width,
                                   learner->rows, error));
    msense_pool pool = {.allocator = context->allocator};
    const msense_status status = teach(learner, examples, labels, context, &pool, error);
    msense_pool_release(&pool);
    return status;
}
