/* The two ways between floats and int8 values. */
#include "classifiers/network/layers.h"

msense_status msense_set_rounding(msense_stage *stage, const msense_quantization *output,
                                  msense_activation activation, msense_error *error) {
    MSENSE_REQUIRE(activation == MSENSE_IDENTITY || activation == MSENSE_RELU ||
                       activation == MSENSE_RELU6,
                   "activation: an int8 layer takes ReLU, ReLU6 or none");
    MSENSE_REQUIRE(output->scale >= 1e-37F && isfinite(output->scale), "scale must be positive");
    MSENSE_REQUIRE(output->zero >= INT8_MIN && output->zero <= INT8_MAX,
                   "zero must be from -128 to 127");
    const uint32_t zero = (uint32_t)(output->zero + 128);
    const double six = zero + 6.0 / output->scale + 0.5;
    stage->setting[MSENSE_SCALE].real = output->scale;
    stage->setting[MSENSE_ZERO].count = zero;
    stage->setting[MSENSE_LOW].count = activation == MSENSE_IDENTITY ? 0 : zero;
    stage->setting[MSENSE_HIGH].count =
        activation == MSENSE_RELU6 && six < UINT8_MAX ? (uint32_t)six : UINT8_MAX;
    return MSENSE_OK;
}

const char *msense_check_rounding(msense_stage *stage, uint64_t count) {
    const msense_setting *setting = stage->setting;
    if (setting[MSENSE_LOW].count > setting[MSENSE_HIGH].count ||
        setting[MSENSE_HIGH].count > UINT8_MAX)
        return "its limits are out of range";
    return msense_give_int8(stage, count, setting[MSENSE_SCALE].real, setting[MSENSE_ZERO].count);
}

msense_rounding msense_rounding_of(const msense_stage *stage) {
    const int32_t zero = stage->out.zero;
    return (msense_rounding){NULL, 1 / stage->out.scale,
                             (float)((int32_t)stage->setting[MSENSE_LOW].count - zero),
                             (float)((int32_t)stage->setting[MSENSE_HIGH].count - zero), zero};
}

static const char *check_quantize(msense_stage *stage) {
    return msense_check_rounding(stage, stage->in[0].width);
}

static uint64_t work(const msense_stage *stage) {
    return 4 * (uint64_t)msense_number_count(&stage->out);
}

static size_t quantize(const msense_call *call) {
    const msense_rounding rounding = msense_rounding_of(call->stage);
    call->kernels->quantize(&rounding, msense_call_rows(call), (uint8_t *)call->out,
                            call->stage->out.width * sizeof(float));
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

msense_status msense_add_quantize(msense_builder *builder, const msense_quantization *quantization,
                                  msense_error *error) {
    msense_stage stage = {.kind = &msense_quantize_stage};
    MSENSE_TRY(msense_set_rounding(&stage, quantization, MSENSE_IDENTITY, error));
    return msense_append(builder, stage, error);
}

msense_status msense_add_dequantize(msense_builder *builder, msense_error *error) {
    return msense_append(builder, (msense_stage){.kind = &msense_dequantize_stage}, error);
}
