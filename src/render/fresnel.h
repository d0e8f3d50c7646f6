/* What a smooth interface does to a ray. `ratio` is the index of refraction that the ray comes from
 * over the one beyond, and cosines are measured from the normal and are not negative. */
#ifndef SNELL_RENDER_FRESNEL_H
#define SNELL_RENDER_FRESNEL_H

#include "base/vec3.h"

typedef struct snl_interface {
    double reflectance;      /* of unpolarised light; 1 beyond the critical angle */
    double refracted_cosine; /* 0 beyond the critical angle */
} snl_interface;

static inline snl_interface cross_interface(double cosine, double ratio) {
    if (ratio == 1) {
        return (snl_interface){0, cosine};
    }
    double refracted_square = 1 - ratio * ratio * (1 - cosine * cosine); /* Snell's law */
    if (refracted_square <= 0) {
        return (snl_interface){1, 0};
    }
    double refracted = sqrt(refracted_square);
    double perpendicular = (ratio * cosine - refracted) / (ratio * cosine + refracted);
    double parallel = (cosine - ratio * refracted) / (cosine + ratio * refracted);
    return (snl_interface){(perpendicular * perpendicular + parallel * parallel) / 2, refracted};
}

/* Schlick's weight: how far a reflectance has risen from its head-on value to 1. */
static inline float grazing_share(float cosine) {
    float rest = cosine < 1 ? 1 - cosine : 0;
    return rest * rest * (rest * rest) * rest;
}

/* The normal is a unit vector that faces the ray. */
static inline vec3 reflect(vec3 direction, vec3 normal) {
    return vec3_along(direction, normal, -2 * vec3_dot(direction, normal));
}

static inline vec3 refract(vec3 direction, vec3 normal, double ratio, double refracted_cosine) {
    double cosine = -vec3_dot(direction, normal);
    return vec3_along(vec3_scale(direction, ratio), normal, ratio * cosine - refracted_cosine);
}

#endif
