#include "cliffs.h"

#include "support/random.h"

#include <stdlib.h>

enum { MOST_TRIANGLES = 320000 };

#define SECOND_SITE 2e7

static void add_corners(cliff_case *made, vec3 first, vec3 second, vec3 third) {
    double *corners = made->corners + 9 * made->triangle_count++;
    vec3_to_doubles(first, corners);
    vec3_to_doubles(second, corners + 3);
    vec3_to_doubles(third, corners + 6);
}

static void add_square(cliff_case *made, vec3 corner, vec3 side, vec3 other_side) {
    const vec3 opposite = vec3_add(vec3_add(corner, side), other_side);
    add_corners(made, corner, vec3_add(corner, side), opposite);
    add_corners(made, corner, opposite, vec3_add(corner, other_side));
}

static void add_sphere_patch(cliff_case *made, vec3 center, vec3 a, vec3 b, vec3 c,
                             unsigned levels) {
    if (levels == 0) {
        add_corners(made, vec3_add(center, a), vec3_add(center, b), vec3_add(center, c));
        return;
    }
    const vec3 ab = vec3_normalize(vec3_add(a, b));
    const vec3 bc = vec3_normalize(vec3_add(b, c));
    const vec3 ca = vec3_normalize(vec3_add(c, a));
    add_sphere_patch(made, center, a, ab, ca, levels - 1);
    add_sphere_patch(made, center, b, bc, ab, levels - 1);
    add_sphere_patch(made, center, c, ca, bc, levels - 1);
    add_sphere_patch(made, center, ab, bc, ca, levels - 1);
}

/* A unit icosphere. The icosahedron's faces are the triples of its vertices that are all
 * neighbours, and so less than a right angle apart. */
static void add_ball(cliff_case *made, double place, unsigned levels) {
    vec3 vertices[12];
    for (int i = 0; i < 12; i++) {
        const double xyz[3] = {0, i & 1 ? 1 : -1, (i & 2 ? 0.5 : -0.5) * (1 + sqrt(5))};
        vertices[i] =
            vec3_normalize((vec3){xyz[i / 4], xyz[(i / 4 + 1) % 3], xyz[(i / 4 + 2) % 3]});
    }
    for (int i = 0; i < 12 * 12 * 12; i++) {
        const vec3 a = vertices[i / 144];
        const vec3 b = vertices[i / 12 % 12];
        const vec3 c = vertices[i % 12];
        if (i / 144 < i / 12 % 12 && i / 12 % 12 < i % 12 && vec3_dot(a, b) > 0 &&
            vec3_dot(b, c) > 0 && vec3_dot(c, a) > 0) {
            add_sphere_patch(made, (vec3){place, place, place}, a, b, c, levels);
        }
    }
}

static void add_voxels(cliff_case *made, int side) {
    static const vec3 axes[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    rng random = {5};
    for (int i = 0; i < side * side * side; i++) {
        const int at[3] = {i % side, i / side % side, i / side / side};
        const vec3 lower = {at[0], at[1], at[2]};
        const bool is_full = random_below(&random, 10) < 3;
        for (int axis = 0; is_full && axis < 3; axis++) {
            add_square(made, lower, axes[(axis + 2) % 3], axes[(axis + 1) % 3]);
            add_square(made, vec3_add(lower, axes[axis]), axes[(axis + 1) % 3],
                       axes[(axis + 2) % 3]);
        }
    }
}

static snell_ray64 ray_from(vec3 origin, vec3 direction) {
    return (snell_ray64){
        {origin.x, origin.y, origin.z}, 0, {direction.x, direction.y, direction.z}, INFINITY};
}

static snell_ray64 make_cliff_ray(cliff_kind kind, bool is_awkward, int side, rng *random) {
    if (kind == CLIFF_LATTICE) {
        const vec3 origin = {random_integer(random, 0, side - 1),
                             random_integer(random, 0, side - 1), -1};
        return ray_from(is_awkward ? origin : vec3_add(origin, (vec3){0.3, 0.4, 0}),
                        (vec3){0, 0, 1});
    }
    if (kind == CLIFF_FLAT_GRID) {
        const vec3 origin = {-1, random_between(random, 0, side), is_awkward ? 0 : side};
        const vec3 target = {random_between(random, 0, side), random_between(random, 0, side), 0};
        return ray_from(origin, vec3_sub(target, origin));
    }
    const double distance = !is_awkward || kind == CLIFF_TWO_SITES ? 3
                            : kind == CLIFF_FAR_POINT              ? 1e6
                                                                   : 1.5e11;
    const double place =
        is_awkward && kind == CLIFF_TWO_SITES && random_one_in(random, 2) ? SECOND_SITE : 0;
    const vec3 origin = vec3_scale(random_direction(random), distance);
    return ray_from(vec3_add(origin, (vec3){place, place, place}),
                    vec3_normalize(vec3_sub(random_in_cube(random, 0.5), origin)));
}

cliff_case make_cliff(cliff_kind kind, bool is_awkward, unsigned detail, size_t ray_count) {
    cliff_case made = {malloc(MOST_TRIANGLES * sizeof(double[9])), 0,
                       malloc(ray_count * sizeof(snell_ray64))};
    if (!made.corners || !made.rays) {
        abort();
    }
    const int side = kind == CLIFF_LATTICE ? 24 - 6 * (int)detail : 400 >> detail;
    if (kind == CLIFF_LATTICE) {
        add_voxels(&made, side);
    } else if (kind == CLIFF_FLAT_GRID) {
        for (int y = 0; y < side; y++) {
            for (int x = 0; x < side; x++) {
                add_square(&made, (vec3){x, y, 0}, (vec3){1, 0, 0}, (vec3){0, 1, 0});
            }
        }
    } else {
        add_ball(&made, 0, 6 - detail);
    }
    if (kind == CLIFF_TWO_SITES && is_awkward) {
        add_ball(&made, SECOND_SITE, 6 - detail);
    }
    rng random = {6};
    for (size_t i = 0; i < ray_count; i++) {
        made.rays[i] = make_cliff_ray(kind, is_awkward, side, &random);
    }
    return made;
}

void free_cliff(cliff_case *made) {
    free(made->corners);
    free(made->rays);
}
