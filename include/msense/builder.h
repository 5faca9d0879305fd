/* Making a model.
 *
 * Each msense_add_* call (here and in signal.h, features.h and classifiers.h) and each trainer
 * appends stages that read the builder's current value, and makes their result the current value.
 * Arrays are copied. After a failed call the builder is only good for releasing. */
#ifndef MSENSE_BUILDER_H
#define MSENSE_BUILDER_H

#include "msense/model.h"

MSENSE_BEGIN_DECLARATIONS

typedef struct msense_builder msense_builder;

/* Starts a model whose input has `width` channels at `rate` Hz, or `width` features at rate 0. */
msense_status msense_builder_new(msense_allocator allocator, size_t width, float rate,
                                 msense_builder **builder, msense_error *error);
void msense_builder_release(msense_builder *builder);

/* Notes that an input row is a tensor, so that bindings can refuse one whose axes are swapped. */
msense_status msense_builder_set_dimensions(msense_builder *builder, const int32_t *dimensions,
                                            size_t rank, msense_error *error);

/* The current value, and the way back to it for another branch. Value 0 is the input. */
size_t msense_builder_value(const msense_builder *builder);
msense_status msense_builder_select(msense_builder *builder, size_t value, msense_error *error);

/* The width and the rate of the current value. */
size_t msense_builder_width(const msense_builder *builder);
float msense_builder_rate(const msense_builder *builder);

/* Appends all stages of a model, and its outputs if asked. Its first output becomes current. */
msense_status msense_add_model(msense_builder *builder, const msense_model *model,
                               bool with_outputs, msense_error *error);

/* Appends the stages from one value of a model to a later one. They must read no earlier one. */
msense_status msense_add_part(msense_builder *builder, const msense_model *model, size_t from,
                              size_t to, msense_error *error);

/* Delivers the current value under a name, with a label for each column or with none. */
msense_status msense_add_output(msense_builder *builder, const char *name,
                                const char *const *labels, size_t label_count,
                                msense_label_type label_type, msense_error *error);

/* Writes and opens the model, in one block from the builder's allocator, to be freed with that
 * allocator's `release`. If no output was added, the current value is the output "features". */
msense_status msense_builder_finish(msense_builder *builder, msense_model **model,
                                    msense_error *error);

MSENSE_END_DECLARATIONS

#endif
