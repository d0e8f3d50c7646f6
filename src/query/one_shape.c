/* One ray against one shape, with no scene. */
#include "base/float_mode.h"
#include "shape/shape.h"

bool snell_intersect_triangle(const snell_ray *ray, const float v0[3], const float v1[3],
                              const float v2[3], float *t, float *u, float *v) {
    snl_float_mode mode = snl_enter_standard_floats();
    const snl_triangle triangle = {
        {{v0[0], v0[1], v0[2]}, {v1[0], v1[1], v1[2]}, {v2[0], v2[1], v2[2]}}};
    snl_contact contact;
    uint64_t exact_tests = 0;
    /* A triangle without area needs no check: its weights sum to zero, so it is never hit. */
    bool hit = ray_is_good(ray) && coordinates_in_range(v0, 3) && coordinates_in_range(v1, 3) &&
               coordinates_in_range(v2, 3) &&
               snl_hit_triangle(&triangle, ray, span_of_ray(ray), &contact, &exact_tests);
    if (hit) {
        *t = contact.t;
        *u = contact.u;
        *v = contact.v;
    }
    snl_leave_standard_floats(mode);
    return hit;
}

int snell_intersect_sphere(const snell_ray *ray, const snell_sphere *sphere, float roots[2]) {
    snl_float_mode mode = snl_enter_standard_floats();
    float found[2];
    int count =
        ray_is_good(ray) && sphere_is_good(sphere) ? snl_sphere_roots(sphere, ray, found) : 0;
    if (count > 0) {
        memcpy(roots, found, sizeof found);
    }
    snl_leave_standard_floats(mode);
    return count;
}

bool snell_intersect_box(const snell_ray *ray, const snell_box *box, float interval[2]) {
    snl_float_mode mode = snl_enter_standard_floats();
    float found[2];
    bool hit = ray_is_good(ray) && box_is_good(box) && snl_box_interval(box, ray, found) &&
               found[0] <= span_of_ray(ray).max && found[1] >= span_of_ray(ray).min;
    if (hit) {
        memcpy(interval, found, sizeof found);
    }
    snl_leave_standard_floats(mode);
    return hit;
}
