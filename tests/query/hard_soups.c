#include "hard_soups.h"

#include <stdlib.h>

float nudge(rng *random, float value, int steps) {
    int signed_steps = random_integer(random, -steps, steps);
    for (int i = 0; i < abs(signed_steps); i++) {
        value = nextafterf(value, signed_steps > 0 ? SNELL_MAX_COORDINATE : -SNELL_MAX_COORDINATE);
    }
    return value;
}

double random_power_of_two(rng *random, int lowest, int highest) {
    return ldexp(1, random_integer(random, lowest, highest));
}

vec3 random_lattice_point(rng *random, int reach) {
    vec3 point;
    point.x = random_integer(random, -reach, reach);
    point.y = random_integer(random, -reach, reach);
    point.z = random_integer(random, -reach, reach);
    return point;
}

static void add_scattered(rng *random, soup *shapes) {
    vec3 first = random_in_cube(random, 4);
    double size = random_one_in(random, 1 + shapes->triangle_count / 16)
                      ? random_power_of_two(random, -1, 2)
                      : random_power_of_two(random, -12, -1);
    vec3 second = vec3_add(first, random_in_cube(random, size));
    add_triangle(shapes, first, second, vec3_add(first, random_in_cube(random, size)));
}

static void add_on_lattice(rng *random, soup *shapes) {
    vec3 first = random_lattice_point(random, 4);
    vec3 second = vec3_add(first, random_lattice_point(random, 2));
    add_triangle(shapes, first, second, vec3_add(first, random_lattice_point(random, 2)));
}

static void add_voxel(rng *random, soup *shapes) {
    add_cube(shapes, random_lattice_point(random, shapes->triangle_count < 200 ? 1 : 6), 1);
}

static void add_copies(rng *random, soup *shapes) {
    add_scattered(random, shapes);
    const triangle original = shapes->triangles[shapes->triangle_count - 1];
    for (int copies = random_integer(random, 1, 12); copies > 0; copies--) {
        size_t order[3];
        random_permutation(random, order, 3);
        vec3 first = vec3_from_floats(original.corners[order[0]]);
        vec3 second = vec3_from_floats(original.corners[order[1]]);
        vec3 third = vec3_from_floats(original.corners[order[2]]);
        if (random_one_in(random, 4)) {
            third = vec3_scale(vec3_add(second, third), 0.5);
        }
        add_triangle(shapes, first, second, third);
        if (random_one_in(random, 2)) {
            float *corner = shapes->triangles[shapes->triangle_count - 1].corners[0];
            size_t axis = random_below(random, 3);
            corner[axis] = nudge(random, corner[axis], 2);
        }
    }
}

static void add_sliver(rng *random, soup *shapes) {
    vec3 first = random_in_cube(random, 4);
    vec3 second = random_in_cube(random, 4);
    double along = random_one_in(random, 3) ? 1 : random_between(random, 0, 1);
    vec3 aside = random_in_cube(random, random_power_of_two(random, -26, -8));
    add_triangle(shapes, first, second,
                 vec3_add(vec3_along(first, vec3_sub(second, first), along), aside));
}

static void add_atom(rng *random, soup *shapes) {
    vec3 center = random_in_cube(random, 4);
    double radius = random_between(random, 0.5, 1);
    radius *= random_power_of_two(random, -10, shapes->sphere_count < 100 ? 1 : -2);
    add_sphere(shapes, center, radius);
    if (random_one_in(random, 4)) {
        add_sphere(shapes, center, nudge(random, (float)radius, 2));
    }
}

static void add_of_each_kind(rng *random, soup *shapes) {
    add_on_lattice(random, shapes);
    vec3 corner = random_lattice_point(random, 3);
    add_parallelogram(shapes, corner, (vec3){1, 0, 0}, (vec3){0, 1, 0});
    add_sphere(shapes, vec3_add(corner, (vec3){0, 0, 0.5}), 0.25 * random_integer(random, 0, 2));
    if (random_one_in(random, 2)) {
        corner = random_in_cube(random, 3);
    }
    add_box(shapes, corner, vec3_add(corner, vec3_abs(random_lattice_point(random, 2))));
}

/* The bump is a function of the point alone, so that neighbouring triangles agree on it. */
static vec3 on_globe(vec3 point, uint64_t seed) {
    rng bumps = {seed + (uint64_t)(int64_t)(point.x * 0x1p40 + point.y * 0x1p20 + point.z)};
    double roughness = 1 / (vec3_max_norm(point) + 2);
    return vec3_scale(vec3_normalize(point), 4 + 4 * random_between(&bumps, -roughness, roughness));
}

/* An octahedron whose faces are cut into steps^2 triangles each. */
static void add_globe(rng *random, soup *shapes, size_t size) {
    int steps = (int)sqrt((double)size / 8) + 1;
    uint64_t seed = random_bits(random);
    for (int face = 0; face < 8; face++) {
        vec3 sign = {face & 1 ? -1 : 1, face & 2 ? -1 : 1, face & 4 ? -1 : 1};
        vec3 along_x = {sign.x, 0, -sign.z};
        vec3 along_y = {0, sign.y, -sign.z};
        for (int x = 0; x < steps; x++) {
            for (int y = 0; x + y < steps; y++) {
                vec3 here = {sign.x * x, sign.y * y, sign.z * (steps - x - y)};
                vec3 next_x = on_globe(vec3_add(here, along_x), seed);
                vec3 next_y = on_globe(vec3_add(here, along_y), seed);
                add_triangle(shapes, on_globe(here, seed), next_x, next_y);
                if (x + y + 1 < steps) {
                    vec3 beyond = vec3_add(vec3_add(here, along_x), along_y);
                    add_triangle(shapes, next_x, on_globe(beyond, seed), next_y);
                }
            }
        }
    }
}

static void add_terrace(rng *random, soup *shapes, size_t size) {
    int steps = (int)sqrt((double)size / 2) + 1;
    double cell = ldexp(4, -ilogb(steps));
    for (int x = 0; x < steps; x++) {
        for (int y = 0; y < steps; y++) {
            double height = random_one_in(random, 4) ? random_power_of_two(random, -26, 0) : 0;
            add_parallelogram(shapes, (vec3){x * cell - 4, y * cell - 4, height},
                              (vec3){cell, 0, 0}, (vec3){0, cell, 0});
        }
    }
}

static soup make_form(rng *random, soup_form form, size_t size) {
    static void (*const ADD_SOME[FORM_COUNT])(rng *, soup *) = {
        [FORM_SCATTER] = add_scattered, [FORM_LATTICE] = add_on_lattice, [FORM_VOXELS] = add_voxel,
        [FORM_COINCIDENT] = add_copies, [FORM_SLIVERS] = add_sliver,     [FORM_SPHERES] = add_atom,
        [FORM_MIXED] = add_of_each_kind};
    soup shapes = {0};
    if (form == FORM_GLOBE) {
        add_globe(random, &shapes, size);
    } else if (form == FORM_TERRACE) {
        add_terrace(random, &shapes, size);
    } else {
        while (shapes.triangle_count + shapes.sphere_count + shapes.box_count < size) {
            ADD_SOME[form](random, &shapes);
        }
    }
    return shapes;
}

typedef struct placement {
    soup_place place;
    double scale[3], offset[3];
} placement;

static double any_scale(rng *random) {
    return random_power_of_two(random, -140, 56);
}

static placement choose_placement(rng *random, soup_place place) {
    double scale = 1;
    if (place == PLACE_RESCALED) {
        scale = random_between(random, 1, 2);
        scale *= random_power_of_two(random, -14, 14);
    } else if (place == PLACE_ANY_SCALE || place == PLACE_PER_SHAPE) {
        scale = any_scale(random);
    } else if (place == PLACE_DENORMAL) {
        scale = random_power_of_two(random, -147, -124);
    } else if (place == PLACE_AT_LIMIT) {
        scale = SNELL_MAX_COORDINATE / 4.0;
    }
    placement chosen = {place, {scale, scale, scale}, {0, 0, 0}};
    for (int axis = 0; axis < 3; axis++) {
        if (place == PLACE_STRETCHED) {
            chosen.scale[axis] = random_one_in(random, 2) ? any_scale(random) : 1;
        } else if (place == PLACE_FAR_AWAY) {
            chosen.offset[axis] = random_power_of_two(random, 6, 21);
            chosen.offset[axis] *= random_integer(random, -1, 1);
        }
    }
    return chosen;
}

static void move_point(rng *random, const placement *where, float point[3]) {
    for (int axis = 0; axis < 3; axis++) {
        bool wild = where->place == PLACE_PER_NUMBER && random_one_in(random, 3);
        double scale = wild ? any_scale(random) : where->scale[axis];
        point[axis] = to_coordinate(point[axis] * scale + where->offset[axis]);
    }
}

static placement next_placement(rng *random, placement last) {
    bool changes = last.place == PLACE_PER_SHAPE && random_one_in(random, 3);
    return changes ? choose_placement(random, last.place) : last;
}

soup make_hard_soup(rng *random, soup_form form, soup_place place, size_t size) {
    soup shapes = make_form(random, form, size);
    placement where = choose_placement(random, place);
    for (size_t i = 0; i < shapes.triangle_count; i++) {
        where = next_placement(random, where);
        for (int corner = 0; corner < 3; corner++) {
            move_point(random, &where, shapes.triangles[i].corners[corner]);
        }
    }
    for (size_t i = 0; i < shapes.sphere_count; i++) {
        where = next_placement(random, where);
        move_point(random, &where, shapes.spheres[i].center);
        shapes.spheres[i].radius = to_coordinate(shapes.spheres[i].radius * where.scale[0]);
    }
    for (size_t i = 0; i < shapes.box_count; i++) {
        where = next_placement(random, where);
        move_point(random, &where, shapes.boxes[i].lower);
        move_point(random, &where, shapes.boxes[i].upper);
    }
    if (random_one_in(random, 2)) {
        shapes.first_mesh_size = random_below(random, shapes.triangle_count);
    }
    return shapes;
}
