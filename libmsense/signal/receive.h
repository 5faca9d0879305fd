/* Values that do not move in step enter a part of a model as one column of records. A record is a
 * header, channel x MSENSE_RECORD_LIMIT + n, and then the next n numbers of that channel's rows. */
#ifndef MSENSE_SIGNAL_RECEIVE_H
#define MSENSE_SIGNAL_RECEIVE_H

#include "base/builder.h"

/* With a channel for each stage, headers stay within the whole numbers that a float holds. */
enum { MSENSE_RECORD_LIMIT = (1 << 24) / MSENSE_MAX_STAGES };

/* The most that one row of that width takes, with its headers. */
static inline uint64_t msense_record_length(uint64_t width) {
    return width + width / (MSENSE_RECORD_LIMIT - 1) + 1;
}

/* Picks a channel's rows out of the current value. They get the width and timing of `shape`. */
msense_status msense_add_receive(msense_builder *builder, size_t channel, msense_shape shape,
                                 msense_error *error);

#endif
