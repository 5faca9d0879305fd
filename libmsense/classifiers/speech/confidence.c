/* The confidence in phrases, from the probabilities of their words over the last windows. */
#include "base/builder.h"
#include "kernels/kernels.h"
#include "msense/speech.h"

enum { SMOOTHING, SPAN };
enum { POWERS };
enum { MOST_WINDOWS = 65536 };

/* Two rings of rows, the probabilities and then their means. Unwritten rows are 0. */
typedef struct state {
    uint32_t seen; /* up to the length of the first ring */
    uint32_t next[2];
    float rows[];
} state;

static size_t remembered(const msense_stage *stage) {
    return stage->setting[SMOOTHING].count + stage->setting[SPAN].count;
}

static const char *check(msense_stage *stage) {
    for (size_t ring = SMOOTHING; ring <= SPAN; ring++)
        if (stage->setting[ring].count == 0 || stage->setting[ring].count > MOST_WINDOWS)
            return "smoothing and span must be from 1 to 65,536 windows";
    const uint64_t phrases = stage->table[POWERS].size / 4 / stage->in[0].width;
    msense_give_one_row(stage, phrases);
    return msense_table_holds(stage, POWERS, phrases * stage->in[0].width) ? NULL
                                                                           : MSENSE_WRONG_TABLE;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    const uint64_t row = (uint64_t)stage->in[0].width * sizeof(float);
    return (msense_needs){.state = sizeof(state) + remembered(stage) * row, .scratch = 2 * row};
}

static uint64_t work(const msense_stage *stage) {
    return (uint64_t)stage->in[0].width * (remembered(stage) + 40 * (uint64_t)stage->out.width);
}

/* The place of a ring's newest row. */
static size_t turn(state *rings, size_t ring, const msense_setting *lengths) {
    const uint32_t place = rings->next[ring];
    rings->next[ring] = (place + 1) % lengths[ring].count;
    return place;
}

/* Takes in this window's probabilities, and writes each word's peak. */
static void find_peaks(const msense_call *call, float *peaks) {
    state *rings = call->state;
    const msense_setting *lengths = call->stage->setting;
    const size_t words = call->stage->in[0].width;
    float *means = rings->rows + lengths[SMOOTHING].count * words;
    float *newest = rings->rows + turn(rings, SMOOTHING, lengths) * words;
    float *newest_mean = means + turn(rings, SPAN, lengths) * words;
    rings->seen += rings->seen < lengths[SMOOTHING].count;

    for (size_t word = 0; word < words; word++) {
        newest[word] = call->rows > 0 ? call->in[0][word] : 0;
        float sum = 0;
        for (size_t row = 0; row < rings->seen; row++)
            sum += rings->rows[row * words + word];
        newest_mean[word] = sum / (float)rings->seen;
        peaks[word] = 0;
        for (size_t row = 0; row < lengths[SPAN].count; row++)
            if (means[row * words + word] > peaks[word])
                peaks[word] = means[row * words + word];
    }
}

static size_t run(const msense_call *call) {
    if (!call->last)
        return 0;
    const size_t words = call->stage->in[0].width;
    const float *powers = call->stage->table[POWERS].data;
    float *peaks = call->scratch;
    float *factors = peaks + words;
    find_peaks(call, peaks);
    for (size_t phrase = 0; phrase < call->stage->out.width; phrase++) {
        msense_copy(factors, peaks, words);
        call->kernels->raise_to(factors, powers + phrase * words, words);
        call->out[phrase] = 1;
        for (size_t word = 0; word < words; word++)
            call->out[phrase] *= factors[word];
    }
    return 1;
}

const msense_stage_kind msense_confidence_stage = {
    .id = MSENSE_CONFIDENCE_ID,
    .name = "confidence",
    .pace = MSENSE_FLOWING,
    .remembers = true,
    .check = check,
    .needs = needs,
    .most_rows = msense_one_row,
    .work = work,
    .run = run,
};

msense_status msense_add_confidence(msense_builder *builder, msense_matrix powers, size_t smoothing,
                                    size_t span, msense_error *error) {
    MSENSE_TRY(
        msense_require_matrix("powers", powers, powers.rows, msense_builder_width(builder), error));
    msense_stage stage = {
        .kind = &msense_confidence_stage,
        .setting = {[SMOOTHING] = msense_count(smoothing), [SPAN] = msense_count(span)}};
    msense_copy_table(builder, &stage, POWERS, powers.data, (uint64_t)powers.rows * powers.width);
    return msense_append(builder, stage, error);
}
