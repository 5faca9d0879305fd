/* Collecting the rows of an output in memory that grows. */
#ifndef MSENSE_MODEL_ROWS_H
#define MSENSE_MODEL_ROWS_H

#include "msense/batch.h"

/* Fails if it already holds rows of another. */
msense_status msense_rows_set_width(msense_rows *rows, size_t width, msense_error *error);

bool msense_rows_reserve(msense_rows *rows, size_t more_rows, size_t more_windows);

#endif
