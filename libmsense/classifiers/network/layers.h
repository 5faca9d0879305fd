/* The parameter slots of the layers, which the network trainer reads too. */
#ifndef MSENSE_CLASSIFIERS_NETWORK_LAYERS_H
#define MSENSE_CLASSIFIERS_NETWORK_LAYERS_H

#include "base/builder.h"
#include "classifiers/weights.h"

/* The first setting of every layer that can have one. */
enum { MSENSE_ACTIVATION };

/* Dense layers, and float and int8 convolutions. A dense layer has no groups and no geometry. */
enum { MSENSE_FILTERS = 1, MSENSE_GROUPS };
enum { MSENSE_WEIGHTS, MSENSE_BIAS, MSENSE_CONV_GEOMETRY };

enum { MSENSE_POOLING = 1 };
enum { MSENSE_POOL_GEOMETRY };

enum { MSENSE_CELL = 1, MSENSE_UNITS, MSENSE_STEPS, MSENSE_ALL_STEPS, MSENSE_BACKWARDS };
enum { MSENSE_STATE_WEIGHTS = MSENSE_BIAS + 1 };

/* Affine stages. */
enum { MSENSE_CHANNELS = 1, MSENSE_BATCH_NORM };
enum { MSENSE_TERMS };

enum { MSENSE_DROPOUT = 1 };            /* of an activation */
enum { MSENSE_OPERATION = 1 };          /* of a combination */
enum { MSENSE_MATRIX_ROWS = 1 };        /* of a transposition */
enum { MSENSE_GROUP = 1, MSENSE_FORM }; /* of a softmax */

static inline msense_activation msense_activation_of(const msense_stage *stage) {
    return (msense_activation)stage->setting[MSENSE_ACTIVATION].count;
}

/* For the end of a check. */
static inline const char *msense_check_activation(const msense_stage *stage) {
    return stage->setting[MSENSE_ACTIVATION].count < MSENSE_ACTIVATION_COUNT
               ? NULL
               : "its activation is unknown";
}

/* For the end of a run. */
static inline size_t msense_activate_rows(const msense_call *call) {
    call->kernels->activate(msense_activation_of(call->stage), call->out,
                            call->rows * call->stage->out.width);
    return call->rows;
}

/* Gives a stage a matrix as panels. A failure is reported by msense_append. */
static inline void msense_new_panels(msense_builder *builder, msense_stage *stage, size_t slot,
                                     msense_matrix matrix) {
    float *panels =
        (float *)msense_new_table(builder, stage, slot, msense_padded(matrix.rows, matrix.width));
    if (panels)
        msense_pack_panels(msense_by_rows(matrix.data, matrix.width), matrix.rows, matrix.width,
                           panels);
}

/* A stage that gives int8 has these settings, after those of a convolution. */
enum { MSENSE_SCALE = MSENSE_GROUPS + 1, MSENSE_ZERO, MSENSE_LOW, MSENSE_HIGH };
msense_status msense_set_rounding(msense_stage *stage, const msense_quantization *output,
                                  msense_activation activation, msense_error *error);
const char *msense_check_rounding(msense_stage *stage, uint64_t count);
msense_rounding msense_rounding_of(const msense_stage *stage);

static inline msense_matrix msense_affine_terms(const msense_stage *stage) {
    const size_t channels = stage->setting[MSENSE_CHANNELS].count;
    return (msense_matrix){(const float *)stage->table[MSENSE_TERMS].data,
                           stage->table[MSENSE_TERMS].size / 4 / channels, channels};
}

#endif
