/* The hand-written half of the Python module. Functions that return false or nullptr have raised.
 */
#ifndef MSENSE_BINDINGS_PYTHON_BINDING_H
#define MSENSE_BINDINGS_PYTHON_BINDING_H

#include <Python.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL msense_numpy
#ifndef SWIGPYTHON
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

#include <msense.h>
#include <pthread.h>
#include <stdatomic.h>

/* arrays.c. An array of the right type and layout is borrowed, and any other is converted. Either
 * way `*owner` gets a reference that keeps the memory alive, to be dropped after the call. */

bool borrow_array(PyObject *object, int type, PyObject **owner, void **data, size_t *count);

/* One dimension makes one column. */
bool borrow_matrix(PyObject *object, PyObject **owner, msense_matrix *matrix);

/* From a sequence of such matrices. Free `*clips` with PyMem_Free. */
bool borrow_clips(PyObject *object, PyObject **owner, msense_matrix **clips, size_t *count);

/* From a list of str. Free `*texts` with PyMem_Free. */
bool borrow_texts(PyObject *list, const char ***texts, size_t *count);

/* From (rows, labels, class weights, ends or None) or (rows, targets). It takes four owners. */
bool borrow_examples(PyObject *tuple, PyObject **owners, msense_examples *examples);

/* The library's heap, but with huge pages for large blocks, as NumPy has for its own arrays. */
msense_allocator array_heap(void);

/* Hands the collected rows over to NumPy, as (rows, ends). */
PyObject *adopt_rows(msense_rows *rows);

/* callbacks.c */

/* Raises the exception for a failure, unless a callback has raised one already. */
void raise_status(msense_status status, const msense_error *error);

typedef struct python_context {
    msense_context context;
    PyObject *progress; /* a callable, or None */
    pthread_t caller;   /* the only thread that calls Python */
    double next_report; /* seconds */
    _Atomic float done;
    atomic_bool cancelled;
} python_context;

/* From (simd, threads, progress). */
bool borrow_context(PyObject *tuple, python_context *context);

/* Calls an object's read(size) and write(bytes). The object must outlive the link. */
msense_link borrow_link(PyObject *object);

/* threads.c */

void run_in_threads(void *context, size_t count, msense_task task, void *job);

/* rows.c: a few feature rows through a model, without SWIG's overhead. */

/* Takes the labels' array, or None. The model must outlive the result. */
PyObject *row_runner(const msense_model *model, msense_simd simd, PyObject *classes);

/* (runner, rows) to outputs or labels, or to None if the rows have to go the general way. */
PyObject *run_rows(PyObject *module, PyObject *arguments);
PyObject *predict_rows(PyObject *module, PyObject *arguments);

#endif
