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

static inline void add_quad(soup *shapes, const vec3 at[4], bool other_diagonal) {
    const size_t first = other_diagonal;
    add_triangle(shapes, at[first], at[first + 1], at[first + 2]);
    add_triangle(shapes, at[first], at[first + 2], at[(first + 3) % 4]);
}

/* A cube's faces in steps x steps quads each, pushed out to a sphere. The quads are not flat. */
static inline void add_fine_ball(soup *shapes, vec3 center, double radius, int steps,
                                 bool other_diagonal) {
    for (int i = 0; i < 6 * steps * steps; i++) {
        const int face = i / steps / steps;
        vec3 at[4];
        for (int corner = 0; corner < 4; corner++) {
            const int turn = face % 2 ? corner : 3 - corner;
            double on_cube[3];
            on_cube[face / 2] = face % 2 ? steps : -steps;
            on_cube[(face / 2 + 1) % 3] = 2 * (i % steps + (turn == 1 || turn == 2)) - steps;
            on_cube[(face / 2 + 2) % 3] = 2 * (i / steps % steps + (turn >= 2)) - steps;
            at[corner] = vec3_along(center, vec3_normalize(vec3_from_doubles(on_cube)), radius);
        }
        add_quad(shapes, at, other_diagonal);
    }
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
