/* A sink that collects the rows of one output, or of several, for Python. */
#ifndef MSENSE_PYTHON_COLLECTOR_H
#define MSENSE_PYTHON_COLLECTOR_H

#include "binding.h"

typedef struct collector {
    size_t count; /* set it to 0 first, so that releasing is always safe */
    bool several;
    msense_rows outputs[MSENSE_MAX_OUTPUTS];
} collector;

/* `wanted` is an output's number, or a tuple of them. */
bool start_collecting(PyObject *wanted, collector *collected, msense_sink *sink);

/* (rows, ends), or a list with that for each output. */
PyObject *adopt_collected(collector *collected);
void release_collected(collector *collected);

#endif
