#include "query/shade.h"

/* A cross product errs by 2^-49 of its factors' sizes, so one of this share of them is good. */
#define LEAST_NORMAL 0x1p-25

snl_shade snl_cast_shade(const snell_scene *scene, uint32_t id, const double point[3],
                         const vec3 frame[3], double limit) {
    const snl_shade nothing = {{{0}}};
    snl_shape shape;
    if (!find_shape(scene, id, &shape) || shape.kind != SNL_TRIANGLE) {
        return nothing;
    }
    vec3 to[3];
    for (size_t i = 0; i < 3; i++) {
        to[i] = vec3_sub(vec3_from_doubles(shape.numbers + 3 * i), vec3_from_doubles(point));
        if (!(vec3_dot(to[i], to[i]) + DBL_MIN < 0.999 * limit * limit)) {
            return nothing;
        }
    }
    const double side = snl_side_of_triangle(shape.numbers, point);
    snl_shade shade;
    for (int i = 0; i < 3; i++) {
        const vec3 normal = vec3_cross(to[i], to[(i + 1) % 3]);
        const double size = vec3_max_norm(normal);
        if (side == 0 ||
            !(size >
              LEAST_NORMAL * vec3_max_norm(to[i]) * vec3_max_norm(to[(i + 1) % 3]) + 0x1p-900)) {
            return nothing;
        }
        const double scale = (side < 0 ? 1 : -1) / size;
        for (int axis = 0; axis < 3; axis++) {
            shade.normals[i][axis] = (float)(vec3_dot(normal, frame[axis]) * scale);
        }
    }
    return shade;
}
