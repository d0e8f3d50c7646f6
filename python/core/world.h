/* What the files that use the renderer share. */
#ifndef SNELL_PYTHON_WORLD_H
#define SNELL_PYTHON_WORLD_H

#include "core.h"

#include <snell/render.h>

/* For "O&". */
int convert_world(PyObject *object, void *world);

/* Raises the renderer's last error unless the status is SNELL_OK. */
bool renderer_succeeds(snell_status status);

/* Its fields in a tuple, with the name last. */
PyObject *describe_camera(const snell_camera *camera);

#endif
