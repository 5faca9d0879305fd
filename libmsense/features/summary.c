/* Statistics of each column of a window. */
#include "base/builder.h"
#include "signal/abreast.h"

enum { STATISTICS };
enum { LAGS };

static msense_wanted wanted_of(const msense_stage *stage) {
    return (msense_wanted){stage->setting[STATISTICS].count, stage->table[LAGS].data,
                           stage->table[LAGS].size / 4};
}

static const char *check(msense_stage *stage) {
    const msense_wanted wanted = wanted_of(stage);
    if (wanted.statistics > MSENSE_ALL_STATISTICS ||
        !msense_table_is_below(stage, LAGS, MSENSE_MAX_WIDTH))
        return "a statistic or a lag is out of range";
    msense_give_one_row(stage, msense_wanted_count(&wanted) * stage->in[0].width);
    return NULL;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    const msense_wanted wanted = wanted_of(stage);
    return (msense_needs){.scratch = msense_summary_scratch(&wanted, rows) * lanes * sizeof(float) +
                                     msense_abreast_scratch(stage, rows, lanes)};
}

/* With sorting taken for a window of some hundreds of rows. */
static uint64_t work(const msense_stage *stage) {
    return 36 * (uint64_t)stage->in[0].width + 3 * (uint64_t)stage->out.width;
}

static void summarize(const msense_call *call, msense_matrix window, float *out, void *scratch) {
    const msense_wanted wanted = wanted_of(call->stage);
    const msense_runs one = {window.data, 1, window.rows, window.rows, window.width};
    call->kernels->summary(&wanted, one, out, scratch);
}

static size_t run(const msense_call *call) {
    const msense_wanted wanted = wanted_of(call->stage);
    const size_t done = msense_run_abreast(call, summarize);
    msense_runs rest = msense_call_windows(call);
    rest.data += done * rest.length * rest.channels;
    rest.count -= done;
    call->kernels->summary(&wanted, rest, call->out + done * call->stage->out.width, call->scratch);
    return 1;
}

const msense_stage_kind msense_summary_stage = {
    .id = MSENSE_SUMMARY_ID,
    .name = "summary",
    .pace = MSENSE_WHOLE_WINDOW,
    .takes_many = true,
    .check = check,
    .needs = needs,
    .most_rows = msense_one_row,
    .work = work,
    .run = run,
};

msense_status msense_add_statistics(msense_builder *builder, uint32_t statistics,
                                    const int32_t *lags, size_t lag_count, msense_error *error) {
    MSENSE_REQUIRE(statistics != 0 || lag_count > 0, "statistics: there must be one, or a lag");
    msense_stage stage = {.kind = &msense_summary_stage, .setting = {msense_count(statistics)}};
    msense_copy_table(builder, &stage, LAGS, lags, lag_count);
    return msense_append(builder, stage, error);
}

msense_status msense_add_summary(msense_builder *builder, msense_error *error) {
    return msense_add_statistics(builder, MSENSE_SUMMARY, NULL, 0, error);
}
