/* Watching the values inside a model of rows. */
#ifndef MSENSE_COMPRESS_VALUES_H
#define MSENSE_COMPRESS_VALUES_H

#include "compress/rewrite.h"

/* Given a few rows of one value: those for the model's rows from `first` on. */
typedef void msense_watcher(void *user, size_t value, size_t first, msense_matrix rows);

/* Runs the rewrite's model on the rows, and shows every value. */
msense_status msense_watch_values(msense_rewrite *r, msense_matrix rows, msense_watcher *watch,
                                  void *user, msense_error *error);

#endif
