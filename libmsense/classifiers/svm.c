/* The margins of one-against-one support vector machines, which share their vectors. */
#include "classifiers/svm.h"

#include "base/builder.h"
#include "classifiers/weights.h"

enum { CLASSES, KERNEL, GAMMA, COEF0, DEGREE };
enum { VECTORS, SQUARED_NORMS, COUNTS, COEFFICIENTS, BIAS };

/* Rows that share one pass over the vectors. */
enum { BLOCK_ROWS = 48 };

static size_t vector_count(const msense_stage *stage) {
    return stage->table[SQUARED_NORMS].size / 4;
}

static msense_weights weights_of(const msense_stage *stage, size_t number) {
    return (msense_weights){number == 0 ? stage : NULL, VECTORS, stage->in[0].width,
                            vector_count(stage)};
}

msense_svm msense_svm_of(const msense_stage *stage) {
    const msense_setting *setting = stage->setting;
    const size_t classes = setting[CLASSES].count;
    return (msense_svm){
        .similarity = {(msense_svm_kernel)setting[KERNEL].count, setting[GAMMA].real,
                       setting[COEF0].real, setting[DEGREE].count},
        .classes = classes,
        .counts = stage->table[COUNTS].data,
        .squared_norms = stage->table[SQUARED_NORMS].data,
        .coefficients = {stage->table[COEFFICIENTS].data, vector_count(stage), classes - 1},
        .bias = stage->table[BIAS].data};
}

static const char *check(msense_stage *stage) {
    const uint32_t classes = stage->setting[CLASSES].count;
    if (stage->setting[KERNEL].count > MSENSE_SVM_RBF)
        return "its kernel is unknown";
    if (classes < 2 || !msense_table_holds(stage, COUNTS, classes))
        return MSENSE_WRONG_TABLE;
    const uint32_t *counts = stage->table[COUNTS].data;
    uint64_t vectors = 0;
    for (size_t c = 0; c < classes; c++)
        vectors += counts[c];
    if (!msense_table_holds(stage, SQUARED_NORMS, vectors) ||
        !msense_weights_fit(weights_of(stage, 0)) ||
        !msense_table_holds(stage, COEFFICIENTS, msense_padded(vectors, classes - 1)) ||
        !msense_table_holds(stage, BIAS, msense_pair_count(classes)))
        return MSENSE_WRONG_TABLE;
    stage->out.width = msense_width(msense_pair_count(classes));
    return NULL;
}

static msense_needs needs(const msense_stage *stage, uint64_t rows, size_t lanes) {
    const uint64_t per_row = vector_count(stage) + (uint64_t)stage->setting[CLASSES].count;
    return (msense_needs){.scratch =
                              msense_weights_scratch(weights_of(stage, 0), lanes) +
                              (rows < BLOCK_ROWS ? rows : BLOCK_ROWS) * per_row * sizeof(float)};
}

static uint64_t work(const msense_stage *stage) {
    return 2 * (uint64_t)vector_count(stage) *
           ((uint64_t)stage->in[0].width + stage->setting[CLASSES].count + 10);
}

void msense_compare(const msense_kernels *kernels, const msense_similarity *similarity,
                    msense_matrix rows, const msense_vector_bank *bank, float *out, size_t stride) {
    kernels->multiply(
        &(msense_product){.rows = rows.rows,
                          .depth = rows.width,
                          .columns = bank->count,
                          .left = msense_by_rows(rows.data, rows.width),
                          .right = msense_panels(bank->panels, rows.width, bank->count),
                          .out = out,
                          .out_stride = stride});
    for (size_t row = 0; row < rows.rows; row++)
        kernels->similarity(similarity, rows.data + row * rows.width, rows.width,
                            bank->squared_norms, out + row * stride, bank->count);
}

static void run_block(const msense_call *call, msense_matrix rows, float *margins) {
    const msense_stage *stage = call->stage;
    const msense_svm svm = msense_svm_of(stage);
    const msense_weights vectors = weights_of(stage, 0);
    const size_t classes = svm.classes;
    const size_t count = vectors.columns;
    const size_t pairs = stage->out.width;
    float *similarities =
        (float *)call->scratch + msense_weights_scratch(vectors, call->kernels->lanes) / 4;
    float *against = similarities + rows.rows * count;
    msense_apply_weights(call->kernels, vectors,
                         &(msense_packed_product){rows, NULL, false, similarities, call->scratch});
    for (size_t row = 0; row < rows.rows; row++) {
        call->kernels->similarity(&svm.similarity, rows.data + row * rows.width, rows.width,
                                  svm.squared_norms, similarities + row * count, count);
        msense_copy(margins + row * pairs, svm.bias, pairs);
    }
    for (size_t own = 0, first = 0; own < classes; first += svm.counts[own++]) {
        call->kernels->multiply(&(msense_product){
            .rows = rows.rows,
            .depth = svm.counts[own],
            .columns = classes - 1,
            .left = msense_by_rows(similarities + first, count),
            .right = msense_row_major(svm.coefficients.data + first * (classes - 1), classes - 1),
            .out = against,
            .out_stride = classes - 1});
        for (size_t other = 0; other + 1 < classes; other++)
            for (size_t row = 0, pair = msense_pair_of(own, other, classes); row < rows.rows; row++)
                margins[row * pairs + pair] += against[row * (classes - 1) + other];
    }
}

static size_t run(const msense_call *call) {
    const size_t width = call->stage->in[0].width;
    for (size_t first = 0; first < call->rows; first += BLOCK_ROWS) {
        const msense_matrix rows = {call->in[0] + first * width,
                                    msense_min(BLOCK_ROWS, call->rows - first), width};
        run_block(call, rows, call->out + first * call->stage->out.width);
    }
    return call->rows;
}

const msense_stage_kind msense_svm_stage = {
    .id = MSENSE_SVM_ID,
    .name = "svm",
    .pace = MSENSE_EACH_ROW,
    .check = check,
    .needs = needs,
    .work = work,
    .weights = weights_of,
    .run = run,
};

void msense_fill_vector_bank(msense_matrix vectors, float *panels, float *squared_norms) {
    msense_pack_panels(msense_transposed(vectors.data, vectors.width), vectors.width, vectors.rows,
                       panels);
    for (size_t i = 0; i < vectors.rows; i++) {
        double sum = 0;
        for (const float *x = vectors.data + i * vectors.width, *end = x + vectors.width; x < end;
             x++)
            sum += (double)*x * *x;
        squared_norms[i] = (float)sum;
    }
}

msense_status msense_check_similarity(const msense_similarity *similarity, msense_error *error) {
    MSENSE_REQUIRE((unsigned)similarity->kernel <= MSENSE_SVM_RBF, "kernel is unknown");
    MSENSE_REQUIRE(similarity->gamma >= 0 && isfinite(similarity->gamma),
                   "gamma must be finite, and not negative");
    MSENSE_REQUIRE(isfinite(similarity->coef0), "coef0 must be finite");
    MSENSE_REQUIRE(similarity->degree <= 32, "degree must be at most 32");
    return MSENSE_OK;
}

msense_status msense_add_svm(msense_builder *builder, const msense_similarity *similarity,
                             msense_matrix vectors, const int32_t *counts, size_t classes,
                             msense_matrix coefficients, msense_matrix bias, msense_error *error) {
    const size_t width = msense_builder_width(builder);
    const size_t count = vectors.rows;
    MSENSE_REQUIRE(classes >= 2, "counts must have at least 2 classes");
    MSENSE_TRY(msense_check_similarity(similarity, error));
    MSENSE_TRY(msense_require_matrix("vectors", vectors, count, width, error));
    MSENSE_TRY(msense_require_matrix("coefficients", coefficients, count, classes - 1, error));
    MSENSE_TRY(msense_require_matrix("bias", bias, 1, (size_t)msense_pair_count(classes), error));

    msense_stage stage = {.kind = &msense_svm_stage,
                          .setting = {[CLASSES] = msense_count(classes),
                                      [KERNEL] = msense_count(similarity->kernel),
                                      [GAMMA] = {.real = similarity->gamma},
                                      [COEF0] = {.real = similarity->coef0},
                                      [DEGREE] = msense_count(similarity->degree)}};
    float *panels = msense_new_table(builder, &stage, VECTORS, msense_padded(width, count));
    float *squared_norms = msense_new_table(builder, &stage, SQUARED_NORMS, count);
    float *padded =
        msense_new_table(builder, &stage, COEFFICIENTS, msense_padded(count, classes - 1));
    if (padded) {
        msense_fill_vector_bank(vectors, panels, squared_norms);
        msense_copy(padded, coefficients.data, count * (classes - 1));
    }
    msense_copy_table(builder, &stage, COUNTS, counts, classes);
    msense_copy_table(builder, &stage, BIAS, bias.data, bias.width);
    return msense_append(builder, stage, error);
}
