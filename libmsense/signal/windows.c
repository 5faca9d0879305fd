/* Cuts a stream into sliding windows. */
#include "base/builder.h"
#include "msense/signal.h"

enum { LENGTH, HOP };

typedef struct state {
    uint32_t held;
    uint32_t skip; /* rows still to be passed over, where the hop is longer than a window */
    float rows[];
} state;

static const char *check(msense_stage *stage) {
    stage->cut = (msense_cut){stage->setting[LENGTH].count, stage->setting[HOP].count};
    if (!msense_width(stage->cut.length) || !msense_width(stage->cut.hop))
        return "length and hop must be from 1 to MSENSE_MAX_WIDTH";
    if (stage->in[0].gated || stage->in[0].cutter != 0)
        return "it must come before any gate and any other windows, or its times would be wrong";
    stage->out.meaning = stage->in[0].meaning;
    stage->out.per_window = false;
    return NULL;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    return (msense_needs){.state = sizeof(state) +
                                   (uint64_t)stage->cut.length * stage->out.width * sizeof(float)};
}

static uint64_t most_rows(const msense_stage *stage, uint64_t rows) {
    return (rows / stage->cut.hop + 1) * stage->cut.length;
}

static uint64_t least_input(const msense_stage *stage, uint64_t rows) {
    return rows > stage->cut.length ? UINT32_MAX : stage->cut.length;
}

/* Copies `count` rows from `first` on, where the rows that are held come before the call's. */
static void copy_rows(const msense_call *call, size_t first, size_t count, float *out) {
    const state *window = call->state;
    const size_t width = call->stage->out.width;
    const size_t old = first < window->held ? msense_min(window->held - first, count) : 0;
    if (old > 0)
        memmove(out, window->rows + first * width, old * width * sizeof *out);
    if (count > old)
        msense_copy(out + old * width, call->in[0] + (first + old - window->held) * width,
                    (count - old) * width);
}

static size_t run(const msense_call *call) {
    state *window = call->state;
    const msense_cut cut = call->stage->cut;
    const size_t total = window->held + call->rows;
    size_t first = window->skip;
    size_t written = 0;
    for (; first + cut.length <= total; first += cut.hop, written += cut.length)
        copy_rows(call, first, cut.length, call->out + written * call->stage->out.width);
    const size_t kept = first < total ? total - first : 0;
    copy_rows(call, first, kept, window->rows);
    window->held = (uint32_t)kept;
    window->skip = (uint32_t)(first + kept - total);
    return written;
}

const msense_stage_kind msense_windows_stage = {
    .id = MSENSE_WINDOWS_ID,
    .name = "windows",
    .pace = MSENSE_FLOWING,
    .check = check,
    .needs = needs,
    .most_rows = most_rows,
    .least_input = least_input,
    .run = run,
};

msense_status msense_add_windows(msense_builder *builder, size_t length, size_t hop,
                                 msense_error *error) {
    const msense_stage stage = {
        .kind = &msense_windows_stage,
        .setting = {[LENGTH] = msense_count(length), [HOP] = msense_count(hop)}};
    return msense_append(builder, stage, error);
}
