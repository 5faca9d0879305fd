/* NumPy arrays to the library's, and back. */
#include "binding.h"

#include <sys/mman.h>
#include <unistd.h>

static PyArrayObject *plain_array(PyObject *object, int type, int least_dims, int most_dims) {
    return (PyArrayObject *)PyArray_FROMANY(object, type, least_dims, most_dims,
                                            NPY_ARRAY_IN_ARRAY | NPY_ARRAY_FORCECAST);
}

/* The matrix in an array's dimensions from `first` on. */
static msense_matrix matrix_in(PyArrayObject *array, int first) {
    const npy_intp width = PyArray_NDIM(array) > first + 1 ? PyArray_DIM(array, first + 1) : 1;
    return (msense_matrix){PyArray_DATA(array), (size_t)PyArray_DIM(array, first), (size_t)width};
}

bool borrow_array(PyObject *object, int type, PyObject **owner, void **data, size_t *count) {
    PyArrayObject *array = plain_array(object, type, 0, 0);
    if (!array)
        return false;
    *owner = (PyObject *)array;
    *data = PyArray_DATA(array);
    *count = (size_t)PyArray_SIZE(array);
    return true;
}

bool borrow_matrix(PyObject *object, PyObject **owner, msense_matrix *matrix) {
    PyArrayObject *array = plain_array(object, NPY_FLOAT32, 1, 2);
    if (!array)
        return false;
    *owner = (PyObject *)array;
    *matrix = matrix_in(array, 0);
    return true;
}

/* Clips of one length in one array need no object each. */
static bool borrow_stack(PyObject *object, PyObject **owner, msense_matrix *clips, size_t count) {
    PyArrayObject *array = plain_array(object, NPY_FLOAT32, 2, 3);
    if (!array)
        return false;
    *owner = (PyObject *)array;
    for (size_t i = 0; i < count; i++) {
        clips[i] = matrix_in(array, 1);
        clips[i].data += i * clips[i].rows * clips[i].width;
    }
    return true;
}

bool borrow_clips(PyObject *object, PyObject **owner, msense_matrix **clips, size_t *count) {
    const Py_ssize_t length = PySequence_Size(object);
    if (length < 0)
        return false;
    *count = (size_t)length;
    *clips = PyMem_Calloc(*count + 1, sizeof **clips);
    if (!*clips)
        return PyErr_NoMemory();
    if (PyArray_Check(object))
        return borrow_stack(object, owner, *clips, *count);

    *owner = PySequence_List(object);
    for (Py_ssize_t i = 0; *owner && i < length; i++) {
        PyObject *clip = PyList_GetItem(*owner, i);
        if (!clip || !borrow_matrix(clip, &clip, *clips + i) ||
            PyList_SetItem(*owner, i, clip) != 0)
            return false;
    }
    return *owner != nullptr;
}

bool borrow_texts(PyObject *list, const char ***texts, size_t *count) {
    const Py_ssize_t length = PyList_Size(list);
    if (length < 0)
        return false;
    *count = (size_t)length;
    *texts = (const char **)PyMem_Calloc(*count + 1, sizeof **texts);
    if (!*texts)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < length; i++)
        if (!PyArg_Parse(PyList_GetItem(list, i), "s", *texts + i))
            return false;
    return true;
}

bool borrow_examples(PyObject *tuple, PyObject **owners, msense_examples *examples) {
    PyObject *parts[4];
    void *labels = nullptr;
    void *weights = nullptr;
    void *ends = nullptr;
    size_t end_count = 0;
    *examples = (msense_examples){0};
    if (PyTuple_Size(tuple) == 1)
        return borrow_matrix(PyTuple_GetItem(tuple, 0), &owners[0], &examples->rows);
    if (PyTuple_Size(tuple) == 2)
        return borrow_matrix(PyTuple_GetItem(tuple, 0), &owners[0], &examples->rows) &&
               borrow_matrix(PyTuple_GetItem(tuple, 1), &owners[1], &examples->targets);
    if (!PyArg_ParseTuple(tuple, "OOOO", &parts[0], &parts[1], &parts[2], &parts[3]) ||
        !borrow_matrix(parts[0], &owners[0], &examples->rows) ||
        !borrow_array(parts[1], NPY_INT32, &owners[1], &labels, &examples->count) ||
        !borrow_array(parts[2], NPY_FLOAT32, &owners[2], &weights, &examples->classes) ||
        (parts[3] != Py_None && !borrow_array(parts[3], NPY_UINTP, &owners[3], &ends, &end_count)))
        return false;
    if (ends && end_count != examples->count)
        return PyErr_Format(PyExc_ValueError, "%zu clips have %zu labels", end_count,
                            examples->count);
    examples->labels = labels;
    examples->class_weights = weights;
    examples->ends = ends;
    return true;
}

/* Faulting a large result in, a small page at a time, can take longer than computing it. */
static void *allocate_array(void *user, size_t size) {
    enum { LARGE_BYTES = 4 << 20 };
    uint8_t *block = msense_heap().allocate(user, size);
#if defined(MADV_HUGEPAGE)
    if (block && size >= LARGE_BYTES) {
        const size_t before = (uintptr_t)block % (size_t)getpagesize();
        madvise(block - before, before + size, MADV_HUGEPAGE);
    }
#endif
    return block;
}

msense_allocator array_heap(void) {
    return (msense_allocator){allocate_array, msense_heap().release, nullptr};
}

static void release_block(PyObject *capsule) {
    msense_heap().release(nullptr, PyCapsule_GetPointer(capsule, nullptr));
}

/* Makes an array the owner of a block from the library's heap, or of nothing if that is nullptr. */
static PyObject *adopt(void *block, int type, int dims, const npy_intp *shape) {
    if (!block)
        return PyArray_ZEROS(dims, shape, type, 0);
    PyObject *capsule = PyCapsule_New(block, nullptr, release_block);
    PyObject *array = capsule ? PyArray_SimpleNewFromData(dims, shape, type, block) : nullptr;
    if (array)
        PyArray_SetBaseObject((PyArrayObject *)array, capsule);
    else if (capsule)
        Py_DECREF(capsule);
    else
        msense_heap().release(nullptr, block);
    return array;
}

PyObject *adopt_rows(msense_rows *rows) {
    const msense_rows taken = *rows;
    *rows = msense_rows_new(taken.allocator, taken.output);
    const npy_intp shape[] = {(npy_intp)taken.count, (npy_intp)taken.width};
    const npy_intp windows = (npy_intp)taken.windows;
    return Py_BuildValue("NN", adopt(taken.data, NPY_FLOAT32, 2, shape),
                         adopt(taken.ends, NPY_INTP, 1, &windows));
}
