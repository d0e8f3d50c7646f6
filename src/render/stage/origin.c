/* Medians follow where the detail is: a stray vertex or a vast ground does not move them. */
#include "base/order.h"
#include "render/stage/stage.h"

#include <stdlib.h>

enum { SAMPLED_SHAPES = 255, SAMPLED_POINTS = 2 * SAMPLED_SHAPES };

static double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, snl_compare_doubles);
    return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
}

vec3 snl_choose_origin(const snell_world *world) {
    vec3 points[SAMPLED_POINTS];
    size_t count = 0;
    snl_world_shape shape;
    for (snl_shape_walk walk = snl_walk_some_shapes(world, SAMPLED_SHAPES);
         snl_next_shape(&walk, &shape);) {
        points[count++] = shape_bounds(&shape).lower;
        points[count++] = shape_bounds(&shape).upper;
    }
    if (!count) {
        return (vec3){0, 0, 0};
    }
    double values[SAMPLED_POINTS];
    double middle[3];
    for (int axis = 0; axis < 3; axis++) {
        for (size_t i = 0; i < count; i++) {
            values[i] = point_on_axis(points[i], axis);
        }
        middle[axis] = median(values, count);
    }
    for (size_t i = 0; i < count; i++) {
        values[i] = vec3_max_norm(vec3_sub(points[i], vec3_from_doubles(middle)));
    }
    /* Snapped to a power of two, 4 to 8 times the spread, the origin is zero for a model that lies
     * near it, and subtracting it from a distant model's floats rounds nothing. */
    int exponent = 0;
    double spread = median(values, count);
    (void)frexp(spread, &exponent);
    double grid = ldexp(4, exponent);
    for (int axis = 0; spread > 0 && axis < 3; axis++) {
        middle[axis] -= remainder(middle[axis], grid);
    }
    vec3 origin = vec3_from_doubles(middle);
    return point_is_finite(origin) ? origin : (vec3){0, 0, 0};
}
