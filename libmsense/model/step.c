/* The executor. In one step, each stage in turn takes all rows that its inputs have. */
#include "model/checks.h"
#include "model/stream.h"

/* The rows of a flow that lie in one window. */
typedef struct piece {
    const float *data;
    size_t rows;
    bool last;
} piece;

/* A piece for each end, and one for any rows after them. */
static size_t piece_count(const msense_flow *flow) {
    const size_t ended_rows = flow->end_count > 0 ? flow->ends[flow->end_count - 1] : 0;
    return flow->end_count + (flow->rows > ended_rows);
}

static piece piece_at(const msense_flow *flow, size_t index, size_t width) {
    const bool last = index < flow->end_count;
    const size_t start = index > 0 ? flow->ends[index - 1] : 0;
    return (piece){flow->data + start * width, (last ? flow->ends[index] : flow->rows) - start,
                   last};
}

/* Gathers a window that comes in several pieces; one that comes whole is used where it lies.
 * Returns no rows until the window ends. */
static piece whole_window(msense_station *station, piece part, size_t width) {
    if (part.last && station->held == 0)
        return part;
    msense_copy(station->window + station->held * width, part.data, part.rows * width);
    const size_t rows = station->held + part.rows;
    station->held = part.last ? 0 : rows;
    return (piece){station->window, part.last ? rows : 0, part.last};
}

/* How many windows from `index` on lie whole in the flow and have that many rows each. */
static size_t equal_windows(const msense_flow *flow, size_t index, size_t rows) {
    size_t count = 1;
    while (index + count < flow->end_count &&
           flow->ends[index + count] - flow->ends[index + count - 1] == rows)
        count++;
    return count;
}

/* Helium's vectors flush denormals, which would change a result. A call that met one is repeated
 * in plain floats, and a stage with state, which cannot be repeated, never uses them. */
static size_t run_call(const msense_call *call) {
    const msense_stage_kind *kind = call->stage->kind;
#if defined(MSENSE_HELIUM)
    if (kind->pace != MSENSE_FLOWING) {
        msense_flushed_denormals();
        const size_t rows = kind->run(call);
        if (!msense_flushed_denormals() || call->kernels != &msense_helium_kernels)
            return rows;
    }
    msense_call plain = *call;
    plain.kernels = &msense_scalar_kernels;
    return kind->run(&plain);
#else
    return kind->run(call);
#endif
}

/* Points the call at a piece of its inputs. */
static void take_piece(msense_call *call, const msense_flow *first, const msense_flow *second,
                       size_t index, msense_station *station) {
    const msense_stage *stage = call->stage;
    piece part = piece_at(first, index, stage->in[0].width);
    const bool many = stage->kind->takes_many && part.last && station->held == 0;
    if (stage->kind->pace == MSENSE_WHOLE_WINDOW)
        part = whole_window(station, part, stage->in[0].width);
    else
        station->held = !part.last; /* the stage's state holds the start of a window */
    call->in[0] = part.data;
    call->rows = part.rows;
    call->last = part.last;
    call->windows = many ? equal_windows(first, index, part.rows) : 1;
    if (stage->kind->reads_two) {
        /* Where only one input has a row for a window, there is nothing to pair it with. */
        const piece other = piece_at(second, index, stage->in[1].width);
        call->in[1] = other.data;
        const bool whole = stage->kind->pace == MSENSE_WHOLE_WINDOW && other.rows > 0;
        call->rows = whole ? part.rows : msense_min(part.rows, other.rows);
        if (stage->kind->reads_either && part.rows != other.rows) {
            call->in[part.rows > 0] = NULL;
            call->rows = 1;
        }
    }
}

static void run_by_pieces(msense_call call, const msense_flow *first, const msense_flow *second,
                          msense_station *station) {
    const msense_stage *stage = call.stage;
    const size_t cut = stage->cut.length;
    size_t written = 0;
    size_t ended = 0;
    for (size_t i = 0, count = piece_count(first); i < count; i += call.windows) {
        take_piece(&call, first, second, i, station);
        call.out = station->buffer + written * stage->out.width;
        const bool runs = call.rows > 0 || (call.last && stage->kind->pace == MSENSE_FLOWING);
        const size_t rows = runs ? run_call(&call) : 0;
        for (size_t window = 0; window < call.windows; window++) {
            written += rows;
            if (call.last && cut == 0)
                station->ends[ended++] = written;
        }
        if (call.last && !msense_outlasts_windows(stage))
            memset(station->state, 0, station->state_size);
    }
    for (; cut > 0 && ended * cut < written; ended++)
        station->ends[ended] = (ended + 1) * cut;
    station->flow = (msense_flow){station->buffer, written, station->ends, ended};
}

static void pass_windows(const msense_call *call, msense_station *station) {
    const msense_cut cut = call->stage->cut;
    const size_t width = call->stage->out.width;
    msense_flow *flow = &station->flow;
    *flow = (msense_flow){station->buffer, 0, station->ends, 0};
    for (size_t row = 0; row < call->rows;) {
        const bool inside = station->held < cut.length;
        const size_t count =
            msense_min((inside ? cut.length : cut.hop) - station->held, call->rows - row);
        if (inside) {
            msense_copy(call->out + flow->rows * width, call->in[0] + row * width, count * width);
            flow->rows += count;
            if (station->held + count == cut.length)
                station->ends[flow->end_count++] = flow->rows;
        }
        station->held = (station->held + count) % cut.hop;
        row += count;
    }
}

static void slide_window(const msense_call *call, msense_station *station) {
    const msense_cut cut = call->stage->cut;
    const size_t width = call->stage->out.width;
    if (station->held >= cut.length) { /* the step before gave this one */
        station->held -= cut.hop;
        memmove(station->window, station->window + cut.hop * width,
                station->held * width * sizeof(float));
    }
    msense_copy(station->window + station->held * width, call->in[0], call->rows * width);
    station->held += call->rows;
    const size_t windows = station->held >= cut.length;
    station->ends[0] = cut.length;
    station->flow = (msense_flow){station->window, windows * cut.length, station->ends, windows};
}

static void run_stage(msense_stream *stream, size_t index) {
    const msense_stage *stage = &stream->model->stages[index];
    const msense_flow *first = &stream->stations[stage->input[0]].flow;
    const msense_flow *second = &stream->stations[stage->input[1]].flow;
    msense_station *station = &stream->stations[index + 1];
    const msense_call call = {.stage = stage,
                              .kernels = stream->kernels,
                              .in = {first->data, second->data},
                              .rows = first->rows,
                              .out = station->buffer,
                              .state = station->state,
                              .scratch = stream->scratch};
    station->cost.rows += first->rows;
    if (stage->out.pacer != index + 1)
        run_call(&call);
    else if (station->cutting == MSENSE_PASSED_ON)
        pass_windows(&call, station);
    else if (station->cutting == MSENSE_LEFT_IN_PLACE)
        slide_window(&call, station);
    else
        run_by_pieces(call, first, second, station);
}

/* A value has its input's rows and ends, unless its stage sets a pace of its own. */
static void advance(msense_stream *stream, size_t value) {
    const msense_stage *stage = &stream->model->stages[value - 1];
    msense_station *station = &stream->stations[value];
    station->flow = stream->stations[stage->input[0]].flow;
    station->flow.data = station->buffer;
    if (station->flow.rows == 0 && (station->flow.end_count == 0 || stage->out.pacer != value))
        return;
    uint32_t (*const clock)(void) = stream->config.clock;
    const uint32_t start = clock ? clock() : 0;
    run_stage(stream, value - 1);
    if (clock)
        station->cost.ticks += clock() - start;
}

/* A new clip numbers its sliding windows from 0, and drops the one that was unfinished. */
static void end_sliding_windows(msense_stream *stream) {
    for (size_t value = 1; value <= stream->model->stage_count; value++)
        if (stream->model->stages[value - 1].out.cutter != 0)
            msense_clear_station(&stream->stations[value]);
}

/* A value that only repeats the input is as finite as that was found to be. */
static bool is_computed(const msense_model *model, size_t value) {
    for (; value > 0; value = model->stages[value - 1].input[0]) {
        const uint32_t id = model->stages[value - 1].kind->id;
        if (id != MSENSE_FRAMES_ID && id != MSENSE_WINDOWS_ID && id != MSENSE_STACK_ID)
            return true;
    }
    return false;
}

static msense_status deliver(const msense_stream *stream, size_t value, size_t output,
                             msense_sink sink, msense_error *error) {
    const msense_model *model = stream->model;
    const msense_station *station = &stream->stations[value];
    const size_t width = msense_shape_of(model, value)->width;
    if (output < model->output_count && is_computed(model, value))
        MSENSE_TRY(msense_check_results(stream->kernels, &model->outputs[output],
                                        station->flow.data, station->flow.rows * width, error));
    for (size_t i = 0, count = sink.receive ? piece_count(&station->flow) : 0; i < count; i++) {
        const piece part = piece_at(&station->flow, i, width);
        const msense_result result = {
            output, station->windows + i, part.last, {part.data, part.rows, width}};
        MSENSE_TRY(sink.receive(sink.user, &result, error));
    }
    return MSENSE_OK;
}

msense_status msense_step(msense_stream *stream, msense_sink sink, msense_error *error) {
    const msense_model *model = stream->model;
    for (size_t value = 0; value <= model->stage_count; value++) {
        msense_station *station = &stream->stations[value];
        if (value > 0)
            advance(stream, value);
        if (station->flow.rows == 0 && station->flow.end_count == 0)
            continue;
        for (size_t output = 0; output < model->output_count; output++)
            if (model->outputs[output].value == value)
                MSENSE_TRY(deliver(stream, value, output, sink, error));
        if (stream->tap == value)
            MSENSE_TRY(deliver(stream, value, model->output_count, sink, error));
        station->windows += station->flow.end_count;
    }
    if (stream->stations[0].flow.end_count > 0)
        end_sliding_windows(stream);
    return MSENSE_OK;
}
