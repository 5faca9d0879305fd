/* The two ways between floats and int8 values. */
#include "classifiers/network/layers.h"

enum { SCALE, ZERO };

static const char *check_quantize(msense_stage *stage) {
    return msense_give_int8(stage, stage->in[0].width, stage->setting[SCALE].real,
                            stage->setting[ZERO].count);
}

static uint64_t work(const msense_stage *stage) {
    return 4 * (uint64_t)msense_number_count(&stage->out);
}

static size_t quantize(const msense_call *call) {
    const msense_shape *out = &call->stage->out;
    const msense_rounding rounding = {NULL, 1 / out->scale, (float)-out->zero,
                                      (float)(UINT8_MAX - out->zero), out->zero};
    call->kernels->quantize(&rounding, msense_call_rows(call), (uint8_t *)call->out,
                            out->width * sizeof(float));
    return call->rows;
}

const msense_stage_kind msense_quantize_stage = {
    .id = MSENSE_QUANTIZE_ID,
    .name = "quantize",
    .pace = MSENSE_EACH_ROW,
    .check = check_quantize,
    .work = work,
    .run = quantize,
};

static const char *check_dequantize(msense_stage *stage) {
    stage->out.width = stage->in[0].int8_count;
    stage->out.int8_count = 0;
    return NULL;
}

static size_t dequantize(const msense_call *call) {
    const msense_shape *in = &call->stage->in[0];
    for (size_t row = 0; row < call->rows; row++)
        call->kernels->dequantize((const uint8_t *)(call->in[0] + row * in->width), in->int8_count,
                                  in->zero, in->scale, call->out + row * in->int8_count);
    return call->rows;
}

const msense_stage_kind msense_dequantize_stage = {
    .id = MSENSE_DEQUANTIZE_ID,
    .name = "dequantize",
    .pace = MSENSE_EACH_ROW,
    .reads_int8 = true,
    .check = check_dequantize,
    .work = work,
    .run = dequantize,
};

msense_status msense_require_quantization(const msense_quantization *quantization,
                                          msense_error *error) {
    MSENSE_REQUIRE(quantization->scale >= 1e-37F && isfinite(quantization->scale),
                   "scale must be positive");
    MSENSE_REQUIRE(quantization->zero >= INT8_MIN && quantization->zero <= INT8_MAX,
                   "zero must be from -128 to 127");
    return MSENSE_OK;
}

msense_status msense_add_quantize(msense_builder *builder, const msense_quantization *quantization,
                                  msense_error *error) {
    MSENSE_TRY(msense_require_quantization(quantization, error));
    const msense_stage stage = {.kind = &msense_quantize_stage,
                                .setting = {[SCALE] = {.real = quantization->scale},
                                            [ZERO] = {(uint32_t)(quantization->zero + 128)}}};
    return msense_append(builder, stage, error);
}

msense_status msense_add_dequantize(msense_builder *builder, msense_error *error) {
    return msense_append(builder, (msense_stage){.kind = &msense_dequantize_stage}, error);
}
