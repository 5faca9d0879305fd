/* Welch's estimate of the power spectrum. It sums the segments as they pass, so unlike most stages
 * that give one row for a window, it needs no room for the window. */
#include "base/history.h"
#include "signal/abreast.h"
#include "signal/spectrum.h"

enum { HOP = MSENSE_SPECTRUM_SETTINGS, SCALE };

/* The state is the sums and then the history, whose own count is that of the segments. The scratch
 * is the kernel's, and then the history's. */

static const char *check(msense_stage *stage) {
    if (!msense_holds_spectrum(stage) || !msense_width(stage->setting[HOP].count))
        return MSENSE_WRONG_TABLE;
    msense_give_one_row(stage, (uint64_t)msense_bin_count(stage) * stage->in[0].width);
    return NULL;
}

static msense_reach reach(const msense_stage *stage) {
    return (msense_reach){.span = msense_taper_length(stage)};
}

static uint64_t sum_count(const msense_stage *stage, size_t lanes) {
    return (uint64_t)msense_bin_count(stage) * msense_sums_stride(stage->in[0].width, lanes);
}

/* Vectors need many segments at once to fill their lanes. Without them, memory matters more. */
static uint64_t rows_at_once(const msense_stage *stage, uint64_t rows, size_t lanes) {
    const uint64_t enough = (uint64_t)lanes * stage->setting[HOP].count;
    return lanes <= 2 && enough < rows ? enough : rows;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    const msense_needs history =
        msense_history_needs(stage, reach(stage), rows_at_once(stage, rows, lanes));
    return (msense_needs){sum_count(stage, lanes) * sizeof(float) + history.state,
                          msense_spectrum_needs(stage, rows, lanes).scratch + history.scratch +
                              msense_abreast_scratch(stage, rows, lanes)};
}

static uint64_t least_input(const msense_stage *stage, uint64_t rows) {
    (void)rows;
    return msense_taper_length(stage);
}

static uint64_t work(const msense_stage *stage) {
    return msense_spectrum_work(stage) * stage->in[0].width / stage->setting[HOP].count;
}

/* Bins that have a mirror image among the negative frequencies count twice. */
static void write_density(const msense_call *call, const float *sums, size_t channels,
                          size_t segments, float *out) {
    const msense_stage *stage = call->stage;
    const size_t stride = msense_sums_stride(channels, call->kernels->lanes);
    const float scale = stage->setting[SCALE].real / (float)segments;
    for (size_t bin = 0; bin < msense_bin_count(stage); bin++) {
        const bool alone = bin == 0 || 2 * bin == stage->setting[MSENSE_FFT_LENGTH].count;
        for (size_t i = 0; i < channels; i++)
            out[bin * channels + i] = sums[bin * stride + i] * (alone ? scale : 2 * scale);
    }
}

/* Returns how many whole segments the signal has. */
static size_t add_segments(const msense_call *call, msense_matrix signal, float *sums,
                           void *scratch) {
    const msense_spectrum spectrum = msense_spectrum_of(call->stage);
    const size_t length = msense_taper_length(call->stage);
    const size_t hop = call->stage->setting[HOP].count;
    const msense_runs runs = {signal.data, msense_span_count(signal.rows, length, hop), length, hop,
                              signal.width};
    call->kernels->add_powers(&spectrum, runs, sums, scratch);
    return runs.count;
}

/* Its channels fill whole vectors, so the sums can lie where the results will. */
static void estimate(const msense_call *call, msense_matrix window, float *out, void *scratch) {
    memset(out, 0, msense_bin_count(call->stage) * window.width * sizeof *out);
    write_density(call, out, window.width, add_segments(call, window, out, scratch), out);
}

static size_t run_window(const msense_call *call, const float *in, float *out) {
    const msense_stage *stage = call->stage;
    const size_t lanes = call->kernels->lanes;
    float *sums = call->state;
    msense_call rest = *call;
    rest.state = sums + sum_count(stage, lanes);
    rest.scratch = (uint8_t *)call->scratch + msense_spectrum_needs(stage, 0, lanes).scratch;
    uint32_t *segments = &((msense_history *)rest.state)->own;

    for (size_t done = 0; done < call->rows; done += rest.rows) {
        rest.in[0] = in + done * stage->in[0].width;
        rest.rows = (size_t)rows_at_once(stage, call->rows - done, lanes);
        const msense_matrix signal = msense_history_extend(&rest, reach(stage));
        const size_t count = add_segments(call, signal, sums, call->scratch);
        msense_history_keep(&rest, signal, count * stage->setting[HOP].count);
        *segments += (uint32_t)count;
    }
    if (!call->last || *segments == 0)
        return 0;
    write_density(call, sums, stage->in[0].width, *segments, out);
    return 1;
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    if (call->windows == 1)
        return run_window(call, call->in[0], call->out);
    if (call->rows < msense_taper_length(stage))
        return 0;
    for (size_t i = msense_run_abreast(call, estimate); i < call->windows; i++) {
        memset(call->state, 0,
               (size_t)sum_count(stage, call->kernels->lanes) * sizeof(float) +
                   sizeof(msense_history));
        run_window(call, call->in[0] + i * call->rows * stage->in[0].width,
                   call->out + i * stage->out.width);
    }
    return 1;
}

const msense_stage_kind msense_welch_stage = {
    .id = MSENSE_WELCH_ID,
    .name = "welch",
    .pace = MSENSE_FLOWING,
    .takes_many = true,
    .check = check,
    .needs = needs,
    .most_rows = msense_one_row,
    .least_input = least_input,
    .work = work,
    .run = run,
};

msense_status msense_add_welch(msense_builder *builder, const msense_spectrum_config *config,
                               msense_error *error) {
    MSENSE_REQUIRE(msense_builder_rate(builder) > 0, "Welch's method needs samples with a rate");
    msense_stage stage = {.kind = &msense_welch_stage};
    msense_spectrum_config settled = *config;
    float *taper;
    MSENSE_TRY(msense_set_spectrum(builder, &stage, &settled, &taper, error));
    double energy = 0;
    for (size_t n = 0; n < settled.length; n++)
        energy += (double)taper[n] * taper[n];
    stage.setting[HOP] = msense_count(settled.hop);
    stage.setting[SCALE].real = (float)(1 / (energy * msense_builder_rate(builder)));
    return msense_append(builder, stage, error);
}
