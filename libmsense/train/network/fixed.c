/* The backward steps of the stages that have nothing to learn, and the table of all layers. */
#include "features/scale.h"
#include "msense/features.h"
#include "msense/signal.h"
#include "signal/select.h"
#include "train/network/layer.h"

static size_t size_of(const msense_layer *layer, const msense_pass *pass) {
    return pass->rows * layer->stage->out.width;
}

static float dropout_of(const msense_layer *layer) {
    return layer->stage->setting[MSENSE_DROPOUT].real;
}

static void activate_forward(msense_layer *layer, const msense_pass *pass) {
    const bool drops = pass->noise && dropout_of(layer) > 0;
    if (drops)
        layer->dropout_key = (uint32_t)msense_random_next(pass->noise);
    pass->kernels->training->drop(layer->in[0], size_of(layer, pass), drops ? dropout_of(layer) : 0,
                                  layer->dropout_key, layer->out);
}

static void activate_backward(msense_layer *layer, const msense_pass *pass,
                              float *const *in_gradients) {
    pass->kernels->training->drop(layer->gradients, size_of(layer, pass), dropout_of(layer),
                                  layer->dropout_key, in_gradients[0]);
}

static msense_status activate_emit(const msense_layer *layer, msense_builder *builder,
                                   msense_error *error) {
    return layer->activation == MSENSE_IDENTITY
               ? MSENSE_OK
               : msense_add_activation(builder, layer->activation, error);
}

static void pool_backward(msense_layer *layer, const msense_pass *pass,
                          float *const *in_gradients) {
    const msense_stage *stage = layer->stage;
    const size_t width = stage->in[0].width;
    for (size_t row = 0; row < pass->rows; row++) {
        memset(in_gradients[0] + row * width, 0, width * sizeof(float));
        pass->kernels->training->unpool(
            stage->table[MSENSE_POOL_GEOMETRY].data,
            (msense_pooling)stage->setting[MSENSE_POOLING].count, layer->in[0] + row * width,
            layer->out + row * stage->out.width, layer->gradients + row * stage->out.width,
            in_gradients[0] + row * width);
    }
}

static void combine_backward(msense_layer *layer, const msense_pass *pass,
                             float *const *in_gradients) {
    const msense_kernels *kernels = pass->kernels;
    const bool multiplies = layer->stage->setting[MSENSE_OPERATION].count == MSENSE_MULTIPLY;
    const size_t width = layer->stage->out.width;
    const size_t other = layer->stage->in[1].width;
    for (size_t row = 0; row < pass->rows; row++) {
        float *gradients = layer->gradients + row * width;
        for (size_t at = 0; in_gradients[0] && multiplies && at < width; at += other)
            kernels->combine(MSENSE_MULTIPLY, gradients + at, layer->in[1] + row * other, other,
                             in_gradients[0] + row * width + at);
        if (in_gradients[0] && !multiplies)
            msense_copy(in_gradients[0] + row * width, gradients, width);
        if (in_gradients[1] && multiplies)
            kernels->combine(MSENSE_MULTIPLY, gradients, layer->in[0] + row * width, width,
                             gradients);
        if (in_gradients[1])
            msense_sum_columns(kernels, (msense_matrix){gradients, width / other, other},
                               in_gradients[1] + row * other);
    }
}

static void join_backward(msense_layer *layer, const msense_pass *pass,
                          float *const *in_gradients) {
    const float *gradients = layer->gradients;
    for (size_t row = 0; row < pass->rows; row++)
        for (size_t side = 0; side < 2; side++) {
            const size_t width = layer->stage->in[side].width;
            if (in_gradients[side])
                msense_copy(in_gradients[side] + row * width, gradients, width);
            gradients += width;
        }
}

static void select_backward(msense_layer *layer, const msense_pass *pass,
                            float *const *in_gradients) {
    const msense_stage *stage = layer->stage;
    const int32_t *columns = stage->table[MSENSE_COLUMNS].data;
    memset(in_gradients[0], 0, pass->rows * stage->in[0].width * sizeof(float));
    for (size_t row = 0; row < pass->rows; row++)
        for (size_t i = 0; i < stage->out.width; i++)
            if (columns[i] >= 0)
                (in_gradients[0] + row * stage->in[0].width)[columns[i]] +=
                    layer->gradients[row * stage->out.width + i];
}

static void transpose_backward(msense_layer *layer, const msense_pass *pass,
                               float *const *in_gradients) {
    const size_t width = layer->stage->out.width;
    const size_t rows = layer->stage->setting[MSENSE_MATRIX_ROWS].count;
    for (size_t at = 0; at < size_of(layer, pass); at += width)
        pass->kernels->transpose((msense_matrix){layer->gradients + at, width / rows, rows},
                                 in_gradients[0] + at);
}

static void affine_backward(msense_layer *layer, const msense_pass *pass,
                            float *const *in_gradients) {
    const msense_matrix terms = msense_affine_terms(layer->stage);
    for (size_t at = 0; at < size_of(layer, pass); at += terms.width)
        for (size_t c = 0; c < terms.width; c++) {
            const bool leaks =
                terms.rows > 2 &&
                layer->in[0][at + c] * terms.data[c] + terms.data[terms.width + c] < 0;
            in_gradients[0][at + c] = layer->gradients[at + c] * terms.data[c] *
                                      (leaks ? terms.data[2 * terms.width + c] : 1);
        }
}

static void scale_backward(msense_layer *layer, const msense_pass *pass,
                           float *const *in_gradients) {
    const msense_table gains = layer->stage->table[MSENSE_GAINS];
    for (size_t at = 0; at < size_of(layer, pass); at += gains.size / 4)
        pass->kernels->combine(MSENSE_MULTIPLY, layer->gradients + at, gains.data, gains.size / 4,
                               in_gradients[0] + at);
}

const msense_layer_kind *msense_layer_kind_of(const msense_stage *stage) {
    static const struct {
        const msense_stage_kind *stage;
        msense_layer_kind layer;
    } fixed[] = {
        {&msense_activate_stage,
         {.forward = activate_forward,
          .backward = activate_backward,
          .emit = activate_emit,
          .activates = true}},
        {&msense_pool_stage, {.backward = pool_backward}},
        {&msense_combine_stage, {.backward = combine_backward, .activates = true}},
        {&msense_join_stage, {.backward = join_backward}},
        {&msense_select_stage, {.backward = select_backward}},
        {&msense_transpose_stage, {.backward = transpose_backward}},
        {&msense_affine_stage, {.backward = affine_backward, .activates = true}},
        {&msense_scale_stage, {.backward = scale_backward}},
    };
    if (stage->kind == &msense_dense_stage || stage->kind == &msense_conv_stage)
        return &msense_linear_layer;
    if (stage->kind == &msense_recurrent_stage)
        return &msense_recurrent_layer;
    if (stage->kind == &msense_affine_stage && stage->setting[MSENSE_BATCH_NORM].count)
        return &msense_batch_norm_layer;
    for (size_t i = 0; i < sizeof fixed / sizeof *fixed; i++)
        if (stage->kind == fixed[i].stage)
            return &fixed[i].layer;
    return NULL;
}
