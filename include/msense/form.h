/* The forms that a stage's weights are stored and run in. compress.h makes them. */
#ifndef MSENSE_FORM_H
#define MSENSE_FORM_H

#include "msense/model.h"

MSENSE_BEGIN_DECLARATIONS

/* Which weights are stored. Model files hold these numbers. */
typedef enum msense_structure {
    MSENSE_FULL,
    MSENSE_BLOCKS,    /* each 16 neighbouring outputs read the same few inputs */
    MSENSE_SCATTERED, /* each output reads a few inputs of its own */
    MSENSE_STRUCTURE_COUNT
} msense_structure;

/* How each is stored. Codes take 1, 2, 4 or 8 bits, as their number of levels needs. */
typedef enum msense_coding {
    MSENSE_FLOAT32,
    MSENSE_FLOAT16,
    MSENSE_UNIFORM, /* even levels about 0, with a step for each output; two make binary weights */
    MSENSE_SHARED,  /* levels that the whole matrix shares */
    MSENSE_HASHED,  /* shared levels, picked by a hash of the position, so no codes at all */
    MSENSE_XNOR,    /* binary weights, which read only the signs and the mean size of the inputs */
    MSENSE_CODING_COUNT
} msense_coding;

typedef struct msense_form {
    msense_structure structure;
    float density; /* the share of the weights that is stored */
    msense_coding coding;
    size_t levels; /* 0 for floats */
} msense_form;

/* Of a stage's first weight matrix. The density is 0 if it has none that could be compressed. */
msense_form msense_model_form(const msense_model *model, size_t stage);

MSENSE_END_DECLARATIONS

#endif
