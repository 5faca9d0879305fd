/* A notch for short windows. A recursive one rings at the start of each, which looks like a burst
 * of muscle; fitting the sinusoid by least squares and taking it off leaves no such trace. */
#include "base/builder.h"
#include "msense/artefacts.h"

enum { COSINE, SINE, BLOCK }; /* of the angle from row to row; the rows in a second */

/* The cosine and the sine at one row, or a number that goes with each. */
typedef struct pair {
    float c;
    float s;
} pair;

static const char *check(msense_stage *stage) {
    return stage->setting[BLOCK].count > 0 ? NULL : "its blocks must have rows";
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    return (msense_needs){.scratch = stage->in[0].width * sizeof(pair)};
}

static uint64_t work(const msense_stage *stage) {
    return 9 * (uint64_t)stage->in[0].width;
}

static pair turned(pair wave, pair step) {
    return (pair){wave.c * step.c - wave.s * step.s, wave.s * step.c + wave.c * step.s};
}

static pair mean_of_wave(pair step, size_t rows) {
    pair sum = {0, 0};
    pair wave = {1, 0};
    for (size_t row = 0; row < rows; row++, wave = turned(wave, step))
        sum = (pair){sum.c + wave.c, sum.s + wave.s};
    return (pair){sum.c / (float)rows, sum.s / (float)rows};
}

/* Writes each channel's amplitudes of the cosine and the sine. The waves are taken about their
 * means and the samples about the first, so that an offset adds nothing. */
static void fit(msense_matrix block, pair step, float *restrict cosines, float *restrict sines) {
    const pair mean = mean_of_wave(step, block.rows);
    float cc = 0;
    float cs = 0;
    float ss = 0;
    for (size_t i = 0; i < block.width; i++)
        cosines[i] = sines[i] = 0;
    pair wave = {1, 0};
    for (size_t row = 0; row < block.rows; row++, wave = turned(wave, step)) {
        const pair w = {wave.c - mean.c, wave.s - mean.s};
        cc += w.c * w.c;
        cs += w.c * w.s;
        ss += w.s * w.s;
        for (size_t i = 0; i < block.width; i++) {
            const float x = block.data[row * block.width + i] - block.data[i];
            cosines[i] += w.c * x;
            sines[i] += w.s * x;
        }
    }
    /* Too few rows cannot tell the two waves apart, and are left as they are. */
    const float determinant = cc * ss - cs * cs;
    const float inverse = determinant > 1 ? 1 / determinant : 0;
    for (size_t i = 0; i < block.width; i++) {
        const pair sums = {cosines[i], sines[i]};
        cosines[i] = (ss * sums.c - cs * sums.s) * inverse;
        sines[i] = (cc * sums.s - cs * sums.c) * inverse;
    }
}

static void take_off(msense_matrix block, pair step, const float *cosines, const float *sines,
                     float *restrict out) {
    pair wave = {1, 0};
    for (size_t row = 0; row < block.rows; row++, wave = turned(wave, step))
        for (size_t i = 0, at = row * block.width; i < block.width; i++, at++)
            out[at] = block.data[at] - (wave.c * cosines[i] + wave.s * sines[i]);
}

/* Mains drifts, so each second has a fit of its own. The last takes what is left over too. */
static size_t run(const msense_call *call) {
    const msense_setting *setting = call->stage->setting;
    const pair step = {setting[COSINE].real, setting[SINE].real};
    const size_t width = call->stage->out.width;
    float *cosines = call->scratch;
    for (size_t first = 0, rows; first < call->rows; first += rows) {
        const size_t left = call->rows - first;
        rows = left / 2 < setting[BLOCK].count ? left : setting[BLOCK].count;
        const msense_matrix block = {call->in[0] + first * width, rows, width};
        fit(block, step, cosines, cosines + width);
        take_off(block, step, cosines, cosines + width, call->out + first * width);
    }
    return call->rows;
}

const msense_stage_kind msense_hum_stage = {
    .id = MSENSE_HUM_ID,
    .name = "hum",
    .pace = MSENSE_WHOLE_WINDOW,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

msense_status msense_add_hum_notch(msense_builder *builder, float hz, msense_error *error) {
    size_t second;
    MSENSE_TRY(msense_rows_in(builder, "a notch", 1000, &second, error));
    const double turns = (double)hz / msense_builder_rate(builder);
    MSENSE_REQUIRE(turns > 0 && turns < 0.5, "hz must lie between 0 and half the rate");
    const msense_stage stage = {.kind = &msense_hum_stage,
                                .setting = {[COSINE] = {.real = (float)cos(2 * MSENSE_PI * turns)},
                                            [SINE] = {.real = (float)sin(2 * MSENSE_PI * turns)},
                                            [BLOCK] = msense_count(second)}};
    return msense_append(builder, stage, error);
}
