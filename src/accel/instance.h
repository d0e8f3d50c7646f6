/* A part, placed in a scene by an affine matrix. docs/exactness.md derives the bounds. */
#ifndef SNELL_ACCEL_INSTANCE_H
#define SNELL_ACCEL_INSTANCE_H

#include "accel/scene.h"

typedef struct snl_instance {
    /* By columns, so that each is where an axis of the outer scene points in the part. */
    double inverse[3][3];
    double translation[3];
    const snell_scene *part;
    uint32_t mask;
    bool is_even;        /* it scales every direction alike */
    double matrix[3][3]; /* by columns too */
    /* A point of a moved ray, taken back by the matrix, is off the ray by less than this times its
     * own and the origin's distances from the translation. */
    double error;
    double size; /* bounds every term of a point of the part, as the matrix takes it out */
    /* Steps along the part's axes, times these, make one that is no longer than it is outside. */
    float weights[3];
} snl_instance;

/* False if the matrix, which is finite, cannot be inverted in doubles. */
bool snl_place_instance(const snell_scene *part, const double matrix[12], snl_instance *instance);

/* A box, relative to `anchor`, around a part that is not empty. If `padded`, it allows for the
 * errors of moved rays. */
void snl_bound_instance(const snl_instance *instance, const double anchor[3], bool padded,
                        double lower[3], double upper[3]);

SNL_INLINE void apply_columns(const double columns[3][3], const double vector[3],
                              double result[3]) {
    for (int axis = 0; axis < 3; axis++) {
        result[axis] = columns[0][axis] * vector[0] + columns[1][axis] * vector[1] +
                       columns[2][axis] * vector[2];
    }
}

SNL_INLINE void move_into_part(const snl_instance *instance, const double point[3],
                               double result[3]) {
    const double *translation = instance->translation;
    const double offset[3] = {point[0] - translation[0], point[1] - translation[1],
                              point[2] - translation[2]};
    apply_columns(instance->inverse, offset, result);
}

SNL_INLINE void move_out_of_part(const snl_instance *instance, const double point[3],
                                 double result[3]) {
    apply_columns(instance->matrix, point, result);
    for (int axis = 0; axis < 3; axis++) {
        result[axis] += instance->translation[axis];
    }
}

/* Where a normal of the part points outside. A unit step along it there is a step of the result's
 * length in the part. */
SNL_INLINE vec3 normal_out_of_part(const snl_instance *instance, vec3 normal) {
    return (vec3){vec3_dot(vec3_from_doubles(instance->inverse[0]), normal),
                  vec3_dot(vec3_from_doubles(instance->inverse[1]), normal),
                  vec3_dot(vec3_from_doubles(instance->inverse[2]), normal)};
}

SNL_INLINE bool holds_instance(const snell_scene *scene, snl_reference leaf) {
    return leaf >> SNL_REFERENCE_SHIFT >= scene->leaves.first_slot[SNL_INSTANCE];
}

/* In the eight-wide hierarchy, each instance has a leaf to itself. */
SNL_INLINE uint32_t instance_in(const snell_scene *scene, snl_reference leaf) {
    return leaf_id(open_leaf_of_kind(&scene->leaves, leaf & ~7U, SNL_INSTANCE), 0) -
           first_instance_id(scene);
}

/* The scene whose ids a hit has. */
SNL_INLINE const snell_scene *owner_of(const snell_scene *scene, uint32_t instance) {
    return instance == SNELL_NONE ? scene : scene->instances[instance].part;
}

/* What the caller calls a primitive. All SNELL_NONE for the id SNELL_NONE. */
SNL_INLINE snell_id public_id(const snell_scene *scene, uint32_t instance, uint32_t id) {
    if (id == SNELL_NONE) {
        return (snell_id){SNELL_NONE, SNELL_NONE, SNELL_NONE};
    }
    const snl_id_map *ids = &owner_of(scene, instance)->ids;
    const uint32_t geometry = geometry_of(ids, id);
    return (snell_id){id - ids->first[geometry], geometry, instance};
}

/* Among equal distances the lower of these wins. */
SNL_INLINE uint64_t tie_rank(uint32_t instance, uint32_t id) {
    return (uint64_t)instance << 32 | id;
}

#endif
