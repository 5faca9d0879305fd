#include "collector.h"

static msense_status collect(void *user, const msense_result *result, msense_error *error) {
    collector *collected = user;
    msense_status status = MSENSE_OK;
    for (size_t i = 0; i < collected->count && status == MSENSE_OK; i++) {
        const msense_sink sink = msense_rows_sink(&collected->outputs[i]);
        status = sink.receive(sink.user, result, error);
    }
    return status;
}

bool start_collecting(PyObject *wanted, collector *collected, msense_sink *sink) {
    collected->several = PyTuple_Check(wanted);
    const Py_ssize_t count = collected->several ? PyTuple_Size(wanted) : 1;
    if (count > MSENSE_MAX_OUTPUTS)
        return PyErr_Format(PyExc_ValueError, "a model has at most %d outputs", MSENSE_MAX_OUTPUTS);
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *output = collected->several ? PyTuple_GetItem(wanted, i) : wanted;
        collected->outputs[collected->count++] =
            msense_rows_new(array_heap(), PyLong_AsSize_t(output));
    }
    *sink = (msense_sink){collect, collected};
    return !PyErr_Occurred();
}

PyObject *adopt_collected(collector *collected) {
    if (!collected->several)
        return adopt_rows(collected->outputs);
    PyObject *list = PyList_New((Py_ssize_t)collected->count);
    for (size_t i = 0; list && i < collected->count; i++) {
        PyObject *pair = adopt_rows(&collected->outputs[i]);
        if (!pair || PyList_SetItem(list, (Py_ssize_t)i, pair) < 0)
            Py_CLEAR(list);
    }
    return list;
}

void release_collected(collector *collected) {
    for (size_t i = 0; i < collected->count; i++)
        msense_rows_release(&collected->outputs[i]);
}
