/* The ways in which the library calls back into Python. An exception in a callback stays set while
 * the library unwinds, and is the one that the caller sees. */
#include "binding.h"

static constexpr double SECONDS_BETWEEN_REPORTS = 0.05;

void raise_status(msense_status status, const msense_error *error) {
    PyObject *type = status == MSENSE_NO_MEMORY       ? PyExc_MemoryError
                     : status == MSENSE_WORKER_FAILED ? PyExc_ConnectionError
                                                      : PyExc_ValueError;
    if (!PyErr_Occurred())
        PyErr_Format(type, "%s", error->message);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Runs signal handlers, which is how Ctrl-C arrives, and then the user's callback. */
static bool call_python(python_context *context) {
    const PyGILState_STATE gil = PyGILState_Ensure();
    if (PyErr_CheckSignals() == 0 && context->progress != Py_None)
        Py_XDECREF(PyObject_CallFunction(context->progress, "d", (double)context->done));
    const bool raised = PyErr_Occurred() != nullptr;
    PyGILState_Release(gil);
    return !raised;
}

static bool report(void *user, float done) {
    python_context *context = user;
    if (done > context->done)
        context->done = done;
    if (!context->cancelled && pthread_equal(pthread_self(), context->caller) &&
        seconds_now() >= context->next_report) {
        context->cancelled = !call_python(context);
        context->next_report = seconds_now() + SECONDS_BETWEEN_REPORTS;
    }
    return !context->cancelled;
}

bool borrow_context(PyObject *tuple, python_context *context) {
    int simd;
    Py_ssize_t threads;
    if (!PyArg_ParseTuple(tuple, "inO", &simd, &threads, &context->progress))
        return false;
    context->context = (msense_context){.allocator = array_heap(),
                                        .simd = (msense_simd)simd,
                                        .parallel_for = run_in_threads,
                                        .threads = threads > 1 ? (size_t)threads : 1,
                                        .progress = report,
                                        .user = context};
    context->caller = pthread_self();
    context->next_report = seconds_now() + SECONDS_BETWEEN_REPORTS;
    context->done = 0;
    context->cancelled = false;
    return true;
}

static bool read_link(void *user, void *data, size_t size) {
    PyObject *bytes = PyObject_CallMethod(user, "read", "n", (Py_ssize_t)size);
    const bool whole = bytes && PyBytes_Size(bytes) == (Py_ssize_t)size;
    if (whole)
        memcpy(data, PyBytes_AsString(bytes), size);
    Py_XDECREF(bytes);
    return whole;
}

static bool write_link(void *user, const void *data, size_t size) {
    PyObject *bytes = PyBytes_FromStringAndSize(data, (Py_ssize_t)size);
    PyObject *result = bytes ? PyObject_CallMethod(user, "write", "N", bytes) : nullptr;
    Py_XDECREF(result);
    return result != nullptr;
}

msense_link borrow_link(PyObject *object) {
    return (msense_link){read_link, write_link, object};
}
