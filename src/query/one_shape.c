/* One ray against one shape, with no scene. */
#include "base/float_mode.h"
#include "shape/shape.h"

bool snell_intersect_triangle(const snell_ray *ray, const float v0[3], const float v1[3],
                              const float v2[3], float *t, float *u, float *v) {
    snl_float_mode mode = snl_enter_standard_floats();
    const double corners[9] = {v0[0], v0[1], v0[2], v1[0], v1[1], v1[2], v2[0], v2[1], v2[2]};
    const snl_aim aim = aim_of_ray(ray, span_of_ray(ray));
    snl_meeting met;
    /* A triangle without area needs no check: its weights sum to zero, so it is never hit. */
    bool hit = ray_is_good(ray) && coordinates_in_range(v0, 3) && coordinates_in_range(v1, 3) &&
               coordinates_in_range(v2, 3) &&
               snl_meet_triangle(corners, &aim, &met, &(uint64_t){0});
    if (hit) {
        *t = (float)met.t;
        *u = met.u;
        *v = met.v;
    }
    snl_leave_standard_floats(mode);
    return hit;
}

/* As snell_intersect_sphere, for any solid. If `in_span`, the ray must have a point within it. */
static int pass_solid(const snell_ray *ray, snl_shape_kind kind, const void *numbers, bool in_span,
                      float ends[2]) {
    snl_float_mode mode = snl_enter_standard_floats();
    snl_shape shape;
    widen_shape(kind, numbers, 1, &shape);
    const snl_aim aim = aim_of_ray(ray, span_of_ray(ray));
    snl_passage passage;
    const bool meets = ray_is_good(ray) && snl_shape_is_good(&shape) &&
                       solid_of(kind)->pass(shape.numbers, &aim, &passage) &&
                       (!in_span || (round_distance(passage.t[0]) <= aim.tmax &&
                                     round_distance(passage.t[1]) >= aim.tmin));
    for (int end = 0; meets && end < 2; end++) {
        ends[end] = round_distance(passage.t[end]);
    }
    snl_leave_standard_floats(mode);
    return !meets ? 0 : passage.grazes ? 1 : 2;
}

int snell_intersect_sphere(const snell_ray *ray, const snell_sphere *sphere, float roots[2]) {
    return pass_solid(ray, SNL_SPHERE, sphere, false, roots);
}

bool snell_intersect_box(const snell_ray *ray, const snell_box *box, float interval[2]) {
    return pass_solid(ray, SNL_BOX, box, true, interval) > 0;
}
