/* What every trainer starts from: checked examples, sorted by class and scaled. */
#ifndef MSENSE_TRAIN_TRAINING_H
#define MSENSE_TRAIN_TRAINING_H

#include "base/builder.h"
#include "base/context.h"
#include "base/random.h"
#include "kernels/kernels.h"
#include "msense/train.h"

typedef enum msense_scaling { MSENSE_UNSCALED, MSENSE_CENTRED, MSENSE_STANDARDIZED } msense_scaling;

/* What a trainer takes besides labelled rows. */
typedef enum msense_accepted {
    MSENSE_LABELLED_ROWS,
    MSENSE_ROWS_OR_CLIPS,
    MSENSE_ROWS_OR_TARGETS,
    MSENSE_ROWS_ALONE /* without labels, and yet scaled */
} msense_accepted;

typedef struct msense_training {
    msense_pool pool; /* for the trainer too, which releases it whether or not it got to begin */
    const msense_context *context;
    const msense_kernels *kernels;

    msense_matrix rows;
    msense_matrix targets;
    const uint32_t *labels; /* per row; without them, all rows are one class, as they were given */
    size_t classes;
    const size_t *starts;   /* class c has the rows from starts[c] up to starts[c + 1] */
    const size_t *examples; /* per class */
    const float *weights;   /* per class */
} msense_training;

/* Appends the stage that scales rows as these are scaled. Unscaled, they need no builder, and may
 * then have any width. */
msense_status msense_begin_training(msense_builder *builder, const msense_examples *examples,
                                    msense_accepted accepted, msense_scaling scaling,
                                    const msense_context *context, msense_training *training,
                                    msense_error *error);

static inline msense_matrix msense_class_rows(const msense_training *training, size_t label) {
    const size_t width = training->rows.width;
    return (msense_matrix){training->rows.data + training->starts[label] * width,
                           training->starts[label + 1] - training->starts[label], width};
}

/* The mean and the variance of each column. */
void msense_column_moments(msense_matrix rows, double *means, double *variances);

#endif
