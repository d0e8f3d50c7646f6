/* A walk over a world's shapes, of whatever kind. */
#ifndef SNELL_WORLD_SHAPES_H
#define SNELL_WORLD_SHAPES_H

#include "world/world.h"

typedef enum snl_shape_kind { SNL_TRIANGLE, SNL_SPHERE, SNL_BOX } snl_shape_kind;

typedef struct snl_shape {
    snl_shape_kind kind;
    uint32_t material;
    vec3 corners[3]; /* a triangle's; for the others, the lower and upper corner of the bounds */
} snl_shape;

typedef struct snl_shape_walk {
    const snell_world *world;
    size_t step, list, index;
} snl_shape_walk;

static inline snl_shape_walk walk_all_shapes(const snell_world *world) {
    return (snl_shape_walk){.world = world, .step = 1};
}

/* Meets at most `most` shapes, evenly spread. */
snl_shape_walk snl_walk_some_shapes(const snell_world *world, size_t most);

/* Passes over triangles that are not finite. False at the end. */
bool snl_next_shape(snl_shape_walk *walk, snl_shape *shape);

static inline snl_bounds shape_bounds(const snl_shape *shape) {
    snl_bounds bounds = {shape->corners[0], shape->corners[0]};
    bounds_include(&bounds, shape->corners[1]);
    bounds_include(&bounds, shape->corners[shape->kind == SNL_TRIANGLE ? 2 : 1]);
    return bounds;
}

static inline double sphere_radius(const snl_shape *sphere) {
    return (sphere->corners[1].x - sphere->corners[0].x) / 2;
}

/* The lists are the meshes, then the spheres, then the boxes. */
snell_identity snl_identify_shape(const snell_world *world, size_t list, uint32_t index);

extern const snell_identity snl_nobody;

double snl_shape_area(const snl_shape *shape);

#endif
