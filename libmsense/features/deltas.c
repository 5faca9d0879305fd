/* Appends time derivatives to each row. */
#include "base/builder.h"
#include "base/history.h"
#include "kernels/kernels.h"
#include "msense/features.h"

enum { ORDER, SPAN };
enum { TAPS };

enum { MAX_ORDER = 4, MAX_REACH = 100 };

static const char *check(msense_stage *stage) {
    const uint64_t order = stage->setting[ORDER].count;
    const uint32_t span = stage->setting[SPAN].count;
    if (order == 0 || span % 2 == 0 || !msense_table_holds(stage, TAPS, order * span))
        return MSENSE_WRONG_TABLE;
    stage->out.width = msense_width((order + 1) * stage->in[0].width);
    return msense_width(span) ? NULL : "its span is out of range";
}

static msense_reach reach_of(const msense_stage *stage) {
    const size_t span = stage->setting[SPAN].count;
    return (msense_reach){.span = span, .lead = span / 2, .trail = span / 2, .repeat = true};
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)lanes;
    return msense_history_needs(stage, reach_of(stage), rows);
}

static uint64_t most_rows(const msense_stage *stage, uint64_t rows) {
    return rows + stage->setting[SPAN].count / 2;
}

static uint64_t work(const msense_stage *stage) {
    return 3 * (uint64_t)(stage->table[TAPS].size / 4) * stage->in[0].width;
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const size_t span = stage->setting[SPAN].count;
    const msense_matrix rows = msense_history_extend(call, reach_of(stage));
    const size_t count = msense_span_count(rows.rows, span, 1);
    call->kernels->deltas(rows, stage->table[TAPS].data, stage->setting[ORDER].count, span,
                          call->out);
    msense_history_keep(call, rows, count);
    return count;
}

const msense_stage_kind msense_deltas_stage = {
    .id = MSENSE_DELTAS_ID,
    .name = "deltas",
    .pace = MSENSE_FLOWING,
    .check = check,
    .needs = needs,
    .most_rows = most_rows,
    .work = work,
    .run = run,
};

msense_status msense_add_deltas(msense_builder *builder, size_t order, size_t reach,
                                msense_error *error) {
    MSENSE_REQUIRE(order >= 1 && order <= MAX_ORDER, "order must be from 1 to %zu",
                   (size_t)MAX_ORDER);
    MSENSE_REQUIRE(reach >= 1 && reach <= MAX_REACH, "reach must be from 1 to %zu",
                   (size_t)MAX_REACH);
    const size_t span = 2 * order * reach + 1;
    msense_stage stage = {.kind = &msense_deltas_stage,
                          .setting = {[ORDER] = msense_count(order), [SPAN] = msense_count(span)}};
    float *taps = msense_new_table(builder, &stage, TAPS, order * span);
    if (!taps)
        return msense_out_of_memory(error);

    /* A derivative's taps are those of the one before, convolved with a least-squares slope. */
    const double squares = (double)(reach * (reach + 1) * (2 * reach + 1)) / 3;
    for (size_t derivative = 0; derivative < order; derivative++, taps += span)
        for (size_t tap = reach; tap + reach < span; tap++) {
            const double before = derivative > 0 ? (taps - span)[tap] : (double)(tap == span / 2);
            for (size_t k = 0; k <= 2 * reach; k++)
                taps[tap + k - reach] += (float)(before * ((double)k - (double)reach) / squares);
        }
    return msense_append(builder, stage, error);
}
