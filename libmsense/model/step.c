/* The executor. In one step, each stage in turn takes all rows that its inputs have. */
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

/* Points the call at a piece of its inputs. */
static void take_piece(msense_call *call, const msense_flow *first, const msense_flow *second,
                       size_t index, msense_station *station) {
    const msense_stage *stage = call->stage;
    piece part = piece_at(first, index, stage->in[0].width);
    const bool many = stage->kind->takes_many && part.last && station->held == 0;
    if (stage->kind->pace == MSENSE_WHOLE_WINDOW)
        part = whole_window(station, part, stage->in[0].width);
    call->in[0] = part.data;
    call->rows = part.rows;
    call->last = part.last;
    call->windows = many ? equal_windows(first, index, part.rows) : 1;
    if (stage->kind->reads_two) {
        /* Where only one input has a row for a window, there is nothing to pair it with. */
        const piece other = piece_at(second, index, stage->in[1].width);
        call->in[1] = other.data;
        call->rows = msense_min(part.rows, other.rows);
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
        const size_t rows = runs ? stage->kind->run(&call) : 0;
        for (size_t window = 0; window < call.windows; window++) {
            written += rows;
            if (call.last && cut == 0)
                station->ends[ended++] = written;
        }
        if (call.last)
            memset(station->state, 0, station->state_size);
    }
    for (; cut > 0 && ended * cut < written; ended++)
        station->ends[ended] = (ended + 1) * cut;
    station->flow = (msense_flow){station->buffer, written, station->ends, ended};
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
    if (stage->out.pacer == index + 1) {
        run_by_pieces(call, first, second, station);
        return;
    }
    if (call.rows > 0)
        stage->kind->run(&call);
    station->flow = (msense_flow){station->buffer, first->rows, first->ends, first->end_count};
}

static msense_status deliver(msense_stream *stream, size_t output, msense_sink sink,
                             msense_error *error) {
    const msense_output *record = &stream->model->outputs[output];
    const msense_station *station = &stream->stations[record->value];
    const size_t width = msense_shape_of(stream->model, record->value)->width;
    if (!stream->kernels->all_finite(station->flow.data, station->flow.rows * width))
        return MSENSE_FAIL(error, MSENSE_BAD_INPUT,
                           "the input is too large for float32: the output \"%s\" overflowed",
                           (const char *)record->text.data);
    for (size_t i = 0, count = piece_count(&station->flow); i < count; i++) {
        const piece part = piece_at(&station->flow, i, width);
        const msense_result result = {
            output, station->windows + i, part.last, {part.data, part.rows, width}};
        MSENSE_TRY(sink.receive(sink.user, &result, error));
    }
    return MSENSE_OK;
}

msense_status msense_step(msense_stream *stream, msense_sink sink, msense_error *error) {
    const msense_model *model = stream->model;
    uint32_t (*const clock)(void) = stream->config.clock;
    for (size_t value = 0; value <= model->stage_count; value++) {
        msense_station *station = &stream->stations[value];
        if (value > 0) {
            const msense_flow *input = &stream->stations[model->stages[value - 1].input[0]].flow;
            if (input->rows == 0 && input->end_count == 0) {
                station->flow = (msense_flow){.data = station->buffer};
                continue;
            }
            const uint32_t start = clock ? clock() : 0;
            run_stage(stream, value - 1);
            station->cost.ticks += clock ? clock() - start : 0;
        }
        for (size_t output = 0; output < model->output_count; output++)
            if (model->outputs[output].value == value)
                MSENSE_TRY(deliver(stream, output, sink, error));
        station->windows += station->flow.end_count;
    }
    for (size_t value = 1; stream->stations[0].flow.end_count > 0 && value <= model->stage_count;
         value++)
        if (msense_shape_of(model, value)->cutter != 0)
            stream->stations[value].windows = 0;
    return MSENSE_OK;
}
