#include "scene/surface.h"

#include "geometry/clearance_tmpl.h"

bool snl_find_named_shape(const snell_scene *scene, snell_id name, snl_shape *shape) {
    if (name.instance != SNELL_NONE && name.instance >= scene->instance_count) {
        return false;
    }
    scene = owner_of(scene, name.instance);
    const uint32_t *first = scene->ids.first;
    if (name.geometry >= scene->geometry_count ||
        name.primitive >= first[name.geometry + 1] - first[name.geometry]) {
        return false;
    }
    const uint32_t id = first[name.geometry] + name.primitive;
    return shape ? find_shape(scene, id, shape) : leaf_holding(&scene->leaves, id) != 0;
}

/* How far from the surface a spot may be: a little of the shape's extent, for its normal's error,
 * and a few roundings of its position. */
static double doubt_about(const snl_shape *shape, snl_surface_point spot) {
    double lower[3];
    double upper[3];
    snl_bound_shape(shape, shape->numbers, lower, upper);
    return 0x1p-32 * vec3_max_norm(vec3_sub(vec3_from_doubles(upper), vec3_from_doubles(lower))) +
           0x1p-48 * vec3_max_norm(spot.position);
}

snell_surface snl_surface_with_normal(const snl_shape *shape, const snl_instance *placed,
                                      snl_surface_point spot, bool rounds, vec3 *normal) {
    snell_surface surface;
    double doubt = doubt_about(shape, spot);
    vec3_to_doubles(spot.position, surface.position);
    *normal = spot.normal;
    if (placed) {
        move_out_of_part(placed, (double[3]){spot.position.x, spot.position.y, spot.position.z},
                         surface.position);
        *normal = normal_out_of_part(placed, spot.normal);
        doubt = doubt / safe_length(*normal) + 4 * placed->error * placed->size;
        *normal = unit_vector(*normal);
    }
    vec3_to_floats(*normal, surface.normal);
    double position_sizes[3];
    double normal_sizes[3];
    vec3_to_doubles(vec3_abs(vec3_from_doubles(surface.position)), position_sizes);
    vec3_to_doubles(vec3_abs(*normal), normal_sizes);
    surface.clearance =
        (float)(doubt + (rounds ? clearance_for(position_sizes, normal_sizes, 0) : FLT_MIN));
    return surface;
}
