/* Changes the sample rate by a ratio of whole numbers, with a Kaiser-windowed sinc. */
#include "base/builder.h"
#include "base/history.h"
#include "kernels/kernels.h"
#include "msense/signal.h"
#include "signal/taper.h"

enum { UP, DOWN, LENGTH, RATE };
enum { TAPS };

enum { MAX_FACTOR = 1 << 24, MAX_TAPS = 1 << 25 };

/* Chosen together: the transition then ends at the lower Nyquist frequency, over 80 dB down. */
#define ZERO_CROSSINGS 48
#define CUTOFF 0.942
#define KAISER_BETA 8.4

static msense_polyphase filter_of(const msense_stage *stage) {
    return (msense_polyphase){stage->table[TAPS].data, stage->setting[LENGTH].count,
                              stage->setting[UP].count, stage->setting[DOWN].count};
}

static const char *check(msense_stage *stage) {
    const msense_polyphase filter = filter_of(stage);
    if (filter.up == 0 || filter.up > MAX_FACTOR || filter.down == 0 || filter.down > MAX_FACTOR)
        return "its ratio is out of range";
    if (filter.length == 0 || filter.length % MSENSE_TAP_MULTIPLE != 0 ||
        !msense_table_holds(stage, TAPS, (uint64_t)filter.up * filter.length))
        return MSENSE_WRONG_TABLE;
    stage->out.rate = stage->setting[RATE].real;
    stage->out.per_window = false;
    return NULL;
}

static msense_reach reach(const msense_stage *stage) {
    const size_t length = stage->setting[LENGTH].count;
    return (msense_reach){.span = length, .lead = length / 2 - 1, .trail = length / 2};
}

static uint64_t most_rows(const msense_stage *stage, uint64_t rows) {
    const msense_polyphase filter = filter_of(stage);
    return (rows + filter.length / 2) * filter.up / filter.down + 2;
}

/* What follows an extended signal of `rows` rows in the scratch, in floats from its start. */
typedef struct places {
    uint64_t scratch; /* the kernel's */
    uint64_t in;      /* of one channel on its own, where there are several */
    uint64_t out;
    uint64_t end;
} places;

static places places_for(const msense_stage *stage, uint64_t rows, size_t lanes) {
    const msense_polyphase filter = filter_of(stage);
    const bool several = stage->in[0].width > 1;
    places at = {.scratch = (rows * stage->in[0].width + lanes - 1) & -(uint64_t)lanes};
    at.in = at.scratch + msense_resample_scratch(&filter, lanes) * lanes;
    at.out = at.in + (several ? rows : 0);
    at.end = at.out + (several ? most_rows(stage, rows) : 0);
    return at;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    msense_needs total = msense_history_needs(stage, reach(stage), rows);
    const uint64_t extended = total.scratch / sizeof(float) / stage->in[0].width;
    total.scratch = places_for(stage, extended, lanes).end * sizeof(float);
    return total;
}

static uint64_t least_input(const msense_stage *stage, uint64_t rows) {
    return (rows - 1) * stage->setting[DOWN].count / stage->setting[UP].count + 1;
}

static uint64_t work(const msense_stage *stage) {
    const msense_polyphase filter = filter_of(stage);
    return 2 * (uint64_t)filter.length * filter.up * stage->in[0].width / filter.down;
}

static size_t run(const msense_call *call) {
    const msense_polyphase filter = filter_of(call->stage);
    const msense_matrix signal = msense_history_extend(call, reach(call->stage));
    uint32_t *phase = &((msense_history *)call->state)->own;

    /* Positions count 1 / up of an input row. */
    const uint64_t end = (uint64_t)msense_span_count(signal.rows, filter.length, 1) * filter.up;
    const size_t count = end > *phase ? (size_t)((end - *phase - 1) / filter.down + 1) : 0;
    const places at = places_for(call->stage, signal.rows, call->kernels->lanes);
    float *room = call->scratch;
    if (signal.width == 1)
        call->kernels->resample(&filter, *phase, signal.data, count, call->out, room + at.scratch);
    for (size_t c = 0; signal.width > 1 && c < signal.width && count > 0; c++) {
        for (size_t row = 0; row < signal.rows; row++)
            room[at.in + row] = signal.data[row * signal.width + c];
        call->kernels->resample(&filter, *phase, room + at.in, count, room + at.out,
                                room + at.scratch);
        for (size_t row = 0; row < count; row++)
            call->out[row * signal.width + c] = room[at.out + row];
    }
    const uint64_t next = *phase + (uint64_t)count * filter.down;
    *phase = (uint32_t)(next % filter.up);
    msense_history_keep(call, signal, (size_t)(next / filter.up));
    return count;
}

const msense_stage_kind msense_resample_stage = {
    .id = MSENSE_RESAMPLE_ID,
    .name = "resample",
    .pace = MSENSE_FLOWING,
    .check = check,
    .needs = needs,
    .most_rows = most_rows,
    .least_input = least_input,
    .work = work,
    .run = run,
};

/* The simplest fraction that is within a float's precision of `ratio`, by continued fractions. */
static void approximate(double ratio, double *up, double *down) {
    double before[2] = {1, 0};
    double rest = ratio;
    *up = floor(rest);
    *down = 1;
    while (fabs(*up / *down - ratio) > ratio * 0x1p-24) {
        rest = 1 / (rest - floor(rest));
        const double next[2] = {floor(rest) * *up + before[0], floor(rest) * *down + before[1]};
        before[0] = *up;
        before[1] = *down;
        *up = next[0];
        *down = next[1];
    }
}

/* Each phase sums to 1, so that a constant comes out as a constant. */
static void design(float *taps, size_t up, size_t length, double shrink) {
    const double centre = (double)length / 2 - 1;
    for (size_t phase = 0; phase < up; phase++, taps += length) {
        double sum = 0;
        for (size_t tap = 0; tap < length; tap++) {
            const double time = ((double)tap - centre - (double)phase / (double)up) * shrink;
            sum += taps[tap] = (float)(msense_sinc(CUTOFF * time) *
                                       msense_kaiser(time / ZERO_CROSSINGS, KAISER_BETA));
        }
        for (size_t tap = 0; tap < length; tap++)
            taps[tap] = (float)(taps[tap] / sum);
    }
}

msense_status msense_add_resample(msense_builder *builder, float rate, msense_error *error) {
    const double from = msense_builder_rate(builder);
    MSENSE_REQUIRE(from > 0, "resampling needs samples with a rate");
    MSENSE_REQUIRE(rate >= from / 4096 && rate <= from * 4096,
                   "rate must be within a factor of 4096 of the present %zu Hz", (size_t)from);
    builder->audio |= builder->current == 0; /* what is resampled as 16-bit integers is sound */
    if (rate == from)
        return MSENSE_OK;

    double up;
    double down;
    approximate(rate / from, &up, &down);
    const double shrink = up < down ? up / down : 1;
    const uint64_t length =
        msense_round_up((uint64_t)(2 * ZERO_CROSSINGS / shrink), MSENSE_TAP_MULTIPLE);
    MSENSE_REQUIRE(up * (double)length <= (double)MAX_TAPS,
                   "rate: its ratio to %zu Hz is %zu / %zu, too fine for a filter table",
                   (size_t)from, (size_t)up, (size_t)down);

    msense_stage stage = {.kind = &msense_resample_stage,
                          .setting = {[UP] = msense_count((uint64_t)up),
                                      [DOWN] = msense_count((uint64_t)down),
                                      [LENGTH] = msense_count(length),
                                      [RATE] = {.real = rate}}};
    float *taps = msense_new_table(builder, &stage, TAPS, (uint64_t)up * length);
    if (taps)
        design(taps, (size_t)up, (size_t)length, shrink);
    return msense_append(builder, stage, error);
}
