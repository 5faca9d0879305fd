/* The hand-written half of planning_typemaps.i. Functions that return false or nullptr have raised.
 */
#ifndef MSENSE_BINDINGS_PYTHON_PLANNING_H
#define MSENSE_BINDINGS_PYTHON_PLANNING_H

#include "binding.h"

/* From an array whose elements are laid out like a struct of that size. It is never copied. */
bool borrow_records(PyObject *object, size_t size, void **records, size_t *count);

/* From arrays of (ways, jobs, capacities, waking energies). */
bool borrow_workload(PyObject *tuple, msense_workload *workload);

/* (ms, mJ, whether it fits, the sites that are awake, each site's ms, each site's mJ). */
PyObject *estimate_as_tuple(const msense_estimate *estimate);

/* Calls an object, which must outlive the alarm, with the text of a ConnectionError. Any other
 * exception, such as Ctrl-C, is left to fail the call. */
msense_alarm borrow_alarm(PyObject *callable);

#endif
