/* Stages that reshape, resample, route and drop rows. */
#ifndef MSENSE_SIGNAL_H
#define MSENSE_SIGNAL_H

#include "msense/builder.h"

MSENSE_BEGIN_DECLARATIONS

extern const msense_stage_kind msense_resample_stage, msense_frames_stage, msense_silence_stage,
    msense_gate_stage, msense_window_gate_stage, msense_join_stage, msense_select_stage,
    msense_windows_stage, msense_stack_stage;

/* Changes the rate to `rate` Hz without delay: n rows become ceil(n x rate / old rate). The filter
 * is flat to 88% of the lower Nyquist frequency, and 80 dB down from that frequency on. */
msense_status msense_add_resample(msense_builder *builder, float rate, msense_error *error);

/* Every `hop` rows, lays `length` rows end to end as one row. Only whole frames are given. */
msense_status msense_add_frames(msense_builder *builder, size_t length, size_t hop,
                                msense_error *error);

/* Lays each row between the `past` rows before it and the `future` rows after it, as one row. The
 * end rows are repeated. */
msense_status msense_add_context(msense_builder *builder, size_t past, size_t future,
                                 msense_error *error);

/* Every `hop` rows, makes a window of the last `length`. Later stages treat each as a clip of its
 * own, so a stream of any length gives timed results in constant memory. */
msense_status msense_add_windows(msense_builder *builder, size_t length, size_t hop,
                                 msense_error *error);

/* One row per window: its middle `length` rows end to end. A shorter window has its end rows
 * repeated. */
msense_status msense_add_stack(msense_builder *builder, size_t length, msense_error *error);

/* Keeps those columns, in that order. A column of -1 gives zeros. */
msense_status msense_add_select(msense_builder *builder, const int32_t *columns,
                                size_t column_count, msense_error *error);

typedef struct msense_silence_config {
    float threshold_db; /* of a block's RMS about its mean, relative to 1 */
    float block_ms;
    float hold_ms; /* kept after the last loud block, so that words keep their quiet endings */
} msense_silence_config;

/* -60 dB, blocks of 10 ms, held for 50 ms. */
msense_silence_config msense_silence_defaults(void);

/* Drops the blocks of samples in which every channel is below the threshold. */
msense_status msense_add_silence_gate(msense_builder *builder, const msense_silence_config *config,
                                      msense_error *error);

/* Keeps the rows for which that column of the value `control` is at least `threshold`. A
 * control with one row for each window keeps or drops all rows of that window. */
msense_status msense_add_gate(msense_builder *builder, size_t control, size_t column,
                              float threshold, msense_error *error);

/* Appends the columns of the value `other` to each row. */
msense_status msense_add_join(msense_builder *builder, size_t other, msense_error *error);

MSENSE_END_DECLARATIONS

#endif
