/* A cascade of second-order sections, run forwards as rows come or both ways over a window. */
#include "signal/iir.h"

#include "kernels/kernels.h"

enum { STEADY, PADDING };
enum { SECTIONS };

typedef struct state {
    uint32_t position; /* wraps around harmlessly */
    bool started;
    float integrators[];
} state;

static size_t section_count(const msense_stage *stage) {
    return stage->table[SECTIONS].size / sizeof(msense_section);
}

static uint64_t integrator_bytes(const msense_stage *stage) {
    return 2 * (uint64_t)section_count(stage) * stage->out.width * sizeof(float);
}

static const char *check(msense_stage *stage) {
    const bool valid =
        section_count(stage) > 0 && stage->setting[PADDING].count <= MSENSE_MAX_WIDTH;
    return valid ? NULL : MSENSE_WRONG_TABLE;
}

static uint64_t work(const msense_stage *stage) {
    return 16 * (uint64_t)section_count(stage) * stage->out.width;
}

/* The state that a signal which had always been `row` would have left. */
static msense_cascade settled(const msense_stage *stage, const float *row, float *integrators) {
    const msense_cascade cascade = {stage->table[SECTIONS].data, section_count(stage), integrators,
                                    0};
    const size_t width = stage->out.width;
    for (size_t channel = 0; channel < width; channel++) {
        float level = row[channel];
        for (size_t i = 0; i < cascade.count; i++) {
            integrators[2 * i * width + channel] = 0;
            integrators[(2 * i + 1) * width + channel] = level;
            level *= cascade.sections[i].mix[2];
        }
    }
    return cascade;
}

static msense_needs causal_needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    return (msense_needs){.state = sizeof(state) + integrator_bytes(stage)};
}

static size_t run_causal(const msense_call *call) {
    const msense_stage *stage = call->stage;
    state *kept = call->state;
    if (call->rows == 0)
        return 0;
    if (stage->setting[STEADY].count && !kept->started)
        settled(stage, call->in[0], kept->integrators);
    const msense_cascade cascade = {stage->table[SECTIONS].data, section_count(stage),
                                    kept->integrators, kept->position};
    call->kernels->iir(&cascade, msense_call_rows(call), (ptrdiff_t)stage->out.width, call->out);
    kept->position += (uint32_t)call->rows;
    kept->started = true;
    return call->rows;
}

const msense_stage_kind msense_iir_stage = {
    .id = MSENSE_IIR_ID,
    .name = "iir",
    .pace = MSENSE_FLOWING,
    .check = check,
    .needs = causal_needs,
    .work = work,
    .run = run_causal,
};

static msense_needs zero_phase_needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    (void)rows;
    (void)lanes;
    const uint64_t padding_rows = (uint64_t)stage->setting[PADDING].count + 1;
    return (msense_needs){.scratch = integrator_bytes(stage) +
                                     padding_rows * stage->out.width * sizeof(float)};
}

static uint64_t zero_phase_work(const msense_stage *stage) {
    return 2 * work(stage);
}

/* Writes the end row, then `count` rows that go on beyond it as the signal's mirror image turned
 * upside down. `inward` is the stride from that row into the signal. */
static void extend(const float *end, ptrdiff_t inward, size_t count, size_t width, float *out) {
    for (size_t row = 0; row <= count; row++)
        for (size_t i = 0; i < width; i++)
            *out++ = end[i] + (end[i] - (end + (ptrdiff_t)row * inward)[i]);
}

/* Filters `rows` rows from `in` on, which lie `stride` floats apart, and keeps count of them. */
static void pass(const msense_call *call, msense_cascade *cascade, const float *in, size_t rows,
                 ptrdiff_t stride, float *out) {
    call->kernels->iir(cascade, (msense_matrix){in, rows, call->stage->out.width}, stride, out);
    cascade->position += rows;
}

/* As SciPy's sosfiltfilt: each pass starts settled on an extension of the signal. */
static size_t run_zero_phase(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const size_t width = stage->out.width;
    const ptrdiff_t forward = (ptrdiff_t)width;
    const size_t padding = msense_min(stage->setting[PADDING].count, call->rows - 1);
    const size_t last = (call->rows - 1) * width;
    float *extension = call->scratch;
    float *far_end = extension + padding * width;
    float *integrators = far_end + width;

    extend(call->in[0], forward, padding, width, extension);
    msense_cascade cascade = settled(stage, far_end, integrators);
    pass(call, &cascade, far_end, padding, -forward, far_end);
    pass(call, &cascade, call->in[0], call->rows, forward, call->out);
    extend(call->in[0] + last, -forward, padding, width, extension);
    pass(call, &cascade, extension + width, padding, forward, extension + width);

    cascade = settled(stage, padding > 0 ? far_end : call->out, integrators);
    pass(call, &cascade, far_end, padding, -forward, far_end);
    pass(call, &cascade, call->out + last, call->rows, -forward, call->out + last);
    return call->rows;
}

const msense_stage_kind msense_zero_phase_stage = {
    .id = MSENSE_ZERO_PHASE_ID,
    .name = "zero-phase",
    .pace = MSENSE_WHOLE_WINDOW,
    .check = check,
    .needs = zero_phase_needs,
    .work = zero_phase_work,
    .run = run_zero_phase,
};

static msense_section to_state_variable(msense_analog analog) {
    const double gain = sqrt(analog.square);
    const double per_q = analog.damping / gain;
    return (msense_section){.gain = (float)gain,
                            .feedback = (float)(gain / (1 + gain * (gain + per_q))),
                            .damping = (float)(gain + per_q),
                            .mix = {(float)(analog.high / gain), (float)(analog.band / gain),
                                    (float)(analog.low / analog.square)}};
}

msense_status msense_add_sections(msense_builder *builder, const msense_analog *sections,
                                  size_t count, size_t poles, msense_phase phase,
                                  msense_error *error) {
    MSENSE_REQUIRE((unsigned)phase <= MSENSE_ZERO_PHASE, "phase is unknown");
    msense_stage stage = {.kind = &msense_iir_stage,
                          .setting = {[STEADY] = msense_count(phase == MSENSE_STEADY)}};
    if (phase == MSENSE_ZERO_PHASE) {
        stage.kind = &msense_zero_phase_stage;
        stage.setting[PADDING] = msense_count(3 * (poles + 1));
    }
    msense_section *table = msense_new_table(builder, &stage, SECTIONS, count * sizeof *table / 4);
    for (size_t i = 0; table && i < count; i++)
        table[i] = to_state_variable(sections[i]);
    return msense_append(builder, stage, error);
}
