/* Naming, merging and forgetting classes. */
#include "open_world/learner.h"

size_t msense_find_name(const msense_learner *learner, const char *name) {
    for (size_t place = 0; place <= learner->classes; place++)
        if (msense_same_text(msense_name_at(learner, place), name))
            return place;
    return SIZE_MAX;
}

msense_status msense_check_name(const msense_learner_config *config, const char *name,
                                msense_error *error) {
    MSENSE_REQUIRE(strlen(name) < config->name_bytes, "a name can have %zu bytes, and one has %zu",
                   config->name_bytes - 1, strlen(name));
    return MSENSE_OK;
}

void msense_put_name(msense_learner *learner, size_t place, const char *name) {
    char *text = msense_name_at(learner, place);
    const size_t length = strlen(name);
    memmove(text, name, length); /* NOLINT(bugprone-not-null-terminated-result): the next line */
    memset(text + length, 0, learner->config.name_bytes - length);
}

uint32_t msense_new_class(msense_learner *learner, const char *name) {
    learner->class_sizes[learner->classes] = 0;
    msense_put_name(learner, learner->classes + 1, name);
    return (uint32_t)learner->classes++;
}

const char *msense_learner_name(const msense_learner *learner, int32_t label) {
    const bool exists = label == MSENSE_UNKNOWN || (size_t)label < learner->classes;
    return exists ? msense_name_at(learner, (size_t)label + 1) : NULL;
}

static msense_status check_label(const msense_learner *learner, size_t label, msense_error *error) {
    MSENSE_REQUIRE(label < learner->classes, "there is no class %zu", label);
    return MSENSE_OK;
}

msense_status msense_learner_rename(msense_learner *learner, size_t label, const char *name,
                                    msense_error *error) {
    MSENSE_TRY(check_label(learner, label, error));
    MSENSE_TRY(msense_check_name(&learner->config, name, error));
    const size_t place = msense_find_name(learner, name);
    MSENSE_REQUIRE(place == SIZE_MAX || place == label + 1,
                   "the name \"%s\" is taken; to join two classes, merge them", name);
    learner->changes++;
    msense_put_name(learner, label + 1, name);
    return MSENSE_OK;
}

/* For a class that no vector has any more. */
static void remove_class(msense_learner *learner, size_t label) {
    const size_t later = --learner->classes - label;
    learner->changes++;
    memmove(msense_name_at(learner, label + 1), msense_name_at(learner, label + 2),
            later * learner->config.name_bytes);
    memmove(learner->class_sizes + label, learner->class_sizes + label + 1,
            later * sizeof *learner->class_sizes);
    for (size_t i = 0; i < learner->vectors.count; i++)
        learner->extremes[i].label -= learner->extremes[i].label > label;
}

msense_status msense_learner_merge(msense_learner *learner, size_t label, size_t into,
                                   msense_error *error) {
    MSENSE_TRY(check_label(learner, label, error));
    MSENSE_TRY(check_label(learner, into, error));
    MSENSE_REQUIRE(label != into, "a class cannot be merged into itself");
    msense_learner_learn(learner, SIZE_MAX);
    for (size_t i = 0; i < learner->vectors.count; i++)
        if (learner->extremes[i].label == label)
            learner->extremes[i].label = (uint32_t)into;
    learner->class_sizes[into] += learner->class_sizes[label];
    remove_class(learner, label);
    return MSENSE_OK;
}

msense_status msense_learner_forget(msense_learner *learner, size_t label, msense_error *error) {
    MSENSE_TRY(check_label(learner, label, error));
    MSENSE_REQUIRE(learner->classes > 1, "the last class cannot be forgotten");
    msense_learner_learn(learner, SIZE_MAX);
    for (size_t i = learner->vectors.count; i-- > 0;)
        if (learner->extremes[i].label == label) {
            const size_t last = --learner->vectors.count;
            msense_swap_points(&learner->vectors, i, last);
            learner->extremes[i] = learner->extremes[last];
            msense_weigh(learner, i);
        }
    remove_class(learner, label);
    return MSENSE_OK;
}
