/* A camera in the stage's coordinates, and its rays. */
#ifndef SNELL_RENDER_PINHOLE_H
#define SNELL_RENDER_PINHOLE_H

#include "render/stage.h"
#include "world/elementary.h"

/* The picture's measures are taken one unit ahead. */
typedef struct snl_pinhole {
    vec3 eye;
    vec3 forward, right, up; /* unit vectors at right angles */
    double half_width, half_height;
    double middle_right, middle_up;   /* of the picture, from the axis */
    double pixel_width, pixel_height; /* zero unless it is for a picture of some size */
    double near_distance;
    double lens_radius, focus_distance; /* only paths use these */
    bool z_is_up;
    bool parallel; /* an orthographic camera, which is no pinhole but serves as one */
} snl_pinhole;

/* A model's right is +x, or where x is up, -y as in COLLADA. */
static inline vec3 right_for_up(vec3 up) {
    return fabs(up.x) < 0.9 ? (vec3){1, 0, 0} : (vec3){0, up.x > 0 ? -1 : 1, 0};
}

static inline snl_pinhole aim_pinhole(vec3 eye, vec3 view, vec3 up, double half_height,
                                      double aspect) {
    vec3 forward = vec3_normalize(view);
    vec3 right = vec3_normalize(vec3_cross(forward, up));
    return (snl_pinhole){eye,
                         forward,
                         right,
                         vec3_cross(right, forward),
                         half_height * aspect,
                         .half_height = half_height};
}

/* Completes the camera, or the world's if it is NULL, for a picture of this size. */
snell_status snl_prepare_pinhole(const snell_stage *stage, const snell_camera *camera,
                                 uint32_t width, uint32_t height, snl_pinhole *pinhole);

/* A vector given by its parts to the camera's right, up and forward. */
static inline vec3 pinhole_vector(const snl_pinhole *pinhole, double right, double up,
                                  double forward) {
    return vec3_along(vec3_along(vec3_scale(pinhole->forward, forward), pinhole->right, right),
                      pinhole->up, up);
}

/* The unit vector through a point one unit ahead. */
static inline vec3 pinhole_direction(const snl_pinhole *pinhole, double right, double up) {
    return vec3_scale(pinhole_vector(pinhole, right, up, 1), 1 / sqrt(1 + right * right + up * up));
}

/* Through a point that is measured from the picture's middle. */
static inline snell_ray pinhole_ray_through(const snl_pinhole *pinhole, double right, double up) {
    right += pinhole->middle_right;
    up += pinhole->middle_up;
    snell_ray ray = pinhole->parallel
                        ? make_ray(vec3_add(pinhole->eye, pinhole_vector(pinhole, right, up, 0)),
                                   pinhole->forward, INFINITY)
                        : make_ray(pinhole->eye, pinhole_direction(pinhole, right, up), INFINITY);
    ray.tmin = (float)pinhole->near_distance;
    return ray;
}

/* x runs from -1 at the picture's left edge to 1, and y from -1 at its top. */
static inline snell_ray pinhole_ray(const snl_pinhole *pinhole, double x, double y) {
    return pinhole_ray_through(pinhole, x * pinhole->half_width, -y * pinhole->half_height);
}

/* Through a pixel's centre, with the bits that the wide loop gives. */
static inline snell_ray pixel_ray(const snl_pinhole *pinhole, uint32_t width, uint32_t height,
                                  size_t column, size_t row) {
    return pinhole_ray_through(pinhole, ((double)column + 0.5 - width / 2.0) * pinhole->pixel_width,
                               ((double)row + 0.5 - height / 2.0) * -pinhole->pixel_height);
}

#endif
