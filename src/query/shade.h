/* Which of many directions a triangle surely blocks, seen from one point. Neighbouring directions
 * are often blocked by the same triangle, and this costs a hundredth of tracing them. */
#ifndef SNELL_QUERY_SHADE_H
#define SNELL_QUERY_SHADE_H

#include "accel/scene.h"

enum { SNL_WINDOW = 64 };

/* Unit vectors, rounded to floats; zero where there is none. */
typedef struct snl_window {
    _Alignas(64) float axes[3][SNL_WINDOW];
} snl_window;

/* The planes through the point and each edge, facing in. All zero: it blocks nothing. */
typedef struct snl_shade {
    float normals[3][3];
} snl_shade;

/* `frame` has the axes that the directions are given in. The result blocks nothing unless the
 * primitive is a triangle that lies wholly within `limit`. */
snl_shade snl_cast_shade(const snell_scene *scene, uint32_t id, const double point[3],
                         const vec3 frame[3], double limit);

#endif
