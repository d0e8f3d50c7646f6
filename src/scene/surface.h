/* From a spot on a shape to the surface that the caller sees, in the outer scene. */
#ifndef SNELL_SCENE_SURFACE_H
#define SNELL_SCENE_SURFACE_H

#include "scene/instance.h"

/* False if the scene has no such primitive, or dropped it. `shape` may be NULL. */
bool snl_find_named_shape(const snell_scene *scene, snell_id name, snl_shape *shape);

/* NULL outside any instance. */
static inline const snl_instance *placement_of(const snell_scene *scene, snell_id name) {
    return name.instance == SNELL_NONE ? NULL : &scene->instances[name.instance];
}

/* `placed` may be NULL. The clearance is for floats if `rounds`, and else for doubles. `normal`
 * gets its normal in doubles. */
snell_surface snl_surface_with_normal(const snl_shape *shape, const snl_instance *placed,
                                      snl_surface_point spot, bool rounds, vec3 *normal);

static inline snell_surface snl_surface_at(const snl_shape *shape, const snl_instance *placed,
                                           snl_surface_point spot, bool rounds) {
    return snl_surface_with_normal(shape, placed, spot, rounds, &(vec3){0, 0, 0});
}

#endif
