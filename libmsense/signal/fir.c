/* A filter with a finite response, designed as a tapered sinc. */
#include "base/history.h"
#include "kernels/kernels.h"
#include "signal/iir.h"
#include "signal/taper.h"

enum { AHEAD, REPEAT };
enum { TAPS }; /* from the oldest row to the newest */

enum { MAX_TAPS = 1 << 20 };

static size_t length_of(const msense_stage *stage) {
    return stage->table[TAPS].size / 4;
}

static const char *check(msense_stage *stage) {
    return stage->setting[AHEAD].count < length_of(stage) ? NULL : MSENSE_WRONG_TABLE;
}

static msense_reach reach(const msense_stage *stage) {
    const size_t ahead = stage->setting[AHEAD].count;
    return (msense_reach){length_of(stage), length_of(stage) - 1 - ahead, ahead,
                          stage->setting[REPEAT].count != 0};
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)lanes;
    return msense_history_needs(stage, reach(stage), rows);
}

static uint64_t most_rows(const msense_stage *stage, uint64_t rows) {
    return rows + stage->setting[AHEAD].count;
}

static uint64_t work(const msense_stage *stage) {
    return 2 * (uint64_t)length_of(stage) * stage->out.width;
}

static size_t run(const msense_call *call) {
    const size_t length = length_of(call->stage);
    const msense_matrix signal = msense_history_extend(call, reach(call->stage));
    const size_t count = msense_span_count(signal.rows, length, 1);
    call->kernels->fir(call->stage->table[TAPS].data, length, signal, call->out);
    msense_history_keep(call, signal, count);
    return count;
}

const msense_stage_kind msense_fir_stage = {
    .id = MSENSE_FIR_ID,
    .name = "fir",
    .pace = MSENSE_FLOWING,
    .check = check,
    .needs = needs,
    .most_rows = most_rows,
    .work = work,
    .run = run,
};

/* Edges are shares of half the rate. The gain is made exactly 1 within the first passband. */
static void design(double low, double high, bool stop, msense_taper taper, size_t length,
                   float *taps) {
    const double unit_at = stop || low == 0 ? 0 : high == 1 ? 1 : (low + high) / 2;
    double gain = 0;
    for (size_t n = 0; n < length; n++) {
        const double time = (double)n - (double)(length - 1) / 2;
        const double passed = high * msense_sinc(high * time) - low * msense_sinc(low * time);
        taps[n] = (float)((stop ? msense_sinc(time) - passed : passed) *
                          msense_taper_at(taper, n, length - 1));
        gain += taps[n] * cos(MSENSE_PI * unit_at * time);
    }
    for (size_t n = 0; n < length; n++)
        taps[n] = (float)(taps[n] / gain);
}

msense_status msense_add_fir(msense_builder *builder, const msense_band *band, size_t taps,
                             msense_taper taper, msense_phase phase, msense_error *error) {
    MSENSE_TRY(msense_check_band(builder, band, error));
    const double nyquist = msense_builder_rate(builder) / 2;
    const double low = band->low_hz / nyquist;
    const double high = band->high_hz == 0 ? 1 : band->high_hz / nyquist;
    if (taps == 0) {
        double narrowest = high - low;
        narrowest = low > 0 && low < narrowest ? low : narrowest;
        narrowest = high < 1 && 1 - high < narrowest ? 1 - high : narrowest;
        const double enough = 6.6 / narrowest; /* Hamming's transition is 3.3 x rate / taps wide */
        MSENSE_REQUIRE(enough < (double)MAX_TAPS,
                       "the band is too narrow, or too near 0 or half the rate, "
                       "for an FIR filter of 2^20 taps");
        taps = (size_t)enough | 1;
    }
    MSENSE_REQUIRE(taps % 2 == 1 && taps >= 3 && taps <= MAX_TAPS,
                   "taps must be odd and from 3 to 2^20, not %zu", taps);
    MSENSE_REQUIRE((unsigned)taper <= MSENSE_POVEY, "taper is unknown");
    MSENSE_REQUIRE((unsigned)phase <= MSENSE_ZERO_PHASE, "phase is unknown");

    msense_stage stage = {
        .kind = &msense_fir_stage,
        .setting = {[AHEAD] = msense_count(phase == MSENSE_ZERO_PHASE ? taps / 2 : 0),
                    [REPEAT] = msense_count(phase != MSENSE_CAUSAL)}};
    float *table = msense_new_table(builder, &stage, TAPS, taps);
    if (table)
        design(low, high, band->stop, taper, taps, table);
    return msense_append(builder, stage, error);
}
