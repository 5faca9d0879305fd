#include "planning.h"

bool borrow_records(PyObject *object, size_t size, void **records, size_t *count) {
    PyArrayObject *array = (PyArrayObject *)object;
    if (!PyArray_Check(object) || !PyArray_ISCARRAY(array) ||
        (size_t)PyArray_ITEMSIZE(array) != size)
        return PyErr_Format(PyExc_TypeError, "expected a plain array of %zu-byte records", size);
    *records = PyArray_DATA(array);
    *count = (size_t)PyArray_SIZE(array);
    return true;
}

bool borrow_workload(PyObject *tuple, msense_workload *workload) {
    PyObject *parts[4];
    size_t wake_count = 0;
    if (!PyArg_ParseTuple(tuple, "OOOO", &parts[0], &parts[1], &parts[2], &parts[3]) ||
        !borrow_records(parts[0], sizeof(msense_way), (void **)&workload->ways,
                        &workload->way_count) ||
        !borrow_records(parts[1], sizeof(uint32_t), (void **)&workload->jobs,
                        &workload->app_count) ||
        !borrow_records(parts[2], sizeof(float), (void **)&workload->capacity_ms,
                        &workload->site_count) ||
        !borrow_records(parts[3], sizeof(float), (void **)&workload->wake_mj, &wake_count))
        return false;
    return wake_count == workload->site_count ||
           PyErr_Format(PyExc_ValueError, "each site needs a capacity and a waking energy");
}

static PyObject *per_site(const double *numbers) {
    PyObject *array = PyArray_SimpleNew(1, &(npy_intp){MSENSE_MAX_SITES}, NPY_FLOAT64);
    if (array)
        memcpy(PyArray_DATA((PyArrayObject *)array), numbers, MSENSE_MAX_SITES * sizeof *numbers);
    return array;
}

PyObject *estimate_as_tuple(const msense_estimate *estimate) {
    return Py_BuildValue("ddNINN", estimate->ms, estimate->mj, PyBool_FromLong(estimate->fits),
                         estimate->awake, per_site(estimate->site_ms), per_site(estimate->site_mj));
}

/* A link's own exception knows more than the library, such as the worker's last words. */
static PyObject *take_cause(const msense_error *cause) {
    if (!PyErr_Occurred())
        return PyUnicode_DecodeUTF8(cause->message, (Py_ssize_t)strlen(cause->message), "replace");
    PyObject *parts[3];
    PyErr_Fetch(&parts[0], &parts[1], &parts[2]);
    PyErr_NormalizeException(&parts[0], &parts[1], &parts[2]);
    PyObject *text = PyObject_Str(parts[1]);
    for (size_t i = 0; i < 3; i++)
        Py_XDECREF(parts[i]);
    return text;
}

static bool raise_alarm(void *callable, const msense_error *cause) {
    if (PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_ConnectionError))
        return false;
    PyObject *text = take_cause(cause);
    PyObject *result = text ? PyObject_CallFunction(callable, "N", text) : nullptr;
    Py_XDECREF(result);
    return result != nullptr;
}

msense_alarm borrow_alarm(PyObject *callable) {
    return (msense_alarm){raise_alarm, callable};
}
