/* The per-row call. It keeps a stream open between calls and holds the GIL throughout, which is
 * both quicker than releasing it and what makes that stream safe to share. */
#include "binding.h"

enum { MOST_ROWS = 6 };

typedef struct runner {
    msense_stream *stream;
    PyObject *classes;
    size_t in_width;
    size_t out_width;
    const msense_model *model;
    float floats[]; /* input rows that were doubles, then the workspace */
} runner;

static void release_runner(PyObject *capsule) {
    runner *self = PyCapsule_GetPointer(capsule, nullptr);
    Py_DECREF(self->classes);
    PyMem_Free(self);
}

PyObject *row_runner(const msense_model *model, msense_simd simd, PyObject *classes) {
    const msense_stream_config config = {
        .longest_clip = MOST_ROWS, .step_rows = MOST_ROWS, .step_clips = 1, .simd = simd};
    const size_t width = msense_model_describe(model).width;
    msense_error error = {"out of memory"};
    size_t size;
    msense_status status = msense_stream_size(model, &config, &size, &error);
    runner *self = nullptr;
    if (status == MSENSE_OK) {
        self = PyMem_Malloc(sizeof *self + MOST_ROWS * width * sizeof(float) + size);
        status = self ? msense_stream_open(model, &config, self->floats + MOST_ROWS * width, size,
                                           &self->stream, &error)
                      : MSENSE_NO_MEMORY;
    }
    PyObject *capsule =
        status == MSENSE_OK ? PyCapsule_New(self, nullptr, release_runner) : nullptr;
    if (!capsule) {
        PyMem_Free(self);
        raise_status(status, &error);
        return nullptr;
    }
    self->classes = Py_NewRef(classes);
    self->model = model;
    self->in_width = width;
    self->out_width = msense_model_output(model, 0).width;
    return capsule;
}

/* Whether each element along the first axis is a row, or a tensor of the model's dimensions. */
static bool holds_rows(const runner *self, PyArrayObject *array) {
    const size_t rank = (size_t)PyArray_NDIM(array);
    if (rank == 2)
        return (size_t)PyArray_DIM(array, 1) == self->in_width;
    for (size_t i = 1; i < rank; i++)
        if ((size_t)PyArray_DIM(array, (int)i) != msense_model_dimension(self->model, i - 1))
            return false;
    return rank > 2 &&
           (size_t)PyArray_SIZE(array) == (size_t)PyArray_DIM(array, 0) * self->in_width;
}

/* Finds the runner and its rows. If they are not for this path, there are none. */
static msense_matrix take_rows(PyObject *arguments, runner **self) {
    PyObject *capsule;
    PyObject *object;
    *self = PyArg_UnpackTuple(arguments, "rows", 2, 2, &capsule, &object)
                ? PyCapsule_GetPointer(capsule, nullptr)
                : nullptr;
    if (!*self || !PyArray_CheckExact(object))
        return (msense_matrix){0};
    PyArrayObject *array = (PyArrayObject *)object;
    if (!holds_rows(*self, array) || !PyArray_ISCARRAY_RO(array) ||
        PyArray_DIM(array, 0) > MOST_ROWS)
        return (msense_matrix){0};

    const size_t rows = (size_t)PyArray_DIM(array, 0);
    if (PyArray_TYPE(array) == NPY_FLOAT32)
        return (msense_matrix){PyArray_DATA(array), rows, (*self)->in_width};
    if (PyArray_TYPE(array) != NPY_FLOAT64)
        return (msense_matrix){0};
    const double *doubles = PyArray_DATA(array);
    for (size_t i = 0; i < rows * (*self)->in_width; i++)
        (*self)->floats[i] = (float)doubles[i];
    return (msense_matrix){(*self)->floats, rows, (*self)->in_width};
}

/* Where the first output goes: its rows, or else the best class of each. */
typedef struct answers {
    float *rows;
    size_t *best;
    size_t wanted;
    size_t count;
} answers;

static msense_status take_answers(void *user, const msense_result *result, msense_error *) {
    answers *to = user;
    const msense_matrix rows = result->rows;
    if (result->output != 0)
        return MSENSE_OK;
    if (rows.rows > to->wanted - to->count)
        return MSENSE_BAD_INPUT;
    if (to->rows)
        memcpy(to->rows + to->count * rows.width, rows.data,
               rows.rows * rows.width * sizeof(float));
    for (size_t i = 0; to->best && i < rows.rows; i++)
        to->best[to->count + i] = msense_best_class(rows.data + i * rows.width, rows.width);
    to->count += rows.rows;
    return MSENSE_OK;
}

/* Whether each row got one answer. If not, the general way says why. */
static bool answer(const runner *self, msense_matrix rows, answers to) {
    to.wanted = rows.rows;
    return msense_push_clips(self->stream, &rows, 1, (msense_sink){take_answers, &to}, nullptr) ==
               MSENSE_OK &&
           to.count == rows.rows;
}

PyObject *run_rows(PyObject *, PyObject *arguments) {
    runner *self;
    const msense_matrix rows = take_rows(arguments, &self);
    if (rows.rows == 0)
        return self ? Py_NewRef(Py_None) : nullptr;
    const npy_intp shape[] = {(npy_intp)rows.rows, (npy_intp)self->out_width};
    PyObject *out = PyArray_SimpleNew(2, shape, NPY_FLOAT32);
    if (!out || answer(self, rows, (answers){.rows = PyArray_DATA((PyArrayObject *)out)}))
        return out;
    Py_DECREF(out);
    Py_RETURN_NONE;
}

PyObject *predict_rows(PyObject *, PyObject *arguments) {
    runner *self;
    const msense_matrix rows = take_rows(arguments, &self);
    size_t best[MOST_ROWS] = {0};
    if (rows.rows == 0 || self->classes == Py_None || !answer(self, rows, (answers){.best = best}))
        return self ? Py_NewRef(Py_None) : nullptr;

    PyArrayObject *classes = (PyArrayObject *)self->classes;
    const npy_intp count = (npy_intp)rows.rows;
    const size_t size = (size_t)PyArray_ITEMSIZE(classes);
    Py_INCREF(PyArray_DESCR(classes));
    PyObject *labels = PyArray_SimpleNewFromDescr(1, &count, PyArray_DESCR(classes));
    for (size_t i = 0; labels && i < rows.rows; i++)
        memcpy(PyArray_BYTES((PyArrayObject *)labels) + i * size,
               PyArray_BYTES(classes) + best[i] * size, size);
    return labels;
}
