/* How the arguments of offloading and planning look from Python. */
%{
#include "planning.h"
%}

RESULT(bool, proven, PyBool_FromLong(*$1))
RESULT(size_t, listed, PyLong_FromSize_t(*$1))
RESULT(size_t, inferences, PyLong_FromSize_t(*$1))
RESULT(msense_runner *, runner, SWIG_NewPointerObj(*$1, $*1_descriptor, SWIG_POINTER_OWN))
RESULT(msense_split *, split, SWIG_NewPointerObj(*$1, $*1_descriptor, SWIG_POINTER_OWN))
RESULT(msense_opencl *, device, SWIG_NewPointerObj(*$1, $*1_descriptor, SWIG_POINTER_OWN))
RESULT(msense_estimate, estimate, estimate_as_tuple($1))
%ignore msense_estimate;

ARRAY(const int32_t *places, stages, NPY_INT32, 1)
ARRAY(const int32_t *counts, banks, NPY_INT32, 1)
ARRAY(int32_t *chosen, chosen_size, NPY_INT32, 1)
ARRAY(const double *weights, weight_count, NPY_FLOAT64, 1)
ARRAY(const double *measured, measured_count, NPY_FLOAT64, 1)

%typemap(in) (msense_way *ways, size_t ways_size), (msense_demand *demands, size_t demands_size) {
    if (!borrow_records($input, sizeof *$1, (void **)&$1, &$2))
        SWIG_fail;
}

%typemap(in) msense_alarm "$1 = borrow_alarm($input);"

%typemap(in) const msense_workload * (msense_workload workload) {
    if (!borrow_workload($input, &workload))
        SWIG_fail;
    $1 = &workload;
}

/* From (a list of sites, an array of demands, input bytes, limit). */
%typemap(in) const msense_app * (msense_app app, msense_site copies[MSENSE_MAX_SITES]) {
    PyObject *list;
    PyObject *demands;
    if (!PyArg_ParseTuple($input, "O!Odd", &PyList_Type, &list, &demands, &app.input_bytes,
                          &app.limit_ms) ||
        !borrow_records(demands, sizeof(msense_demand), (void **)&app.stages, &app.stage_count))
        SWIG_fail;
    app.sites = copies;
    app.site_count = (size_t)PyList_Size(list);
    for (size_t i = 0; i < app.site_count && i < MSENSE_MAX_SITES; i++) {
        msense_site *site;
        if (!SWIG_IsOK(SWIG_ConvertPtr(PyList_GetItem(list, (Py_ssize_t)i), (void **)&site,
                                       $descriptor(msense_site *), SWIG_POINTER_NO_NULL)))
            SWIG_exception_fail(SWIG_TypeError, "sites must be a list of sites");
        copies[i] = *site;
    }
    $1 = &app;
}

%typemap(in) (msense_runner *const *runners, size_t runner_count) {
    if (!PyList_Check($input))
        SWIG_exception_fail(SWIG_TypeError, "runners must be a list");
    $2 = (size_t)PyList_Size($input);
    $1 = PyMem_Calloc($2 + 1, sizeof *$1);
    if (!$1)
        SWIG_exception_fail(SWIG_MemoryError, "out of memory");
    for (size_t i = 0; i < $2; i++)
        if (!SWIG_IsOK(SWIG_ConvertPtr(PyList_GetItem($input, (Py_ssize_t)i), (void **)&$1[i],
                                       $descriptor(msense_runner *), SWIG_POINTER_NO_NULL)))
            SWIG_exception_fail(SWIG_TypeError, "runners must be a list of runners");
}
%typemap(freearg) (msense_runner *const *runners, size_t runner_count) "PyMem_Free($1);"
