#include "gpu/surfaces.h"

/* Vulkan bounds no error of a hit. This allows for eight roundings of each term. */
#define ROUNDINGS 0x1p-21

/* Past this, a wider clearance would do more harm than the rare ray that meets its own needle. */
#define MOST_SLENDERNESS 0x1p13

/* On a needle, a GPU's weights err by a rounding times its length over its width, and the t that
 * it takes from them by as much of its length. */
static double triangle_extent(const double *corners) {
    const vec3 corner = vec3_from_doubles(corners);
    const vec3 first = vec3_sub(vec3_from_doubles(corners + 3), corner);
    const vec3 second = vec3_sub(vec3_from_doubles(corners + 6), corner);
    const double length = greater(vec3_max_norm(first), vec3_max_norm(second));
    const double area = vec3_max_norm(vec3_cross(first, second));
    const double slenderness =
        area * MOST_SLENDERNESS > length * length ? length * length / area : MOST_SLENDERNESS;
    return length * (1 + slenderness / 8);
}

static double shape_extent(const snl_shape *shape) {
    const double *numbers = shape->numbers;
    if (shape->kind == SNL_TRIANGLE) {
        return triangle_extent(numbers);
    }
    double lower[3];
    double upper[3];
    snl_bound_shape(shape, numbers, lower, upper);
    return vec3_max_norm(vec3_sub(vec3_from_doubles(upper), vec3_from_doubles(lower)));
}

/* Along each axis of the part, the test errs in proportion to the shape's extent, its numbers to
 * their distance from the anchor, and the moved origin to the terms of the inverse matrix. Each
 * counts as far as that axis leans along the normal. So does the new origin's own size. */
float snl_gpu_doubt(const snell_scene *scene, uint32_t instance, const snl_shape *shape,
                    const snell_surface *surface) {
    const vec3 normal = vec3_from_floats(surface->normal);
    const vec3 part_anchor = vec3_from_doubles(owner_of(scene, instance)->anchor);
    const double extent = shape_extent(shape);
    vec3 terms = vec3_add(vec3_abs(vec3_sub(vec3_from_doubles(shape->numbers), part_anchor)),
                          (vec3){extent, extent, extent});
    vec3 lean = normal;
    if (instance != SNELL_NONE) {
        const snl_instance *placed = &scene->instances[instance];
        double shift[3];
        move_out_of_part(placed, placed->part->anchor, shift);
        for (int axis = 0; axis < 3; axis++) {
            const double size = fabs(surface->position[axis] - scene->anchor[axis]) +
                                fabs(shift[axis] - scene->anchor[axis]);
            terms = vec3_along(terms, vec3_abs(vec3_from_doubles(placed->inverse[axis])), size);
        }
        lean = (vec3){vec3_dot(vec3_from_doubles(placed->matrix[0]), normal),
                      vec3_dot(vec3_from_doubles(placed->matrix[1]), normal),
                      vec3_dot(vec3_from_doubles(placed->matrix[2]), normal)};
    }
    const double own = vec3_dot(vec3_abs(normal), vec3_abs(vec3_from_doubles(surface->position)));
    return (float)(ROUNDINGS * (vec3_dot(vec3_abs(lean), terms) + own / 2));
}

void snl_correct_gpu_surfaces(const snell_scene *scene, const snell_hit *hits,
                              snell_surface *surfaces, size_t count) {
    snl_shape shape = {0};
    for (size_t i = 0; i < count; i++) {
        const snell_hit *hit = &hits[i];
        if (hit->geometry == SNELL_NONE) {
            continue;
        }
        const snell_scene *owner = owner_of(scene, hit->instance);
        if (i == 0 || hit->primitive != hit[-1].primitive || hit->geometry != hit[-1].geometry ||
            hit->instance != hit[-1].instance) {
            (void)find_shape(owner, owner->ids.first[hit->geometry] + hit->primitive, &shape);
        }
        surfaces[i].clearance += snl_gpu_doubt(scene, hit->instance, &shape, &surfaces[i]);
    }
}
