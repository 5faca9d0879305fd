/* How the library's arguments and results look from Python. */
%{
#include "binding.h"
#include "clock.h"
#include "collector.h"
%}

%init %{
    if (PyArray_ImportNumPyAPI() < 0)
        return -1;
%}

/* A failure raises. A success returns the call's one result, or None. */
%typemap(in, numinputs = 0, noblock = 1) msense_error *error {
    msense_error error;
    $1 = &error;
}
%typemap(out) msense_status {
    if ($1 != MSENSE_OK) {
        raise_status($1, &error);
        SWIG_fail;
    }
}
%typemap(ret) msense_status {
    if (!$result && !PyErr_Occurred())
        $result = SWIG_Py_Void();
}

%define RESULT(TYPE, NAME, TO_PYTHON)
%typemap(in, numinputs = 0) TYPE *NAME (TYPE value) "$1 = &value;"
%typemap(argout) TYPE *NAME { $result = TO_PYTHON; }
%enddef

RESULT(size_t, needed, PyLong_FromSize_t(*$1))
RESULT(size_t, epochs, PyLong_FromSize_t(*$1))
RESULT(msense_stage_cost, cost, Py_BuildValue("KK", $1->rows, $1->ticks))
RESULT(msense_builder *, builder, SWIG_NewPointerObj(*$1, $*1_descriptor, SWIG_POINTER_OWN))
RESULT(msense_model *, model, SWIG_NewPointerObj(*$1, $*1_descriptor, SWIG_POINTER_OWN))
RESULT(msense_model *, result, SWIG_NewPointerObj(*$1, $*1_descriptor, SWIG_POINTER_OWN))
RESULT(msense_remote *, remote, SWIG_NewPointerObj(*$1, $*1_descriptor, SWIG_POINTER_OWN))
RESULT(msense_stream *, stream, SWIG_NewPointerObj(*$1, $*1_descriptor, 0))
RESULT(msense_fft *, fft, SWIG_NewPointerObj(*$1, $*1_descriptor, 0))

%typemap(out) msense_stage_cost "$result = Py_BuildValue(\"KK\", $1.rows, $1.ticks);"
%typemap(out) msense_span {
    const double rate = $1.rate;
    $result = rate > 0 ? Py_BuildValue("dd", $1.start / rate, $1.end / rate)
                       : Py_BuildValue("OO", Py_None, Py_None);
}
%typemap(in, numinputs = 0) msense_allocator "$1 = msense_heap();"
%typemap(in) msense_link "$1 = borrow_link($input);"
%typemap(in) const msense_context * (python_context borrowed) {
    if (!borrow_context($input, &borrowed))
        SWIG_fail;
    $1 = &borrowed.context;
}

/* In place of a sink, Python names an output and gets back (rows, ends); for a tuple of outputs, it
 * gets a list of those. */
%typemap(arginit, noblock = 1) msense_sink sink {
    collector collected;
    collected.count = 0;
}
%typemap(in) msense_sink sink {
    if (!start_collecting($input, &collected, &$1))
        SWIG_fail;
}
%typemap(argout) msense_sink sink "$result = adopt_collected(&collected);"
%typemap(freearg) msense_sink sink "release_collected(&collected);"

%typemap(in) msense_rows *rows (msense_rows rows = {0}) {
    rows = msense_rows_new(array_heap(), PyLong_AsSize_t($input));
    if (PyErr_Occurred())
        SWIG_fail;
    $1 = &rows;
}
%typemap(argout) msense_rows *rows "$result = adopt_rows(&rows$argnum);"
%typemap(freearg) msense_rows *rows "msense_rows_release(&rows$argnum);"

%typemap(in) msense_matrix (PyObject *owner = NULL) {
    if (!borrow_matrix($input, &owner, &$1))
        SWIG_fail;
}
%typemap(freearg) msense_matrix "Py_XDECREF(owner$argnum);"

%typemap(in) (const msense_matrix *clips, size_t count) (PyObject *owner = NULL) {
    if (!borrow_clips($input, &owner, &$1, &$2))
        SWIG_fail;
}
%typemap(freearg) (const msense_matrix *clips, size_t count) "Py_XDECREF(owner$argnum); PyMem_Free($1);"

%typemap(in) const msense_examples * (msense_examples examples, PyObject *owners[4] = {0}) {
    if ($input != Py_None && !borrow_examples($input, owners, &examples))
        SWIG_fail;
    $1 = $input != Py_None ? &examples : NULL;
}
%typemap(freearg) const msense_examples * {
    for (size_t i = 0; i < 4; i++)
        Py_XDECREF(owners$argnum[i]);
}

%typemap(in) (const char *const *labels, size_t label_count) {
    if (!borrow_texts($input, (const char ***)&$1, &$2))
        SWIG_fail;
}
%typemap(freearg) (const char *const *labels, size_t label_count) "PyMem_Free($1);"

/* An array and its length, counted in elements of the C type. */
%define ARRAY(POINTER, LENGTH, NUMPY_TYPE, PER_ELEMENT)
%typemap(in) (POINTER, size_t LENGTH) (PyObject *owner = NULL) {
    if (!borrow_array($input, NUMPY_TYPE, &owner, (void **)&$1, &$2))
        SWIG_fail;
    $2 /= PER_ELEMENT;
}
%typemap(freearg) (POINTER, size_t LENGTH) "Py_XDECREF(owner$argnum);"
%enddef

ARRAY(const int32_t *counts, classes, NPY_INT32, 1)
ARRAY(const int32_t *columns, column_count, NPY_INT32, 1)
ARRAY(const int32_t *lags, lag_count, NPY_INT32, 1)
ARRAY(const int32_t *dimensions, rank, NPY_INT32, 1)
ARRAY(const int32_t *frozen, frozen_count, NPY_INT32, 1)
ARRAY(const int32_t *stages, stage_count, NPY_INT32, 1)
ARRAY(const double *exact, exact_count, NPY_FLOAT64, 1)
ARRAY(const int32_t *roots, trees, NPY_INT32, 1)
ARRAY(const msense_node *nodes, node_count, NPY_INT32, 3)
ARRAY(const void *bytes, size, NPY_UINT8, 1)
ARRAY(void *memory, memory_size, NPY_UINT8, 1)
ARRAY(void *workspace, workspace_size, NPY_UINT8, 1)
ARRAY(void *out, out_size, NPY_UINT8, 1)
ARRAY(float *out, out_size, NPY_FLOAT32, 1)

/* An int32 array in a config is not copied: it must outlive the config. */
%typemap(in) const int32_t *hidden {
    if (!PyArray_Check($input) || PyArray_TYPE((PyArrayObject *)$input) != NPY_INT32)
        SWIG_exception_fail(SWIG_TypeError, "hidden must be an int32 array");
    $1 = PyArray_DATA((PyArrayObject *)$input);
}
%typemap(out) const void *bytes "$result = PyBytes_FromStringAndSize($1, (Py_ssize_t)arg1->size);"
%immutable msense_model_info::bytes;
%immutable msense_output_info::name;
%immutable msense_stage_info::kind;

%ignore msense_push_pcm;
%ignore msense_best_class;
%ignore msense_examples;
%ignore msense_result;
%ignore msense_span;

%nothread process_clock;
%nothread row_runner;
%constant uint32_t (*process_clock)(void) = process_clock;
PyObject *row_runner(const msense_model *model, msense_simd simd, PyObject *classes);
%native(run_rows) PyObject *run_rows(PyObject *module, PyObject *arguments);
%native(predict_rows) PyObject *predict_rows(PyObject *module, PyObject *arguments);
