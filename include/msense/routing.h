/* Running one of several classifiers on each input, and none of the others.
 *
 *     msense_add_apart(builder, error);               // each row is decided on its own
 *     size_t input = msense_builder_value(builder);
 *     msense_add_model(builder, selector, false, error);
 *     size_t scores = msense_builder_value(builder);
 *
 *     msense_builder_select(builder, input, error);   // and the same for every other branch
 *     msense_add_route(builder, scores, 0, error);
 *     msense_add_model(builder, expert, false, error);
 *
 * msense_add_merge then brings the branches together, two at a time. */
#ifndef MSENSE_ROUTING_H
#define MSENSE_ROUTING_H

#include "msense/builder.h"

MSENSE_BEGIN_DECLARATIONS

extern const msense_stage_kind msense_apart_stage, msense_route_stage, msense_merge_stage;

/* Makes each row a window of its own, unless the value already has one row per window. */
msense_status msense_add_apart(msense_builder *builder, msense_error *error);

/* Keeps the rows for which that column of the value `control` is its highest, or the first such. */
msense_status msense_add_route(msense_builder *builder, size_t control, size_t column,
                               msense_error *error);

/* One row per window: that of the current value or, where it has none, that of the value `other`.
 * `columns` has a pair for each column of the result: its column in the one value and in the other.
 * A column of -1 gives a probability of 0 if both hold probabilities, and else the lowest float. */
msense_status msense_add_merge(msense_builder *builder, size_t other, const int32_t *columns,
                               size_t column_count, msense_error *error);

MSENSE_END_DECLARATIONS

#endif
