/* The contract between a kind of stage and the executor. */
#ifndef MSENSE_BASE_STAGE_H
#define MSENSE_BASE_STAGE_H

#include "base/error.h"
#include "msense/model.h"

enum { MSENSE_MAX_SETTINGS = 8, MSENSE_MAX_TABLES = 6 };

/* The numbers that stand for the kinds in a model file. Never change or reuse one. */
enum {
    MSENSE_RESAMPLE_ID = 1,
    MSENSE_FRAMES_ID = 2,
    MSENSE_SILENCE_ID = 3,
    MSENSE_GATE_ID = 4,
    MSENSE_JOIN_ID = 5,
    MSENSE_SELECT_ID = 6,
    MSENSE_WINDOWS_ID = 7,
    MSENSE_IIR_ID = 8,
    MSENSE_ZERO_PHASE_ID = 9,
    MSENSE_FIR_ID = 10,
    MSENSE_REFERENCE_ID = 11,
    MSENSE_STFT_ID = 12,
    MSENSE_WELCH_ID = 13,
    MSENSE_STACK_ID = 14,
    MSENSE_RECEIVE_ID = 15,
    MSENSE_WINDOW_GATE_ID = 16,

    MSENSE_BANDS_ID = 32,
    MSENSE_PLP_ID = 33,
    MSENSE_DELTAS_ID = 34,
    MSENSE_SUMMARY_ID = 35,
    MSENSE_SCALE_ID = 36,
    MSENSE_LOG_ID = 37,
    MSENSE_MIX_ID = 38,
    MSENSE_RASTA_ID = 39,
    MSENSE_NORMALIZE_ID = 40,
    MSENSE_LOUDEST_ID = 41,
    MSENSE_PITCH_ID = 42,
    MSENSE_CROSSINGS_ID = 43,
    MSENSE_SHAPE_ID = 44,
    MSENSE_BAND_POWER_ID = 45,
    MSENSE_CORRELATION_ID = 46,
    MSENSE_VECTORS_ID = 47,

    MSENSE_DENSE_ID = 64,
    MSENSE_SOFTMAX_ID = 65,
    MSENSE_GMM_ID = 66,
    MSENSE_TOTAL_ID = 67,
    MSENSE_SVM_ID = 68,
    MSENSE_VOTE_ID = 69,
    MSENSE_COUPLE_ID = 70,
    MSENSE_FOREST_ID = 71,
    MSENSE_CONV_ID = 72,
    MSENSE_POOL_ID = 73,
    MSENSE_RECURRENT_ID = 74,
    MSENSE_STEPPING_ID = 75,
    MSENSE_AFFINE_ID = 76,
    MSENSE_ACTIVATE_ID = 77,
    MSENSE_COMBINE_ID = 78,
    MSENSE_TRANSPOSE_ID = 79,
    MSENSE_QUANTIZE_ID = 80,
    MSENSE_DEQUANTIZE_ID = 81,
    MSENSE_CONV_INT8_ID = 82,
    MSENSE_SUM_INT8_ID = 83,
    MSENSE_SMALL_FOREST_ID = 84,
    MSENSE_CONFIDENCE_ID = 85,
    MSENSE_TRIGGER_ID = 86,
    MSENSE_COUNT_ID = 87,

    MSENSE_EXTREME_ID = 112,
    MSENSE_OPENMAX_ID = 113,
    MSENSE_REJECT_ID = 114,

    MSENSE_APART_ID = 144,
    MSENSE_ROUTE_ID = 145,
    MSENSE_MERGE_ID = 146,
    MSENSE_CHANNELS_ID = 147,
    MSENSE_HUM_ID = 148,
};

typedef struct msense_kernels msense_kernels;

/* What the rows of a value are like. */
typedef struct msense_shape {
    uint32_t width;
    float rate;
    uint16_t pacer;  /* the value that set this one's timing; values that share it move in step */
    uint16_t cutter; /* the value that cut it into sliding windows; 0 where a window is a clip */
    bool gated;      /* rows may have been dropped, so counting them does not tell the time */
    uint8_t meaning; /* an msense_meaning */
    bool per_window; /* at most one row for each window */

    /* An int8 value packs this many numbers, each scale x (byte - zero), four to a float of its
     * width. */
    uint32_t int8_count;
    float scale;
    uint8_t zero;
} msense_shape;

static inline size_t msense_number_count(const msense_shape *shape) {
    return shape->int8_count > 0 ? shape->int8_count : shape->width;
}

typedef union msense_setting {
    uint32_t count;
    float real;
} msense_setting;

typedef struct msense_table {
    const void *data;
    uint32_t size; /* bytes */
} msense_table;

typedef struct msense_cut {
    uint32_t length;
    uint32_t hop;
} msense_cut;

/* Every kind keeps its parameters in this one form, and names the slots with enums of its own. So
 * saving, opening and copying a stage need no code per kind. */
typedef struct msense_stage {
    const msense_stage_kind *kind;
    uint16_t input[2]; /* value numbers: 0 is the model's input, n the output of stage n - 1 */
    msense_setting setting[MSENSE_MAX_SETTINGS];
    msense_table table[MSENSE_MAX_TABLES];
    msense_shape in[2];
    msense_shape out;
    msense_cut cut; /* set by the check of a flowing stage that cuts sliding windows */
} msense_stage;

/* A table that is a matrix of weights; classifiers/weights.h has what is done with one. */
typedef struct msense_weights {
    const msense_stage *stage; /* NULL where there is none */
    size_t slot;
    size_t depth;
    size_t columns;
} msense_weights;

enum { MSENSE_MAX_MATRICES = 2 };

/* How the executor feeds a stage. */
typedef enum msense_pace {
    /* A row out for each row in, and no state: the rows of many windows come in one call. */
    MSENSE_EACH_ROW,
    /* Any number of rows out. A call stays within a window, and state lasts until that ends. */
    MSENSE_FLOWING,
    /* One call with all rows of a window; none for an empty window. */
    MSENSE_WHOLE_WINDOW
} msense_pace;

typedef struct msense_call {
    const msense_stage *stage;
    const msense_kernels *kernels;
    const float *in[2];
    size_t rows;
    size_t windows; /* 1, or for a kind that takes many, this many of `rows` rows each */
    bool last;      /* these rows, which may be none, end the window */
    float *out;
    void *state;   /* all zero at the start of each window, or clip if the kind remembers */
    void *scratch; /* aligned for vectors; lost between calls */
} msense_call;

typedef struct msense_needs {
    uint64_t state; /* bytes */
    uint64_t scratch;
} msense_needs;

struct msense_stage_kind {
    uint32_t id;
    const char *name;
    msense_pace pace;
    bool takes_many; /* whole windows of one length in one call, and returns the rows for each */
    bool reads_int8; /* values, and no others */
    bool reads_two;  /* values, which must move in step or both have one row per window; a kind that
                      * takes whole windows gets one row of the second for each */
    bool reads_either; /* of those two: where only one has a row, the call's other input is NULL */
    bool remembers;    /* reads a row for each window, and keeps its state until the clip ends */

    /* Optional. Returns what is wrong with the settings, tables and input shapes, or NULL. `out`
     * starts as a copy of the first input's shape; this corrects it. Whatever passes must be safe
     * to run. */
    const char *(*check)(msense_stage *stage);

    /* Optional. The memory for calls of up to `rows` rows, on vectors of `lanes` floats. */
    msense_needs (*needs)(const msense_stage *stage, uint64_t rows, size_t lanes);

    /* Optional; else `rows`. The most rows that one call, or one window, of `rows` rows gives.
     * It must keep most(a) + most(b) <= most(a + b) + most(0). */
    uint64_t (*most_rows)(const msense_stage *stage, uint64_t rows);

    /* Optional; else `rows`. The shortest window that can give `rows` rows. */
    uint64_t (*least_input)(const msense_stage *stage, uint64_t rows);

    /* Optional; else none. Arithmetic operations for each row read. */
    uint64_t (*work)(const msense_stage *stage);

    /* Optional. One of the matrices that may be compressed. */
    msense_weights (*weights)(const msense_stage *stage, size_t number);

    /* Returns the number of rows written. */
    size_t (*run)(const msense_call *call);
};

/* Fills in the shapes of stages[index] from those before it, and checks it. */
const char *msense_stage_connect(msense_stage *stages, size_t index, msense_shape input);

static inline const msense_shape *msense_value_shape(const msense_stage *stages, size_t value,
                                                     const msense_shape *input) {
    return value == 0 ? input : &stages[value - 1].out;
}

static inline bool msense_outlasts_windows(const msense_stage *stage) {
    return stage->kind->remembers && stage->in[0].cutter != 0;
}

/* The rows of a call's first input. */
static inline msense_matrix msense_call_rows(const msense_call *call) {
    return (msense_matrix){call->in[0], call->rows, call->stage->in[0].width};
}

/* The same numbers in rows of a width that divides theirs, such as one row for each pixel. */
static inline msense_matrix msense_call_as(const msense_call *call, size_t width) {
    return (msense_matrix){call->in[0], call->rows * (call->stage->in[0].width / width), width};
}

/* Whether a table has exactly `count` four-byte elements. */
static inline bool msense_table_holds(const msense_stage *stage, size_t slot, uint64_t count) {
    return stage->table[slot].size % 4 == 0 && stage->table[slot].size / 4 == count;
}

/* Whether a table's elements, taken as unsigned numbers, are all below the limit. */
bool msense_table_is_below(const msense_stage *stage, size_t slot, uint32_t limit);

/* For a computed width: one that is too large becomes 0, which connecting refuses. */
static inline uint32_t msense_width(uint64_t width) {
    return width <= MSENSE_MAX_WIDTH ? (uint32_t)width : 0;
}

static inline bool msense_input_is_valid(uint64_t width, float rate) {
    return msense_width(width) > 0 && rate >= 0 && rate <= 1e8F;
}

/* Sets the shape of a stage that gives one row for each window, and its `most_rows`. */
void msense_give_one_row(msense_stage *stage, uint64_t width);
uint64_t msense_one_row(const msense_stage *stage, uint64_t rows);

/* For the end of a check: makes the output an int8 value. */
const char *msense_give_int8(msense_stage *stage, uint64_t count, float scale, uint32_t zero);

#define MSENSE_WRONG_TABLE "a table does not fit its settings or the width of its input"

#endif
