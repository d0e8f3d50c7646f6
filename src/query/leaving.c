#include "query/leaving.h"

#include "geometry/clearance_tmpl.h"

/* In margins. A longer move comes only from a sharp corner of a triangle. */
enum { SHORT_MOVE = 4 };

bool snl_is_named(const snell_scene *scene, snell_id name) {
    if (name.instance != SNELL_NONE && name.instance >= scene->instance_count) {
        return false;
    }
    scene = owner_of(scene, name.instance);
    const uint32_t *first = scene->ids.first;
    return name.geometry < scene->geometry_count &&
           name.primitive < first[name.geometry + 1] - first[name.geometry];
}

bool snl_find_named_shape(const snell_scene *scene, snell_id name, snl_shape *shape) {
    if (!snl_is_named(scene, name)) {
        return false;
    }
    scene = owner_of(scene, name.instance);
    const uint32_t id = scene->ids.first[name.geometry] + name.primitive;
    return shape ? find_shape(scene, id, shape) : leaf_holding(&scene->leaves, id) != 0;
}

SNL_INLINE clearances clearances_of(snl_surface_point spot, double size, bool rounds) {
    double position[3];
    double normal[3];
    vec3_to_doubles(spot.position, position);
    vec3_to_doubles(spot.normal, normal);
    return clearances_at(position, normal, spot.error, size, rounds);
}

SNL_INLINE snell_surface surface_at(snl_surface_point spot, double size, bool rounds) {
    snell_surface surface = {.clearance = (float)clearances_of(spot, size, rounds).clearance};
    vec3_to_doubles(spot.position, surface.position);
    vec3_to_floats(spot.normal, surface.normal);
    return surface;
}

snl_face snl_place_face(const snl_shape *triangle, const snl_instance *placed) {
    snl_face face = snl_make_face(triangle->numbers, transform_of(placed));
    if (placed && placed->is_mirrored) {
        face.normal = vec3_sub((vec3){0, 0, 0}, face.normal);
    }
    return face;
}

/* Whether nothing but the triangle itself lies between the position and the origins of floats on
 * its two sides. */
SNL_OUT_OF_LINE bool has_free_origins(const snell_scene *scene, snell_id name,
                                      const snell_surface *surface) {
    const vec3 position = vec3_from_doubles(surface->position);
    snell_ray64 steps[2] = {{.tmax = 1}, {.tmax = 1}};
    for (int side = 0; side < 2; side++) {
        float direction[3];
        vec3_to_floats(vec3_scale(vec3_from_floats(surface->normal), side ? -1 : 1), direction);
        const snell_ray spawned = snell_spawn_ray(surface, direction);
        vec3_to_doubles(position, steps[side].origin);
        vec3_to_doubles(vec3_sub(vec3_from_floats(spawned.origin), position),
                        steps[side].direction);
    }
    const snell_query query = {
        .threads = 1, .flags = SNELL_ON_CPU, .skip = (snell_id[2]){name, name}};
    bool blocked[2];
    return snell_occluded64(scene, steps, blocked, 2, &query) == SNELL_OK && !blocked[0] &&
           !blocked[1];
}

/* In floats a long move could show in a picture, and few sharp corners need it. So there the margin
 * starts small, and grows only until the origins are free. */
snell_surface snl_surface_on_face(const snell_scene *scene, snell_id name, const snl_face *face,
                                  vec3 point, bool rounds) {
    snl_surface_point spot = {point, face->normal, face->error, 0};
    const double margin = clearances_of(spot, face->size, rounds).margin;
    const vec3 inset = snl_inset_point(face, point, margin);
    const bool is_long = rounds && vec3_max_norm(vec3_sub(inset, point)) > SHORT_MOVE * margin;
    for (int divisor = 256; is_long && divisor > 1; divisor /= 4) {
        spot.position = snl_inset_point(face, point, margin / divisor);
        const snell_surface surface = surface_at(spot, face->size, true);
        if (has_free_origins(scene, name, &surface)) {
            return surface;
        }
    }
    spot.position = inset;
    return surface_at(spot, face->size, rounds);
}

snl_surface_point snl_place_spot(snl_surface_point spot, const snl_instance *placed) {
    if (!transform_of(placed)) {
        return spot;
    }
    double position[3];
    move_out_of_part(placed, (double[3]){spot.position.x, spot.position.y, spot.position.z},
                     position);
    const vec3 normal = normal_out_of_part(placed, spot.normal);
    return (snl_surface_point){vec3_from_doubles(position), unit_vector(normal),
                               spot.error / safe_length(normal) + 0x1p-50 * placed->size,
                               spot.face};
}

/* The margins are distances from the planes of the other faces, however an instance tilts those. */
snell_surface snl_surface_on_solid(const snl_shape *shape, const snl_instance *placed,
                                   snl_surface_point spot, bool rounds) {
    const snl_shape_type *type = snl_shape_types[shape->kind];
    double bounds[2][3];
    snl_bound_shape(shape, (const double[3]){0}, bounds[0], bounds[1]);
    const double size = transform_of(placed)
                            ? placed->size
                            : greater(real_max_norm(bounds[0]), real_max_norm(bounds[1]));
    if (type->inset && spot.face != SNL_NO_FACE) {
        const double reach = clearances_of(snl_place_spot(spot, placed), size, rounds).reach;
        double margins[3];
        for (int axis = 0; axis < 3; axis++) {
            const vec3 across = {axis == 0, axis == 1, axis == 2};
            margins[axis] =
                4 * reach * (placed ? safe_length(normal_out_of_part(placed, across)) : 1);
        }
        spot.position = type->inset(shape->numbers, spot, margins);
    }
    return surface_at(snl_place_spot(spot, placed), size, rounds);
}
