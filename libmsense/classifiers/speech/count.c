/* Counts voices by clustering in constant memory. Each row starts as a voice of its own, and merges
 * with the nearest for as long as that is near enough. */
#include "base/builder.h"
#include "msense/speech.h"

enum { THRESHOLD, LEAST, VOICES };
enum { MOST_VOICES = 4096 };

/* The state is an array of these, with one to spare for the newcomer. */
typedef struct voice {
    float rows; /* 0 where the place is free */
    float mean[];
} voice;

static size_t places(const msense_stage *stage) {
    return stage->setting[VOICES].count + 1;
}

static voice *voice_at(const msense_call *call, size_t place) {
    return (voice *)((float *)call->state + place * (1 + call->stage->in[0].width));
}

static const char *check(msense_stage *stage) {
    msense_give_one_row(stage, 1);
    return stage->setting[VOICES].count >= 1 && stage->setting[VOICES].count <= MOST_VOICES
               ? NULL
               : "voices must be from 1 to 4,096";
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    return (msense_needs){.state =
                              places(stage) * (1 + (uint64_t)stage->in[0].width) * sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    return 6 * (uint64_t)places(stage) * stage->in[0].width;
}

/* The mean of few rows is unsure, so it may lie further off. */
static float distance(const voice *a, const voice *b, size_t width) {
    float squares = 0;
    for (size_t i = 0; i < width; i++)
        squares += (a->mean[i] - b->mean[i]) * (a->mean[i] - b->mean[i]);
    return squares / (float)width / (1 + 1 / a->rows + 1 / b->rows);
}

/* The nearest other voice within the threshold, or NULL. */
static voice *partner_of(const msense_call *call, const voice *own) {
    voice *partner = NULL;
    float least = call->stage->setting[THRESHOLD].real;
    for (size_t place = 0; place < places(call->stage); place++) {
        voice *other = voice_at(call, place);
        if (other == own || other->rows == 0)
            continue;
        const float apart = distance(own, other, call->stage->in[0].width);
        if (apart <= least) {
            least = apart;
            partner = other;
        }
    }
    return partner;
}

static void absorb(voice *own, voice *other, size_t width) {
    own->rows += other->rows;
    for (size_t i = 0; i < width; i++)
        own->mean[i] += (other->mean[i] - own->mean[i]) * (other->rows / own->rows);
    other->rows = 0;
}

/* Of all places but that one. */
static size_t smallest(const msense_call *call, size_t except) {
    size_t found = except == 0;
    for (size_t place = 0; place < places(call->stage); place++)
        if (place != except && voice_at(call, place)->rows < voice_at(call, found)->rows)
            found = place;
    return found;
}

static size_t run(const msense_call *call) {
    if (call->rows == 0)
        return 0;
    const size_t width = call->stage->in[0].width;
    const size_t free_place = smallest(call, SIZE_MAX);
    voice *newcomer = voice_at(call, free_place);
    newcomer->rows = 1;
    msense_copy(newcomer->mean, call->in[0], width);
    for (voice *partner; (partner = partner_of(call, newcomer)) != NULL;)
        absorb(newcomer, partner, width);
    /* This is 0 already, unless all places are taken. */
    voice_at(call, smallest(call, free_place))->rows = 0;

    size_t counted = 0;
    for (size_t place = 0; place < places(call->stage); place++)
        counted += voice_at(call, place)->rows >= (float)call->stage->setting[LEAST].count;
    call->out[0] = (float)msense_max(counted, 1);
    return 1;
}

const msense_stage_kind msense_count_stage = {
    .id = MSENSE_COUNT_ID,
    .name = "count",
    .pace = MSENSE_FLOWING,
    .remembers = true,
    .check = check,
    .needs = needs,
    .most_rows = msense_one_row,
    .work = work,
    .run = run,
};

msense_count_config msense_count_defaults(void) {
    return (msense_count_config){.threshold = 0.7F, .least = 4, .voices = 32};
}

msense_status msense_add_count(msense_builder *builder, const msense_count_config *config,
                               msense_error *error) {
    MSENSE_REQUIRE(config->threshold > 0 && isfinite(config->threshold),
                   "threshold must be positive");
    MSENSE_REQUIRE(config->least >= 1, "least must be at least 1");
    const msense_stage stage = {.kind = &msense_count_stage,
                                .setting = {[THRESHOLD] = {.real = config->threshold},
                                            [LEAST] = msense_count(config->least),
                                            [VOICES] = msense_count(config->voices)}};
    return msense_append(builder, stage, error);
}
