/* A ray in doubles, with the rules by which it meets a shape. Every scalar test takes this form. */
#ifndef SNELL_SHAPE_AIM_H
#define SNELL_SHAPE_AIM_H

#include "base/vec3.h"
#include "shape/ray.h"

typedef struct snl_aim {
    double origin[3], direction[3];
    double tmin, tmax; /* finite */
    bool rounds;       /* t to a float, before it meets those */
    /* NULL: edges and tangents are hit. For crossings, the origin moves by an infinitesimal along
     * the first of these three vectors, by its square along the second, and so on. */
    const double (*shift)[3];
} snl_aim;

typedef struct snl_meeting {
    double t;
    float u, v;
    snell_side side;
    bool is_exit; /* from a solid, which a line can meet twice */
} snl_meeting;

SNL_INLINE snl_aim aim_of_ray(const snell_ray *ray, snl_span span) {
    return (snl_aim){{ray->origin[0], ray->origin[1], ray->origin[2]},
                     {ray->direction[0], ray->direction[1], ray->direction[2]},
                     span.min,
                     span.max,
                     .rounds = true};
}

SNL_INLINE bool aim_holds(const snl_aim *aim, double t) {
    return aim->tmin <= t && t <= aim->tmax;
}

/* A line's way through a convex solid. */
typedef struct snl_passage {
    double t[2]; /* entering and leaving */
    int face[2]; /* at each, as the shape numbers them; SNL_NO_FACE at an open end */
    bool grazes; /* it hits, but does not cross */
} snl_passage;

enum { SNL_NO_FACE = -1 };

/* A point of a surface, and the unit normal there. */
typedef struct snl_spot {
    vec3 position, normal;
} snl_spot;

/* 1, unless squares of numbers of this size could leave a double's range; then a power of two that
 * brings them back. */
SNL_INLINE double safe_scale(double size) {
    return SNL_RARELY(!(size > 0x1p-150 && size < 0x1p150)) && size > 0
               ? ldexp(1, size < 0x1p-1000 ? 1000 : -ilogb(size))
               : 1;
}

/* For a vector of any size but zero. */
SNL_INLINE vec3 unit_vector(vec3 a) {
    return vec3_normalize(vec3_scale(a, safe_scale(vec3_max_norm(a))));
}

SNL_INLINE double safe_length(vec3 a) {
    const double scale = safe_scale(vec3_max_norm(a));
    return vec3_length(vec3_scale(a, scale)) / scale;
}

/* Some unit vector at right angles to a unit vector, by Duff and others (2017). */
SNL_INLINE vec3 perpendicular_to(vec3 a) {
    const double sign = a.z < 0 ? -1 : 1;
    const double share = -a.x / (sign + a.z);
    return (vec3){1 + sign * a.x * share, sign * a.y * share, -sign * a.x};
}

#endif
