/* A camera in the stage's coordinates, and its rays. */
#ifndef SNELL_RENDER_PINHOLE_H
#define SNELL_RENDER_PINHOLE_H

#include "render/stage.h"
#include "world/elementary.h"

typedef struct snl_pinhole {
    vec3 eye;
    vec3 forward, right, up;        /* unit vectors at right angles */
    double half_width, half_height; /* of the picture, one unit ahead */
    double near_distance;
} snl_pinhole;

static inline snl_pinhole aim_pinhole(vec3 eye, vec3 view, vec3 up, double half_height,
                                      double aspect) {
    vec3 forward = vec3_normalize(view);
    vec3 right = vec3_normalize(vec3_cross(forward, up));
    return (snl_pinhole){
        eye, forward, right, vec3_cross(right, forward), half_height * aspect, half_height, 0};
}

/* The camera leaves nothing open. */
static inline snl_pinhole pinhole_for_camera(const snell_stage *stage, const snell_camera *camera,
                                             double aspect) {
    vec3 eye = vec3_from_doubles(camera->eye);
    snl_pinhole pinhole =
        aim_pinhole(vec3_sub(eye, stage->origin), vec3_sub(vec3_from_doubles(camera->at), eye),
                    vec3_from_doubles(camera->up), snl_tan_degrees(camera->fov / 2), aspect);
    pinhole.near_distance = camera->near_distance;
    return pinhole;
}

/* A vector given by its parts to the camera's right, up and forward. */
static inline vec3 pinhole_vector(const snl_pinhole *pinhole, double right, double up,
                                  double forward) {
    return vec3_along(vec3_along(vec3_scale(pinhole->forward, forward), pinhole->right, right),
                      pinhole->up, up);
}

/* The unit vector through a point of the picture, one unit ahead. */
static inline vec3 pinhole_direction(const snl_pinhole *pinhole, double right, double up) {
    return vec3_scale(pinhole_vector(pinhole, right, up, 1), 1 / sqrt(1 + right * right + up * up));
}

/* x runs from -1 at the picture's left edge to 1, and y from -1 at its top. */
static inline snell_ray pinhole_ray(const snl_pinhole *pinhole, double x, double y) {
    vec3 direction = pinhole_direction(pinhole, x * pinhole->half_width, -y * pinhole->half_height);
    snell_ray ray = make_ray(pinhole->eye, direction, INFINITY);
    ray.tmin = (float)pinhole->near_distance;
    return ray;
}

#endif
