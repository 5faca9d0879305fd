/* Opening and inspecting a model. An open model never changes, so threads can share it. */
#ifndef MSENSE_MODEL_H
#define MSENSE_MODEL_H

#include "msense/context.h"

MSENSE_BEGIN_DECLARATIONS

typedef struct msense_model msense_model;
typedef struct msense_stage_kind msense_stage_kind;

/* Every kind of stage, then NULL. Firmware can pass a list of its own, and link only those. */
extern const msense_stage_kind *const msense_all_stages[];

/* The memory that msense_model_open needs for these bytes. */
msense_status msense_model_size(const void *bytes, size_t size, size_t *needed,
                                msense_error *error);

/* Validates the bytes in full and describes them in `memory`. Nothing is copied: both must outlive
 * the model, which needs no closing. `bytes` must be aligned to 4, and on Hexagon to 128. */
msense_status msense_model_open(const void *bytes, size_t size,
                                const msense_stage_kind *const *kinds, void *memory,
                                size_t memory_size, const msense_model **model,
                                msense_error *error);

/* Opens a copy of the bytes, or of the model in a container, with all kinds of stage, in one block
 * from the allocator. Free it with that allocator's `release`. */
msense_status msense_model_load(const void *bytes, size_t size, msense_allocator allocator,
                                msense_model **model, msense_error *error);

typedef struct msense_model_info {
    const void *bytes; /* write these to a file to save the model */
    size_t size;
    size_t memory; /* as msense_model_size gives it */
    size_t width;  /* channels or features in an input row */
    float rate;    /* input rows a second, or 0 where rows are not samples in time */
    bool audio;    /* the input is sound in [-1, 1], so bindings take 16-bit integers as PCM */
    size_t stages;
    size_t outputs;
    bool rowwise; /* each input row gives one output row, whatever rows surround it */
} msense_model_info;

msense_model_info msense_model_describe(const msense_model *model);

/* Where an input row is a tensor, the size of one of its dimensions; 0 beyond the last. */
size_t msense_model_dimension(const msense_model *model, size_t index);

typedef enum msense_meaning {
    MSENSE_FEATURES,
    MSENSE_SCORES,       /* one per class; the first of the highest wins */
    MSENSE_PROBABILITIES /* scores that sum to 1 */
} msense_meaning;

/* Labels are stored as UTF-8 text. This says what a binding should turn them back into. */
typedef enum msense_label_type {
    MSENSE_LABEL_TEXT,
    MSENSE_LABEL_INTEGER,
    MSENSE_LABEL_REAL,
    MSENSE_LABEL_BOOLEAN
} msense_label_type;

typedef struct msense_output_info {
    const char *name;
    size_t width;
    float rate; /* rows a second, or 0 where they come unevenly or once per window */
    msense_meaning meaning;
    size_t labels; /* `width` or 0 */
    msense_label_type label_type;
    bool per_window; /* at most one row for each window */

    /* Where the model cuts sliding windows, window w of a clip starts at w x hop / window_rate
     * seconds and has `length` rows at that rate. Otherwise these are 0, and a clip is a window. */
    size_t window_length;
    size_t window_hop;
    float window_rate;

    size_t shortest; /* the fewest input rows that can give a row here */
} msense_output_info;

/* All zero where there is no such output. */
msense_output_info msense_model_output(const msense_model *model, size_t output);

/* The name of a class, inside the model's bytes; NULL where there is none. */
const char *msense_model_label(const msense_model *model, size_t output, size_t index);

typedef struct msense_stage_info {
    const char *kind;
    size_t input; /* the value read: 0 is the model's input, and n the output of stage n - 1 */
    size_t second_input; /* the same again, if it reads only one */
    size_t width;        /* of the rows written */
    size_t bytes;        /* of its weights and tables */
    uint64_t work;       /* arithmetic operations for each row read, estimated from the shapes */
} msense_stage_info;

/* All zero where there is no such stage. */
msense_stage_info msense_model_stage(const msense_model *model, size_t stage);

MSENSE_END_DECLARATIONS

#endif
