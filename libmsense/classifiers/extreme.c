/* The extreme vectors of a learner, as they were when it was snapshotted. */
#include "classifiers/open_set.h"

enum { METRIC };
enum { VECTORS, NORMS, WEIGHTS, ENDS };

/* Rows for each matrix product. One suffices where there are no vectors to fill with them. */
static size_t batch_for(uint64_t rows, size_t lanes) {
    return lanes == 1 ? 1 : rows < 48 ? (size_t)rows : 48;
}

static msense_metric metric_of(const msense_stage *stage) {
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): the check has seen to that */
    return (msense_metric)stage->setting[METRIC].count;
}

static size_t vector_count(const msense_stage *stage) {
    return stage->table[NORMS].size / 4;
}

static const char *check(msense_stage *stage) {
    const size_t count = vector_count(stage);
    const size_t classes = stage->table[ENDS].size / 4;
    const uint32_t *ends = stage->table[ENDS].data;
    if (stage->setting[METRIC].count > MSENSE_POLAR)
        return "its metric is unknown";
    if (count == 0 || classes == 0 || ends[classes - 1] != count ||
        !msense_table_holds(stage, VECTORS, msense_padded(stage->in[0].width, count)) ||
        !msense_table_holds(stage, WEIGHTS, count))
        return MSENSE_WRONG_TABLE;
    for (size_t c = 1; c < classes; c++)
        if (ends[c] < ends[c - 1])
            return "its classes are out of order";
    stage->out.width = msense_width(classes);
    stage->out.meaning = MSENSE_SCORES;
    return NULL;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    const uint64_t floats = (uint64_t)stage->in[0].width + vector_count(stage) + 1;
    return (msense_needs){.scratch = batch_for(rows, lanes) * floats * sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    return (2 * (uint64_t)stage->in[0].width + 5) * vector_count(stage);
}

static void score_classes(const msense_call *call, const float *squares, float *scores) {
    const msense_stage *stage = call->stage;
    const float *weights = stage->table[WEIGHTS].data;
    const uint32_t *ends = stage->table[ENDS].data;
    for (size_t c = 0, start = 0; c < stage->out.width; start = ends[c++])
        scores[c] = -msense_distance_ratio(
            metric_of(stage),
            call->kernels->least_weighted(squares + start, weights + start, ends[c] - start));
}

static size_t run(const msense_call *call) {
    const msense_stage *stage = call->stage;
    const size_t width = stage->in[0].width;
    const size_t count = vector_count(stage);
    const size_t batch = batch_for(call->rows, call->kernels->lanes);
    float *dots = call->scratch;
    float *prepared = dots + batch * count;
    float *norms = prepared + batch * width;
    for (size_t first = 0; first < call->rows; first += batch) {
        const size_t rows = msense_min(batch, call->rows - first);
        for (size_t r = 0; r < rows; r++)
            norms[r] =
                msense_prepare(call->kernels, metric_of(stage), call->in[0] + (first + r) * width,
                               width, prepared + r * width);
        call->kernels->multiply(
            &(msense_product){.rows = rows,
                              .depth = width,
                              .columns = count,
                              .left = msense_by_rows(prepared, width),
                              .right = msense_panels(stage->table[VECTORS].data, width, count),
                              .out = dots,
                              .out_stride = count});
        for (size_t r = 0; r < rows; r++) {
            float *squares = dots + r * count;
            call->kernels->square_dots(norms[r], stage->table[NORMS].data, squares, count);
            score_classes(call, squares, call->out + (first + r) * stage->out.width);
        }
    }
    return call->rows;
}

const msense_stage_kind msense_extreme_stage = {
    .id = MSENSE_EXTREME_ID,
    .name = "extreme",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .run = run,
};

msense_status msense_add_extreme(msense_builder *builder, msense_metric metric,
                                 msense_matrix vectors, const float *norms, const float *weights,
                                 const uint32_t *ends, size_t classes, msense_error *error) {
    msense_stage stage = {.kind = &msense_extreme_stage,
                          .setting = {[METRIC] = msense_count(metric)}};
    float *panels =
        msense_new_table(builder, &stage, VECTORS, msense_padded(vectors.width, vectors.rows));
    if (panels)
        msense_pack_panels(msense_transposed(vectors.data, vectors.width), vectors.width,
                           vectors.rows, panels);
    msense_copy_table(builder, &stage, NORMS, norms, vectors.rows);
    msense_copy_table(builder, &stage, WEIGHTS, weights, vectors.rows);
    msense_copy_table(builder, &stage, ENDS, ends, classes);
    return msense_append(builder, stage, error);
}
