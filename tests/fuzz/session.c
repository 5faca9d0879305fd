/* A caller's use of one model, in each of the ways that involve another place. */
#include "support.h"

enum { CLIP_ROWS = 48, MOST_RUNNERS = 16 };

/* Owns what is opened. Later runners borrow earlier ones. */
typedef struct session {
    const msense_link *link;
    dice choices;
    msense_remote *remote;
    msense_split *split;
    msense_runner *runners[MOST_RUNNERS + 2];
    size_t count;
} session;

static bool carry_on(void *, const msense_error *cause) {
    return strlen(cause->message) < sizeof cause->message;
}

/* Each of these gives nullptr on failure. */
static msense_runner *open_here(session *s, const msense_model *model,
                                const msense_stream_config *config) {
    msense_local_runner(model, config, capped_heap(), &s->runners[s->count], nullptr);
    return s->runners[s->count++];
}

static msense_runner *open_away(session *s, const msense_model *model,
                                const msense_stream_config *config) {
    if (!s->link || s->remote)
        return open_here(s, model, config);
    if (msense_remote_open(*s->link, model, config, capped_heap(), &s->remote, nullptr) !=
        MSENSE_OK)
        return nullptr;
    msense_remote_runner(s->remote, model, config, capped_heap(), &s->runners[s->count], nullptr);
    msense_runner *away = s->runners[s->count++];
    if (!away || roll(&s->choices, 3) > 0)
        return away;
    msense_fallback_runner(away, (msense_alarm){carry_on, nullptr}, capped_heap(),
                           &s->runners[s->count], nullptr);
    return s->runners[s->count++];
}

static msense_runner *open_share(session *s, const msense_model *model,
                                 const msense_stream_config *config) {
    msense_runner *both[2];
    both[0] = open_away(s, model, config);
    both[1] = open_here(s, model, config);
    if (both[0] && both[1])
        msense_share_runner(both, 2, (double[]){2, 1}, 2, capped_heap(), &s->runners[s->count],
                            nullptr);
    return s->runners[s->count++];
}

static msense_runner *open_split(session *s, const msense_model *model,
                                 const msense_stream_config *config) {
    const size_t stages = msense_model_describe(model).stages;
    int32_t places[MSENSE_MAX_STAGES];
    const size_t first = roll(&s->choices, stages + 1);
    const size_t end = first + 1 + roll(&s->choices, stages + 1);
    for (size_t i = 0; i < stages; i++)
        places[i] = first <= i && i < end;
    if (msense_split_new(model, places, stages, config, capped_heap(), &s->split, nullptr) !=
            MSENSE_OK ||
        msense_split_parts(s->split) > MOST_RUNNERS - 1)
        return nullptr;
    msense_runner *parts[MOST_RUNNERS];
    const size_t count = msense_split_parts(s->split);
    for (size_t i = 0; i < count; i++) {
        const msense_placed_part part = msense_split_part(s->split, i);
        parts[i] = (part.place ? open_away : open_here)(s, part.model, &part.config);
        if (!parts[i])
            return nullptr;
    }
    msense_split_runner(s->split, parts, count, capped_heap(), &s->runners[s->count], nullptr);
    return s->runners[s->count++];
}

/* It goes on after a failure, as a careless caller would. */
static void use(session *s, msense_runner *runner, const msense_model *model) {
    const size_t width = msense_model_describe(model).width;
    const msense_sink sink = inspecting_sink(model);
    float *rows = some_rows(&s->choices, CLIP_ROWS, width);
    const msense_matrix clips[] = {{rows, CLIP_ROWS, width}, {rows, 0, width}, {rows, 5, width}};
    msense_runner_push(runner, clips[2], sink, nullptr);
    msense_runner_push(runner, (msense_matrix){rows, CLIP_ROWS - 5, width}, sink, nullptr);
    msense_runner_flush(runner, sink, nullptr);
    msense_runner_push_clips(runner, clips, COUNT(clips), sink, nullptr);
    free(rows);
    if (s->remote) {
        msense_remote_cost(s->remote, 0, &(msense_stage_cost){0}, nullptr);
        msense_remote_stack(s->remote, &(size_t){0}, nullptr);
    }
}

void run_session(const msense_model *model, const msense_link *link, dice choices) {
    if (!is_affordable(model, CLIP_ROWS))
        return;
    session s = {.link = link, .choices = choices};
    msense_stream_config config = msense_stream_defaults(msense_model_describe(model).rate);
    config.longest_clip = CLIP_ROWS;
    config.step_rows = CLIP_ROWS / 2;
    config.simd = MSENSE_SIMD_SCALAR; /* so that a recording of one build suits the others */
    const size_t way = roll(&s.choices, 4);
    msense_runner *runner = (way == 0   ? open_away
                             : way == 1 ? open_share
                                        : open_split)(&s, model, &config);
    if (runner)
        use(&s, runner, model);
    while (s.count > 0)
        msense_runner_release(s.runners[--s.count]);
    msense_heap().release(nullptr, s.remote);
    msense_split_release(s.split);
}
