/* What every method does: go through a model's stages, and copy or replace each. */
#ifndef MSENSE_COMPRESS_REWRITE_H
#define MSENSE_COMPRESS_REWRITE_H

#include "base/context.h"
#include "compress/linear.h"
#include "model/model.h"
#include "msense/compress.h"

typedef struct msense_rewrite {
    const msense_model *model;
    const msense_context *context;
    const msense_kernels *kernels;
    void *job; /* the method's own */
    msense_builder *builder;
    size_t *places;      /* for each of the model's values, the builder's */
    msense_pool pool;    /* lasts until the end */
    msense_pool scratch; /* lasts for one stage */
} msense_rewrite;

typedef struct msense_rewriter {
    /* Optional. Without a `stage`, it appends everything and leaves the one output current. */
    msense_status (*begin)(msense_rewrite *r, msense_error *error);

    /* Appends what stands for that stage, whose first input is current. */
    msense_status (*stage)(msense_rewrite *r, size_t index, msense_error *error);
} msense_rewriter;

msense_status msense_rewrite_model(const msense_model *model, msense_rewriter rewriter, void *job,
                                   const msense_context *context, msense_model **result,
                                   msense_error *error);

msense_status msense_keep_stage(msense_rewrite *r, size_t index, msense_error *error);

/* Some of the stages that a method suits, or all of them if there are no numbers. */
typedef struct msense_choice {
    const int32_t *numbers;
    size_t count;
    bool (*suits)(const msense_stage *stage);
    const char *suitable; /* what those are called */
} msense_choice;

/* Fails if it names a stage that does not suit, or comes to none. */
msense_status msense_check_choice(const msense_model *model, msense_choice choice,
                                  msense_error *error);
bool msense_is_chosen(const msense_model *model, msense_choice choice, size_t index);

/* How many stages and outputs read a value. */
size_t msense_reader_count(const msense_model *model, size_t value);

/* Requires a model of rows, and that these fit it. */
msense_status msense_require_rows(const msense_model *model, const msense_matrix *rows,
                                  const msense_context *context, msense_error *error);

#endif
