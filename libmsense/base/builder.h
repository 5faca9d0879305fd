/* A list of stages under construction. It lies this low so that the file of each kind can hold
 * the code that makes one, and keep its parameter slots to itself. */
#ifndef MSENSE_BASE_BUILDER_H
#define MSENSE_BASE_BUILDER_H

#include "base/pool.h"
#include "base/stage.h"
#include "msense/builder.h"

typedef struct msense_output {
    uint32_t value;
    uint32_t label_type;
    uint32_t labels;
    msense_table text; /* the name, then each label, all ended by a zero byte */
} msense_output;

struct msense_builder {
    msense_pool pool; /* owns the tables */
    msense_shape input;
    uint32_t dimensions[MSENSE_MAX_DIMENSIONS];
    bool audio; /* set by the stages that are made for sound */
    size_t current;
    msense_stage *stages;
    size_t stage_count;
    size_t stage_capacity; /* bytes */
    msense_output outputs[MSENSE_MAX_OUTPUTS];
    size_t output_count;
};

static inline const msense_shape *msense_current_shape(const msense_builder *builder) {
    return msense_value_shape(builder->stages, builder->current, &builder->input);
}

/* Gives a stage a zeroed table of `count` four-byte elements, to be filled in; NULL on failure. */
void *msense_new_table(msense_builder *builder, msense_stage *stage, size_t slot, uint64_t count);

/* The same, filled from `source`. A failure is reported by msense_append. */
void msense_copy_table(msense_builder *builder, msense_stage *stage, size_t slot,
                       const void *source, uint64_t count);

/* Checks a stage that reads the current value, and appends it. */
msense_status msense_append(msense_builder *builder, msense_stage stage, msense_error *error);

/* The same for another model's stage, which is to read those values here. */
msense_status msense_append_copy(msense_builder *builder, msense_stage stage, size_t first,
                                 size_t second, msense_error *error);

/* Appends another model's output, which is to deliver that value here. */
msense_status msense_copy_output(msense_builder *builder, msense_output output, size_t value,
                                 msense_error *error);

static inline msense_status msense_require_value(const msense_builder *builder, const char *name,
                                                 size_t value, msense_error *error) {
    MSENSE_REQUIRE(value <= builder->stage_count, "%s: value %zu does not exist", name, value);
    return MSENSE_OK;
}

/* Requires a finite matrix of that shape. */
msense_status msense_require_matrix(const char *name, msense_matrix matrix, size_t rows,
                                    size_t width, msense_error *error);

/* The whole rows of the current value that fit in a duration, of which there must be one. */
msense_status msense_rows_in(const msense_builder *builder, const char *name, float ms,
                             size_t *rows, msense_error *error);

/* A count as a setting. One that does not fit becomes a value that every check refuses. */
static inline msense_setting msense_count(uint64_t count) {
    return (msense_setting){.count = count < UINT32_MAX ? (uint32_t)count : UINT32_MAX};
}

#endif
