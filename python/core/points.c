/* The queries that take points or places on the surface. Each starts with the arguments scene and
 * threads. */
#include "batch.h"

#include <math.h>

/* What a point takes, in rays. */
enum { INSIDE_EFFORT = 1, DISTANCE_EFFORT = 8, WINDING_EFFORT = 16 };

typedef double point[3];

typedef struct point_job {
    batch base;
    const column *columns[4];
    void *answers[2];
    snell_exposure exposure;
    size_t landings; /* for each point */
    bool wide;
} point_job;

static bool open_points(point_job *job, PyObject *const *arguments, part_answerer *answer,
                        size_t scratch_size) {
    job->base.answer = answer;
    job->base.context = job;
    job->base.scratch_size = scratch_size;
    return open_batch(&job->base, arguments[0], arguments[1]);
}

static bool add_answers(point_job *job, int index, record kind, npy_intp width,
                        PyArrayObject **answers) {
    answers[index] = new_answers(&job->base.items, kind, width);
    job->answers[index] = answers[index] ? PyArray_DATA(answers[index]) : NULL;
    return answers[index] != NULL;
}

static bool run_points(point_job *job, size_t effort) {
    job->base.effort *= effort;
    plan_batch(&job->base, 1);
    return run_batch(&job->base);
}

static PyObject *finish_pair(point_job *job, bool succeeded, PyArrayObject *answers[2]) {
    close_batch(&job->base);
    PyObject *pair = succeeded ? PyTuple_Pack(2, answers[0], answers[1]) : NULL;
    Py_XDECREF((PyObject *)answers[0]);
    Py_XDECREF((PyObject *)answers[1]);
    return pair;
}

/* Each column of points has its own stretch of the scratch. */
static const double *pack_points(const point_job *job, int index, part own) {
    point *target = (point *)own.scratch + index * own.count;
    gather(&job->base.items, job->columns[index], own.first, own.count, target, sizeof *target,
           true);
    return *target;
}

#define POINT_QUERY(name, function, type, kind, effort)                                            \
    static snell_status name##_part(const batch *base, part own) {                                 \
        const point_job *job = base->context;                                                      \
        return function(base->scene, pack_points(job, 0, own),                                     \
                        (type *)job->answers[0] + own.first, own.count, own.query);                \
    }                                                                                              \
    static PyObject *python_##name(PyObject *module, PyObject *const *arguments,                   \
                                   Py_ssize_t count) {                                             \
        (void)module;                                                                              \
        return ask(arguments, count, name##_part, kind, effort);                                   \
    }

/* The automatic rule too sums winding numbers, if the scene has open shells. */
static size_t effort_under(snell_inside_rule rule, size_t effort) {
    return rule == SNELL_WINDING_NUMBER                          ? WINDING_EFFORT
           : rule == SNELL_AUTOMATIC && effort < DISTANCE_EFFORT ? DISTANCE_EFFORT
                                                                 : effort;
}

/* Also takes the points and the rules. */
static PyObject *ask(PyObject *const *arguments, Py_ssize_t count, part_answerer *answer,
                     record kind, size_t effort) {
    if (!check_argument_count(count, 4)) {
        return NULL;
    }
    point_job job;
    PyArrayObject *answers = NULL;
    bool done = open_points(&job, arguments, answer, sizeof(point));
    job.base.shares_itself = true;
    done = done && (job.columns[0] = add_numbers(&job.base.items, arguments[2], "points", 3)) &&
           add_rules(&job.base, arguments[3]) && add_answers(&job, 0, kind, -1, &answers) &&
           run_points(&job, effort_under(job.base.query.inside, effort));
    return finish_batch(&job.base, done, answers);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): one argument is a type */
POINT_QUERY(contains, snell_contains, bool, RECORD_BOOL, INSIDE_EFFORT)
POINT_QUERY(winding_numbers, snell_winding_numbers, double, RECORD_DOUBLE, WINDING_EFFORT)
POINT_QUERY(nearest, snell_find_nearest, snell_nearest, RECORD_NEAREST, DISTANCE_EFFORT)
POINT_QUERY(signed_distance, snell_signed_distance, double, RECORD_DOUBLE, DISTANCE_EFFORT)
/* NOLINTEND(bugprone-macro-parentheses) */

static snell_status expose_part(const batch *base, part own) {
    const point_job *job = base->context;
    snell_exposure exposure = job->exposure;
    exposure.points = pack_points(job, 0, own);
    exposure.normals = job->columns[1] ? pack_points(job, 1, own) : NULL;
    exposure.point_count = own.count;
    double *answers = job->answers[0];
    return snell_find_exposure(base->scene, &exposure, job->landings ? NULL : answers + own.first,
                               job->landings ? answers + own.first * job->landings : NULL,
                               own.query);
}

/* Gives what is unblocked, or with `landed` what lands on each geometry and instance. */
static PyObject *python_exposure(PyObject *module, PyObject *tuple) {
    (void)module;
    point_job job = {0};
    PyObject *arguments[5] = {0};
    Py_ssize_t directions = 0;
    unsigned flags = 0;
    int landed = 0;
    if (!PyArg_ParseTuple(tuple, "OOOOOO&O&nIp", &arguments[0], &arguments[1], &arguments[2],
                          &arguments[3], &arguments[4], convert_data, &job.exposure.directions,
                          convert_data, &job.exposure.weights, &directions, &flags, &landed)) {
        return NULL;
    }
    job.exposure.direction_count = (size_t)directions;
    job.exposure.flags = flags;
    table *items = &job.base.items;
    PyArrayObject *answers = NULL;
    bool done = open_points(&job, arguments, expose_part, 2 * sizeof(point)) &&
                (job.columns[0] = add_numbers(items, arguments[2], "points", 3)) &&
                (arguments[3] == Py_None ||
                 (job.columns[1] = add_numbers(items, arguments[3], "normals", 3))) &&
                add_rules(&job.base, arguments[4]);
    const snell_scene_info info = snell_describe(job.base.scene);
    job.landings = landed ? (size_t)info.geometries + info.instances : 0;
    /* Parts are kept long, since the library traces like rays of neighbouring points together. */
    enum { DIRECTIONS_PER_EFFORT = 64 };
    done = done &&
           add_answers(&job, 0, RECORD_DOUBLE, landed ? (npy_intp)job.landings : -1, &answers) &&
           ((landed && !job.landings) || run_points(&job, 1 + directions / DIRECTIONS_PER_EFFORT));
    return finish_batch(&job.base, done, answers);
}

static snell_status site_part(const batch *base, part own) {
    const point_job *job = base->context;
    snell_site *sites = own.scratch;
    void *const fields[] = {&sites->u, &sites->v, &sites->primitive, &sites->side};
    for (int i = 0; i < 4; i++) {
        gather(&base->items, job->columns[i], own.first, own.count, fields[i], sizeof *sites,
               false);
    }
    const size_t first = 3 * own.first;
    return job->wide ? snell_safe_origins64(base->scene, sites, (double *)job->answers[0] + first,
                                            (double *)job->answers[1] + first, own.count, own.query)
                     : snell_safe_origins(base->scene, sites, (float *)job->answers[0] + first,
                                          (float *)job->answers[1] + first, own.count, own.query);
}

/* Also takes the bits of u and v, the ids, the sides, and whether to answer in doubles. Gives the
 * origins and the normals. */
static PyObject *python_safe_origins(PyObject *module, PyObject *const *arguments,
                                     Py_ssize_t count) {
    (void)module;
    if (!check_argument_count(count, 7)) {
        return NULL;
    }
    static const char *const names[] = {"u", "v", "primitive", "back"};
    point_job job = {.wide = arguments[6] == Py_True};
    PyArrayObject *answers[2] = {0};
    bool done = open_points(&job, arguments, site_part, sizeof(snell_site));
    for (int i = 0; done && i < 4; i++) {
        job.columns[i] = add_words(&job.base.items, arguments[2 + i], names[i], i == 2 ? 3 : 1);
        done = job.columns[i] != NULL;
    }
    const record kind = job.wide ? RECORD_DOUBLE : RECORD_FLOAT;
    done = done && add_answers(&job, 0, kind, 3, answers) &&
           add_answers(&job, 1, kind, 3, answers) && run_points(&job, 1);
    return finish_pair(&job, done, answers);
}

static snell_status spawn_part(const batch *base, part own) {
    const point_job *job = base->context;
    const double *directions = pack_points(job, 0, own);
    snell_surface *surfaces = (snell_surface *)((point *)own.scratch + own.count);
    void *const fields[] = {NULL, surfaces->position, surfaces->normal, &surfaces->clearance};
    for (int i = 1; i < 4; i++) {
        gather(&base->items, job->columns[i], own.first, own.count, fields[i], sizeof *surfaces,
               false);
    }
    for (size_t i = 0; i < own.count; i++) {
        const snell_ray64 ray = snell_spawn_ray64(&surfaces[i], directions + 3 * i);
        for (size_t axis = 0, at = 3 * (own.first + i); axis < 3; axis++) {
            if (job->wide) {
                ((double *)job->answers[0])[at + axis] = ray.origin[axis];
            } else {
                ((float *)job->answers[0])[at + axis] = (float)ray.origin[axis];
            }
        }
    }
    return SNELL_OK;
}

/* Also takes the directions, a surface's three fields, and whether to answer in doubles. */
static PyObject *python_spawn(PyObject *module, PyObject *const *arguments, Py_ssize_t count) {
    (void)module;
    if (!check_argument_count(count, 7)) {
        return NULL;
    }
    point_job job = {.wide = arguments[6] == Py_True};
    PyArrayObject *answers = NULL;
    bool done = open_points(&job, arguments, spawn_part, sizeof(point) + sizeof(snell_surface));
    for (int i = 3; done && i >= 0; i--) {
        job.columns[i] = add_numbers(&job.base.items, arguments[2 + i], i ? "hits" : "directions",
                                     i == 3 ? 1 : 3);
        done = job.columns[i] != NULL;
    }
    done = done && add_answers(&job, 0, job.wide ? RECORD_DOUBLE : RECORD_FLOAT, 3, &answers) &&
           run_points(&job, 1);
    return finish_batch(&job.base, done, answers);
}

PyMethodDef point_functions[] = {FAST_FUNCTION(contains),
                                 FAST_FUNCTION(winding_numbers),
                                 FAST_FUNCTION(nearest),
                                 FAST_FUNCTION(signed_distance),
                                 FAST_FUNCTION(safe_origins),
                                 FAST_FUNCTION(spawn),
                                 {"exposure", python_exposure, METH_VARARGS, NULL},
                                 {0}};
