/* Cuts a signal into overlapping frames. */
#include "base/builder.h"
#include "base/history.h"
#include "msense/signal.h"

enum { LENGTH, HOP, LEAD, TRAIL };

static const char *check(msense_stage *stage) {
    const uint32_t length = stage->setting[LENGTH].count;
    const uint32_t hop = stage->setting[HOP].count;
    if (!msense_width(length) || !msense_width(hop))
        return "length and hop must be from 1 to MSENSE_MAX_WIDTH";
    if ((uint64_t)stage->setting[LEAD].count + stage->setting[TRAIL].count >= length)
        return "its context is longer than a frame";
    stage->out.width = msense_width((uint64_t)length * stage->in[0].width);
    stage->out.rate /= (float)hop;
    return NULL;
}

static msense_reach reach(const msense_stage *stage) {
    return (msense_reach){stage->setting[LENGTH].count, stage->setting[LEAD].count,
                          stage->setting[TRAIL].count, true};
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)lanes;
    return msense_history_needs(stage, reach(stage), rows);
}

static uint64_t most_rows(const msense_stage *stage, uint64_t rows) {
    return (rows + stage->setting[TRAIL].count) / stage->setting[HOP].count + 1;
}

static uint64_t least_input(const msense_stage *stage, uint64_t rows) {
    const uint32_t made_up = stage->setting[LEAD].count + stage->setting[TRAIL].count;
    return stage->setting[LENGTH].count - made_up + (rows - 1) * stage->setting[HOP].count;
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const size_t hop = stage->setting[HOP].count;
    const msense_matrix signal = msense_history_extend(call, reach(stage));
    const size_t frames = msense_span_count(signal.rows, stage->setting[LENGTH].count, hop);
    for (size_t frame = 0; frame < frames; frame++)
        msense_copy(call->out + frame * stage->out.width, signal.data + frame * hop * signal.width,
                    stage->out.width);
    msense_history_keep(call, signal, frames * hop);
    return frames;
}

const msense_stage_kind msense_frames_stage = {
    .id = MSENSE_FRAMES_ID,
    .name = "frames",
    .pace = MSENSE_FLOWING,
    .check = check,
    .needs = needs,
    .most_rows = most_rows,
    .least_input = least_input,
    .run = run,
};

msense_status msense_add_frames(msense_builder *builder, size_t length, size_t hop,
                                msense_error *error) {
    const msense_stage stage = {
        .kind = &msense_frames_stage,
        .setting = {[LENGTH] = msense_count(length), [HOP] = msense_count(hop)}};
    return msense_append(builder, stage, error);
}

msense_status msense_add_context(msense_builder *builder, size_t past, size_t future,
                                 msense_error *error) {
    MSENSE_REQUIRE(past < MSENSE_MAX_WIDTH && future < MSENSE_MAX_WIDTH,
                   "past or future is too long");
    const msense_stage stage = {.kind = &msense_frames_stage,
                                .setting = {[LENGTH] = msense_count(past + 1 + future),
                                            [HOP] = msense_count(1),
                                            [LEAD] = msense_count(past),
                                            [TRAIL] = msense_count(future)}};
    return msense_append(builder, stage, error);
}
