/* What the two passes of int8 quantisation share. */
#ifndef MSENSE_COMPRESS_LAYERS_INT8_H
#define MSENSE_COMPRESS_LAYERS_INT8_H

#include "compress/values.h"

/* Whether int8 would make a layer no larger. */
bool msense_suits_int8(const msense_stage *stage);

static inline bool msense_clamps_only(msense_activation activation) {
    return activation == MSENSE_IDENTITY || activation == MSENSE_RELU || activation == MSENSE_RELU6;
}

/* The same function, in a shape that int8 can follow: other activations are stages of their own,
 * and inputs whose channels differ much in size are brought to one. */
msense_status msense_ready_for_int8(const msense_model *model, msense_matrix rows,
                                    const msense_context *context, msense_model **result,
                                    msense_error *error);

#endif
