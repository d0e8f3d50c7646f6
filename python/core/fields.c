/* Grids, and the caller's data at hits. The package makes the arrays that these fill. */
#include "batch.h"

/* Takes the scene and the three counts. Gives the lower and the upper corner. */
static PyObject *python_fit_grid(PyObject *module, PyObject *arguments) {
    (void)module;
    const snell_scene *scene = NULL;
    snell_point_grid grid = {0};
    if (!PyArg_ParseTuple(arguments, "O&(nnn)", convert_scene, &scene, &grid.counts[0],
                          &grid.counts[1], &grid.counts[2])) {
        return NULL;
    }
    const snell_status status = snell_fit_grid(scene, &grid);
    return status ? raise_status(status, snell_last_error())
                  : Py_BuildValue("(ddd)(ddd)", grid.lower[0], grid.lower[1], grid.lower[2],
                                  grid.upper[0], grid.upper[1], grid.upper[2]);
}

/* Takes the scene, the threads, the rules, one mask or 0, both corners, and an array of three axes.
 * One of bools gets what is inside, and one of floats the signed distances. */
static PyObject *python_fill_grid(PyObject *module, PyObject *tuple) {
    (void)module;
    PyObject *arguments[3] = {0};
    unsigned mask = 0;
    snell_point_grid grid = {0};
    PyArrayObject *answers = NULL;
    if (!PyArg_ParseTuple(tuple, "OOOI(ddd)(ddd)O!", &arguments[0], &arguments[1], &arguments[2],
                          &mask, &grid.lower[0], &grid.lower[1], &grid.lower[2], &grid.upper[0],
                          &grid.upper[1], &grid.upper[2], &PyArray_Type, &answers)) {
        return NULL;
    }
    batch job;
    if (open_batch(&job, arguments[0], arguments[1]) && add_rules(&job, arguments[2])) {
        absence away = {.listener = job.listener};
        job.query.mask = mask;
        job.query.progress = visit_python;
        job.query.progress_context = &away;
        for (int axis = 0; axis < 3; axis++) {
            grid.counts[axis] = (size_t)PyArray_DIM(answers, axis);
        }
        void *data = PyArray_DATA(answers);
        const int type = PyArray_TYPE(answers);
        leave_python(&away);
        const snell_status status =
            type == NPY_BOOL
                ? snell_contains_grid(job.scene, &grid, data, &job.query)
                : snell_signed_distance_grid(job.scene, &grid, data,
                                             type == NPY_DOUBLE ? SNELL_DOUBLE : SNELL_FLOAT,
                                             &job.query);
        rejoin_python(&away);
        if (status != SNELL_OK) {
            raise_status(status, snell_last_error());
        }
    }
    close_batch(&job);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

/* Takes rows of values, the triangles' corners among those, rows of u, v, triangle and geometry,
 * and a row of doubles for each of those. Places on any geometry but 0 are passed over. */
static PyObject *python_interpolate(PyObject *module, PyObject *arguments) {
    (void)module;
    PyArrayObject *arrays[4] = {0};
    if (!PyArg_ParseTuple(arguments, "O!O!O!O!", &PyArray_Type, &arrays[0], &PyArray_Type,
                          &arrays[1], &PyArray_Type, &arrays[2], &PyArray_Type, &arrays[3])) {
        return NULL;
    }
    const snell_attribute attribute = {.values = PyArray_DATA(arrays[0]),
                                       .row_count = (size_t)PyArray_DIM(arrays[0], 0),
                                       .width = (size_t)PyArray_DIM(arrays[0], 1),
                                       .type = PyArray_TYPE(arrays[0]) == NPY_DOUBLE ? SNELL_DOUBLE
                                                                                     : SNELL_FLOAT,
                                       .indices = PyArray_DATA(arrays[1]),
                                       .triangle_count = (size_t)PyArray_DIM(arrays[1], 0)};
    absence away = {0};
    leave_python(&away);
    const snell_status status =
        snell_interpolate(&attribute, PyArray_DATA(arrays[2]), sizeof(uint32_t[4]),
                          PyArray_DATA(arrays[3]), (size_t)PyArray_DIM(arrays[2], 0));
    rejoin_python(&away);
    return status ? raise_status(status, snell_last_error()) : Py_NewRef(Py_None);
}

PyMethodDef field_functions[] = {{"fit_grid", python_fit_grid, METH_VARARGS, NULL},
                                 {"fill_grid", python_fill_grid, METH_VARARGS, NULL},
                                 {"interpolate", python_interpolate, METH_VARARGS, NULL},
                                 {0}};
