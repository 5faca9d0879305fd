/* Turns the records of one channel back into rows. */
#include "signal/receive.h"

#include "msense/offload.h"

enum { CHANNEL, WIDTH, RATE, GATED, PER_WINDOW };

typedef struct state {
    uint32_t channel; /* of the present record */
    uint32_t left;    /* numbers in it */
    uint32_t held;    /* numbers of `row` */
    float row[];
} state;

static const char *check(msense_stage *stage) {
    const msense_setting *setting = stage->setting;
    if (stage->in[0].width != 1 || !msense_input_is_valid(setting[WIDTH].count, setting[RATE].real))
        return "it needs one column of records, and a width and a rate within range";
    stage->out.width = setting[WIDTH].count;
    stage->out.rate = setting[RATE].real;
    stage->out.gated = setting[GATED].count;
    stage->out.per_window = setting[PER_WINDOW].count;
    return NULL;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    return (msense_needs){.state = sizeof(state) + stage->out.width * sizeof(float)};
}

static uint64_t most_rows(const msense_stage *stage, uint64_t rows) {
    return stage->out.per_window ? 1 : rows / stage->out.width + 1;
}

/* Returns the number of floats written, which make whole rows. */
static size_t take(const msense_call *call, const float *numbers, size_t count, float *out) {
    state *record = call->state;
    const size_t width = call->stage->out.width;
    const size_t whole = call->stage->out.per_window ? 0 : (record->held + count) / width * width;
    if (whole > 0) {
        const size_t fresh = whole - record->held;
        msense_copy(out, record->row, record->held);
        msense_copy(out + record->held, numbers, fresh);
        record->held = 0;
        numbers += fresh;
        count -= fresh;
    }
    count = msense_min(count, width - record->held);
    msense_copy(record->row + record->held, numbers, count);
    record->held += (uint32_t)count;
    return whole;
}

static size_t run(const msense_call *call) {
    state *record = call->state;
    const size_t width = call->stage->out.width;
    size_t written = 0;
    for (size_t at = 0; at < call->rows;) {
        if (record->left == 0) {
            const float number = call->in[0][at++];
            const uint32_t header = number >= 0 && number < 0x1p24F ? (uint32_t)number : 0;
            record->channel = header / MSENSE_RECORD_LIMIT;
            record->left = header % MSENSE_RECORD_LIMIT;
        }
        const size_t count = msense_min(record->left, call->rows - at);
        if (record->channel == call->stage->setting[CHANNEL].count)
            written += take(call, call->in[0] + at, count, call->out + written);
        record->left -= (uint32_t)count;
        at += count;
    }
    /* A window's only row comes with its end, where a later stage can pair it with another's. */
    if (!call->last || record->held < width)
        return written / width;
    msense_copy(call->out, record->row, width);
    return 1;
}

const msense_stage_kind msense_receive_stage = {
    .id = MSENSE_RECEIVE_ID,
    .name = "receive",
    .pace = MSENSE_FLOWING,
    .check = check,
    .needs = needs,
    .most_rows = most_rows,
    .run = run,
};

msense_status msense_add_receive(msense_builder *builder, size_t channel, msense_shape shape,
                                 msense_error *error) {
    const msense_stage stage = {.kind = &msense_receive_stage,
                                .setting = {[CHANNEL] = msense_count(channel),
                                            [WIDTH] = msense_count(shape.width),
                                            [RATE] = {.real = shape.rate},
                                            [GATED] = msense_count(shape.gated),
                                            [PER_WINDOW] = msense_count(shape.per_window)}};
    return msense_append(builder, stage, error);
}
