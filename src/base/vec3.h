/* Three doubles. The order of each sum is fixed, since it decides the bits of the result. */
#ifndef SNELL_BASE_VEC3_H
#define SNELL_BASE_VEC3_H

#include <math.h>

typedef struct vec3 {
    double x, y, z;
} vec3;

/* Unlike fmin and fmax, each is one instruction. With a NaN on either side they return b. */
static inline double lesser(double a, double b) {
    return a < b ? a : b;
}

static inline double greater(double a, double b) {
    return a > b ? a : b;
}

static inline vec3 vec3_from_floats(const float v[3]) {
    return (vec3){v[0], v[1], v[2]};
}

static inline vec3 vec3_from_doubles(const double v[3]) {
    return (vec3){v[0], v[1], v[2]};
}

static inline void vec3_to_floats(vec3 a, float out[3]) {
    out[0] = (float)a.x;
    out[1] = (float)a.y;
    out[2] = (float)a.z;
}

static inline void vec3_to_doubles(vec3 a, double out[3]) {
    out[0] = a.x;
    out[1] = a.y;
    out[2] = a.z;
}

static inline vec3 vec3_add(vec3 a, vec3 b) {
    return (vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline vec3 vec3_sub(vec3 a, vec3 b) {
    return (vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline vec3 vec3_scale(vec3 a, double factor) {
    return (vec3){a.x * factor, a.y * factor, a.z * factor};
}

/* start + t * direction */
static inline vec3 vec3_along(vec3 start, vec3 direction, double t) {
    return vec3_add(start, vec3_scale(direction, t));
}

static inline double vec3_dot(vec3 a, vec3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline vec3 vec3_cross(vec3 a, vec3 b) {
    return (vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline vec3 vec3_abs(vec3 a) {
    return (vec3){fabs(a.x), fabs(a.y), fabs(a.z)};
}

/* The size of the largest component. */
static inline double vec3_max_norm(vec3 a) {
    return greater(greater(fabs(a.x), fabs(a.y)), fabs(a.z));
}

static inline double vec3_length(vec3 a) {
    return sqrt(vec3_dot(a, a));
}

static inline vec3 vec3_normalize(vec3 a) {
    return vec3_scale(a, 1 / vec3_length(a));
}

#endif
