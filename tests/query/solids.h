/* Closed meshes whose insides are known. */
#ifndef SNELL_TESTS_QUERY_SOLIDS_H
#define SNELL_TESTS_QUERY_SOLIDS_H

#include "survey.h"

enum { VOXEL_SIDE = 5 };

typedef struct voxels {
    bool full[VOXEL_SIDE][VOXEL_SIDE][VOXEL_SIDE];
} voxels;

static inline bool is_full(const voxels *solid, int x, int y, int z) {
    return x >= 0 && y >= 0 && z >= 0 && x < VOXEL_SIDE && y < VOXEL_SIDE && z < VOXEL_SIDE &&
           solid->full[x][y][z];
}

/* The faces between full and empty unit cubes. They face outward, unless `miswound`. */
static inline soup make_voxel_skin(rng *random, voxels *solid, bool miswound) {
    enum { WALLS = VOXEL_SIDE + 1 };
    for (size_t i = 0; i < sizeof solid->full; i++) {
        ((bool *)solid->full)[i] = random_one_in(random, 2);
    }
    const vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    soup skin = {0};
    for (int i = 0; i < 3 * WALLS * WALLS * WALLS; i++) {
        const int axis = i % 3;
        const int at[3] = {i / 3 % WALLS, i / 3 / WALLS % WALLS, i / 3 / WALLS / WALLS};
        const bool above = is_full(solid, at[0], at[1], at[2]);
        if (above !=
            is_full(solid, at[0] - (axis == 0), at[1] - (axis == 1), at[2] - (axis == 2))) {
            const bool turned = above ^ (miswound && random_one_in(random, 2));
            add_parallelogram(&skin, (vec3){at[0], at[1], at[2]}, axes[(axis + 1 + turned) % 3],
                              axes[(axis + 2 - turned) % 3]);
        }
    }
    return skin;
}

/* [0, 2]^3. */
static inline soup make_cube(void) {
    soup cube = {0};
    add_cube(&cube, (vec3){0, 0, 0}, 2);
    return cube;
}

/* Frees the soup. */
static inline snell_scene *scene_of(soup shapes, const snell_build_options *options) {
    snell_scene *scene = must_build(&shapes, options);
    free_soup(&shapes);
    return scene;
}

#endif
