#include "table.h"

#include <string.h>

void open_table(table *items) {
    items->axes = items->column_count = 0;
    items->count = 1;
}

void close_table(table *items) {
    for (int i = 0; i < items->column_count; i++) {
        Py_XDECREF((PyObject *)items->columns[i].array);
    }
}

static void shape_of(const table *items, npy_intp *shape) {
    for (int axis = 0; axis < items->axes; axis++) {
        shape[items->axes - 1 - axis] = items->extents[axis];
    }
}

static bool refuse_broadcast(const table *items, int axes, const npy_intp *shape,
                             const char *name) {
    npy_intp others[MAX_AXES];
    shape_of(items, others);
    PyObject *own_shape = PyArray_IntTupleFromIntp(axes, shape);
    PyObject *other_shape = own_shape ? PyArray_IntTupleFromIntp(items->axes, others) : NULL;
    if (other_shape) {
        PyErr_Format(PyExc_ValueError,
                     "%s has items in the shape %R, which does not broadcast with the shape %R of "
                     "the arguments before it",
                     name, own_shape, other_shape);
    }
    Py_XDECREF(own_shape);
    Py_XDECREF(other_shape);
    return false;
}

bool spread_table(table *items, int axes, const npy_intp *shape, const char *name) {
    if (axes > MAX_AXES) {
        PyErr_Format(PyExc_ValueError, "%s has items on %d axes; the limit is %d", name, axes,
                     MAX_AXES);
        return false;
    }
    for (int axis = 0; axis < axes && axis < items->axes; axis++) {
        const npy_intp extent = shape[axes - 1 - axis];
        if (extent != 1 && items->extents[axis] != 1 && extent != items->extents[axis]) {
            return refuse_broadcast(items, axes, shape, name);
        }
    }
    for (int axis = 0; axis < axes; axis++) {
        if (axis >= items->axes || items->extents[axis] == 1) {
            items->extents[axis] = shape[axes - 1 - axis];
            /* If this overflows, NumPy refuses to make the answers. */
            items->count *= (size_t)items->extents[axis];
        }
    }
    items->axes = axes > items->axes ? axes : items->axes;
    return true;
}

/* Puts the argument's name before NumPy's own complaint. */
static void blame(const char *name) {
    if (PyErr_ExceptionMatches(PyExc_ValueError)) {
        PyObject *kind = NULL;
        PyObject *value = NULL;
        PyObject *traceback = NULL;
        PyErr_Fetch(&kind, &value, &traceback);
        PyErr_Format(PyExc_ValueError, "%s is not an array of numbers: %S", name, value);
        Py_XDECREF(kind);
        Py_XDECREF(value);
        Py_XDECREF(traceback);
    }
}

/* The package reads all that is not plain, since that may have missing values. */
static PyArrayObject *read_array(PyObject *object, const char *name) {
    if (is_plain(object)) {
        PyObject *array = PyArray_Check(object) ? Py_NewRef(object) : PyArray_FROM_O(object);
        if (!array) {
            blame(name);
        }
        return (PyArrayObject *)array;
    }
    PyObject *reader = PyImport_ImportModule("snell._arguments");
    PyObject *array =
        reader ? PyObject_CallMethod(reader, "as_floats_or_nan", "Os", object, name) : NULL;
    Py_XDECREF(reader);
    return (PyArrayObject *)array;
}

/* An empty list has no items, whatever their width. This takes the array over. */
static PyArrayObject *widen_if_empty(PyArrayObject *array, int width) {
    if (!array || width == 1 || PyArray_NDIM(array) != 1 || PyArray_DIM(array, 0) != 0) {
        return array;
    }
    PyArray_Dims shape = {(npy_intp[]){0, width}, 2};
    PyObject *rows = PyArray_Newshape(array, &shape, NPY_CORDER);
    Py_DECREF((PyObject *)array);
    return (PyArrayObject *)rows;
}

/* A view in which each axis that only repeats has length 1, so that a copy of it is small. */
static PyArrayObject *without_repeats(PyArrayObject *array, int axes) {
    npy_intp shape[MAX_AXES + 1];
    bool repeats = false;
    for (int axis = 0; axis < PyArray_NDIM(array); axis++) {
        const bool is_repeat =
            axis < axes && PyArray_STRIDE(array, axis) == 0 && PyArray_DIM(array, axis) > 1;
        shape[axis] = is_repeat ? 1 : PyArray_DIM(array, axis);
        repeats = repeats || is_repeat;
    }
    if (!repeats) {
        return array;
    }
    Py_INCREF((PyObject *)PyArray_DESCR(array));
    PyArrayObject *view = (PyArrayObject *)PyArray_NewFromDescr(
        &PyArray_Type, PyArray_DESCR(array), PyArray_NDIM(array), shape, PyArray_STRIDES(array),
        PyArray_DATA(array), 0, NULL);
    if (!view) {
        Py_DECREF((PyObject *)array);
    } else if (PyArray_SetBaseObject(view, (PyObject *)array) < 0) {
        Py_CLEAR(view);
    }
    return view;
}

static bool check_width(PyArrayObject *array, const char *name, int width) {
    const int axes = PyArray_NDIM(array);
    if (width == 1 || (axes > 0 && PyArray_DIM(array, axes - 1) == width)) {
        return true;
    }
    PyObject *shape = PyArray_IntTupleFromIntp(axes, PyArray_DIMS(array));
    if (shape) {
        PyErr_Format(PyExc_ValueError, "%s must have the shape (..., %d), not %R", name, width,
                     shape);
        Py_DECREF(shape);
    }
    return false;
}

/* The narrower float that holds each value of the array's type, as in NumPy's own arithmetic. */
static int float_type_for(PyArrayObject *array, const char *name) {
    const int type = PyArray_TYPE(array);
    if (type == NPY_FLOAT || type == NPY_DOUBLE) {
        return type;
    }
    if (PyArray_CanCastSafely(type, NPY_DOUBLE)) {
        return PyArray_CanCastSafely(type, NPY_FLOAT) ? NPY_FLOAT : NPY_DOUBLE;
    }
    PyErr_Format(PyExc_TypeError, "%s must hold real numbers no wider than float64, not %S", name,
                 PyArray_DESCR(array));
    return NPY_NOTYPE;
}

static column *new_column(table *items, int width) {
    column *made = &items->columns[items->column_count++];
    made->array = NULL;
    made->is_private = false;
    made->width = width;
    made->axes = 0;
    made->step = 0;
    return made;
}

static column *add_array(table *items, PyObject *object, const char *name, int width, bool words) {
    column *made = new_column(items, width);
    made->array = widen_if_empty(read_array(object, name), width);
    if (!made->array) {
        return NULL;
    }
    const int type = words ? NPY_UINT32 : float_type_for(made->array, name);
    made->axes = PyArray_NDIM(made->array) - (width > 1);
    if (type == NPY_NOTYPE || !check_width(made->array, name, width) ||
        !spread_table(items, made->axes, PyArray_DIMS(made->array), name) ||
        !(made->array = without_repeats(made->array, made->axes))) {
        return NULL;
    }
    made->is_private = PyList_Check(object) || PyTuple_Check(object);
    if (PyArray_TYPE(made->array) != type || !PyArray_ISBEHAVED_RO(made->array)) {
        PyArrayObject *given = made->array;
        made->array = (PyArrayObject *)PyArray_CastToType(given, PyArray_DescrFromType(type), 0);
        made->is_private = true;
        Py_DECREF((PyObject *)given);
        if (!made->array) {
            return NULL;
        }
    }
    made->doubles = type == NPY_DOUBLE;
    made->data = PyArray_DATA(made->array);
    made->step = width > 1 ? PyArray_STRIDE(made->array, made->axes) : 0;
    for (int axis = 0; axis < made->axes; axis++) {
        const int own = made->axes - 1 - axis;
        made->strides[axis] =
            PyArray_DIM(made->array, own) == 1 ? 0 : PyArray_STRIDE(made->array, own);
    }
    return made;
}

column *add_numbers(table *items, PyObject *object, const char *name, int width) {
    return add_array(items, object, name, width, false);
}

column *add_words(table *items, PyObject *object, const char *name, int width) {
    return add_array(items, object, name, width, true);
}

column *add_constant(table *items, double value, bool wide) {
    column *made = new_column(items, 1);
    if (wide) {
        made->constant.wide = value;
    } else {
        made->constant.narrow = (float)value;
    }
    made->doubles = wide;
    made->data = (const char *)&made->constant;
    return made;
}

PyArrayObject *new_answers(const table *items, record kind, npy_intp width) {
    npy_intp shape[MAX_AXES + 1];
    shape_of(items, shape);
    shape[items->axes] = width;
    return new_records(kind, items->axes + (width >= 0), shape);
}

bool is_evenly_spaced(const table *items, const column *source, npy_intp *stride) {
    npy_intp passed = 1;
    *stride = 0;
    for (int axis = 0; axis < items->axes; passed *= items->extents[axis++]) {
        const npy_intp own = axis < source->axes ? source->strides[axis] : 0;
        *stride = passed == 1 ? own : *stride;
        if (items->extents[axis] > 1 && own != *stride * passed) {
            return false;
        }
    }
    return source->width == 1 || source->step == (source->doubles ? 8 : 4);
}

typedef struct run {
    const char *source;
    char *target;
    npy_intp source_stride, step;
    size_t target_stride, length;
} run;

/* Inlined with constants for all but the run, so that each kind of copy is a tight loop. */
static inline __attribute__((always_inline)) void copy_run(run own, int width, size_t source_size,
                                                           size_t target_size) {
    const size_t packed = width * target_size;
    if (source_size == target_size && own.step == (npy_intp)source_size) {
        if (own.target_stride == packed && own.source_stride == (npy_intp)packed) {
            memcpy(own.target, own.source, own.length * packed);
            return;
        }
        for (size_t item = 0; item < own.length; item++) {
            memcpy(own.target + item * own.target_stride,
                   own.source + (npy_intp)item * own.source_stride, packed);
        }
        return;
    }
    for (size_t item = 0; item < own.length; item++) {
        for (int i = 0; i < width; i++) {
            const char *source = own.source + i * own.step;
            if (source_size == target_size) {
                memcpy(own.target + i * target_size, source, target_size);
            } else {
                ((double *)(void *)own.target)[i] = *(const float *)(const void *)source;
            }
        }
        own.source += own.source_stride;
        own.target += own.target_stride;
    }
}

static inline __attribute__((always_inline)) void copy_items(run own, int width, bool doubles,
                                                             bool wide) {
    if (doubles) {
        copy_run(own, width, sizeof(double), sizeof(double));
    } else if (wide) {
        copy_run(own, width, sizeof(float), sizeof(double));
    } else {
        copy_run(own, width, sizeof(float), sizeof(float));
    }
}

void gather(const table *items, const column *source, size_t first, size_t count, void *target,
            size_t stride, bool wide) {
    int inner = 0;
    while (inner < source->axes && items->extents[inner] == 1) {
        inner++;
    }
    run own = {.target = target, .step = source->step, .target_stride = stride};
    for (const size_t end = first + count; first < end; first += own.length) {
        own.source = source->data;
        own.length = end - first;
        size_t rest = first;
        for (int axis = inner; axis < source->axes; axis++) {
            const size_t extent = (size_t)items->extents[axis];
            own.source += (npy_intp)(rest % extent) * source->strides[axis];
            if (axis == inner) {
                const size_t left = extent - rest % extent;
                own.length = left < own.length ? left : own.length;
                own.source_stride = source->strides[axis];
            }
            rest /= extent;
        }
        if (source->width == 3) {
            copy_items(own, 3, source->doubles, wide);
        } else {
            copy_items(own, 1, source->doubles, wide);
        }
        own.target += own.length * stride;
    }
}
