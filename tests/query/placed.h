/* Scenes of instances, and the triangles that they stand for. */
#ifndef SNELL_TESTS_QUERY_PLACED_H
#define SNELL_TESTS_QUERY_PLACED_H

#include "solids.h"

/* A ball without every `odds`th triangle. */
static inline soup make_holed_ball(int steps, size_t odds) {
    soup ball = {0};
    add_fine_ball(&ball, (vec3){0, 0, 0}, 1, steps, false);
    size_t kept = 0;
    for (size_t i = 0; i < ball.triangle_count; i++) {
        ball.triangles[kept] = ball.triangles[i];
        kept += i % odds != 1;
    }
    ball.triangle_count = kept;
    return ball;
}

/* Turned, sheared, stretched, and mirrored half of the time. */
static inline void pick_matrix(rng *random, double reach, double matrix[12]) {
    const vec3 first = vec3_normalize(random_in_cube(random, 1));
    const vec3 second = vec3_normalize(vec3_cross(first, random_in_cube(random, 1)));
    const vec3 rows[3] = {
        first, vec3_along(second, first, random_between(random, 0, 0.5)),
        vec3_scale(vec3_cross(first, second), random_one_in(random, 2) ? 0.4 : -1.5)};
    for (size_t row = 0; row < 3; row++) {
        vec3_to_doubles(rows[row], matrix + 4 * row);
        matrix[4 * row + 3] = random_between(random, -reach, reach);
    }
}

static inline void add_placed(snell_builder *builder, const soup *shapes, const double matrix[12]) {
    snell_scene *part = must_build(shapes, NULL);
    assert_done(snell_add_instance(builder, part, matrix, NULL));
    snell_scene_destroy(part);
}

#endif
