/* The queries that take rays. Each starts with the arguments scene, threads, origins, directions,
 * tmin, tmax and rules. */
#ifndef SNELL_PYTHON_RAYS_H
#define SNELL_PYTHON_RAYS_H

#include "batch.h"

enum { RAY_ARGUMENTS = 7 };

typedef struct ray_job {
    batch base;
    const column *ends[2];   /* origins and directions */
    const column *limits[2]; /* tmin and tmax */
    bool wide;
    char *answers;
    size_t answer_size;
    char *kept[2]; /* NULL, or where each part copies its origins and directions */
    const char *hits;
    void *normals;               /* of the hits */
    snell_crossing_list **lists; /* one for each part */
} ray_job;

/* The batch must be closed even if this fails. */
bool open_rays(ray_job *job, PyObject *const *arguments, part_answerer *answer);

/* As plan_batch, with parts that hold whole rows of an image. */
size_t plan_rays(ray_job *job);

/* The part's snell_ray or snell_ray64, at the start of its scratch. */
const void *pack_rays(const ray_job *job, part own);

/* As finish_batch, for a tuple of arrays. */
PyObject *finish_arrays(ray_job *job, bool succeeded, PyArrayObject **arrays, int count);

/* trimesh's list of hits. It takes the most for a ray as one more argument, and gives triangles,
 * rays and locations: all first hits, then all second ones, and so on. */
PyObject *python_locations(PyObject *module, PyObject *const *arguments, Py_ssize_t count);

#endif
