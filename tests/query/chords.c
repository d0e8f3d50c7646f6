/* Spheres and boxes of doubles, alone and in instances, against rational arithmetic. */
#include "rational.h"
#include "solids.h"

#include <stdlib.h>

enum { SPHERES = 3, BOXES = 3, SHAPES = SPHERES + BOXES, RAYS = 128 };

/* The first is no instance at all. The next four move a lattice without error. */
static const double MATRICES[][12] = {
    {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0},
    {1, 0, 0, -4, 0, 1, 0, 0.5, 0, 0, 1, 0},
    {3, 0, 0, 0, 0, 0, -3, 6, 0, 3, 0, 9},
    {-3, 4, 1, 1, 4, 3, 0, 2, 0, 7, 5, 3},
    {1, 1, 0, 0, 1, 1 + 0x1p-30, 0, 0, 0, 3, -1, 0},
    {0.6, -0.8, 0, 500000.1, 0.8, 0.6, 0, 5400000.7, 0, 0, 1, 312.3},
    {-0.3, 0.7, 0.1, 1, 0.2, 1.1, -0.9, 2, 0.5, 0.4, 1.3, 3},
    {1, 0.3, 0.7, 0, 1, 0.3000001, 0.7, 0, 0.2, 0.9, -0.4, 0},
    {1e-12, 0, 0, 0, 0, 0.7, 0.7, 0, 0, -7e5, 7e5, 0},
    {1, 1e-300, 5e-324, 5e-324, -5e-324, 1, 1e-200, 0, 5e-324, 5e-324, 1, 1e-310}};

static const wide_form CHANGES[] = {{1, {0, 0, 0}, 1},
                                    {0.25, {500000.5, 5400000.25, 300}, 3},
                                    {0.1, {0.3, -0.7, 0.1}, 0.7},
                                    {1e-30, {0, 0, 0}, 1e10},
                                    {0x1p-900, {0, 0, 0}, 1},
                                    {1e-310, {0, 0, 0}, 1e300},
                                    {1.1, {0, 0, 0}, 1e-305},
                                    {0x1p35, {0, 0, 0}, 1e-9}};

typedef struct solids {
    double spheres[SPHERES][4], boxes[BOXES][6];
    const double *matrix; /* may be NULL */
    snell_ray64 rays[RAYS];
} solids;

typedef struct tally {
    size_t hits, tangents, touches, ties;
} tally;

static vec3 change_point(vec3 point, wide_form change) {
    return vec3_along(vec3_from_doubles(change.shift), point, change.scale);
}

static vec3 apply(const double *matrix, vec3 v, double weight) {
    return !matrix ? v
                   : (vec3){vec3_dot(vec3_from_doubles(matrix), v) + weight * matrix[3],
                            vec3_dot(vec3_from_doubles(matrix + 4), v) + weight * matrix[7],
                            vec3_dot(vec3_from_doubles(matrix + 8), v) + weight * matrix[11]};
}

/* Spheres of radius 3 have thirty points on the lattice. Rays pass through those, half of them as
 * tangents, or through points of the lattice on and around the boxes. */
static void make_solids(rng *random, wide_form change, solids *own) {
    vec3 places[SHAPES];
    for (size_t i = 0; i < SHAPES; i++) {
        places[i] = random_lattice_point(random, 2);
    }
    for (size_t i = 0; i < SPHERES; i++) {
        vec3_to_doubles(change_point(places[i], change), own->spheres[i]);
        own->spheres[i][3] = 3 * change.scale;
        const vec3 upper = vec3_add(places[SPHERES + i], (vec3){2, (double)i, 1});
        vec3_to_doubles(change_point(places[SPHERES + i], change), own->boxes[i]);
        vec3_to_doubles(change_point(upper, change), own->boxes[i] + 3);
    }
    for (size_t i = 0; i < RAYS; i++) {
        const size_t shape = random_below(random, SHAPES);
        vec3 offset = random_lattice_point(random, 1);
        while (shape < SPHERES && vec3_dot(offset, offset) != 9) {
            offset = random_lattice_point(random, 3);
        }
        vec3 direction = {0, 0, 0};
        while (vec3_max_norm(direction) == 0) {
            direction = i % 8 == 7 ? random_direction(random) : random_lattice_point(random, 2);
            direction = shape < SPHERES && i % 2 ? vec3_cross(direction, offset) : direction;
        }
        const double back =
            i % 16 < 2 ? (i % 32 < 2 ? 1e5 : 1.5e11) : random_integer(random, -1, 4);
        const vec3 origin = vec3_along(vec3_add(places[shape], offset), direction, -back);
        own->rays[i] =
            ray_between(apply(own->matrix, change_point(origin, change), 1),
                        apply(own->matrix, vec3_scale(direction, change.scale * change.pace), 0));
        if (i % 5 == 0) {
            double *number = &own->rays[i].origin[i % 3];
            *number = nextafter(*number, i % 2 ? INFINITY : -INFINITY);
        }
    }
}

static void cut_all(const solids *own, const snell_ray64 *ray, rational_chord chords[SHAPES]) {
    for (size_t i = 0; i < SPHERES; i++) {
        chords[i] = cut_sphere_rationally(own->spheres[i], own->matrix, ray);
        chords[SPHERES + i] = cut_box_rationally(own->boxes[i], own->matrix, ray);
    }
}

/* Its primitive counts through both geometries. */
static snell_hit64 nearest_end(const rational_chord chords[SHAPES], const snell_ray64 *ray,
                               bool rounds, tally *seen) {
    snell_hit64 best = {INFINITY, .primitive = SNELL_NONE};
    for (uint32_t i = 0; i < 2 * SHAPES; i++) {
        const double t = rounds ? chords[i / 2].rounded_t[i % 2] : chords[i / 2].t[i % 2];
        if (chords[i / 2].hit && isfinite(t) && ray->tmin <= t && t <= ray->tmax) {
            seen->ties += t == best.t && i / 2 != best.primitive;
            best = t < best.t ? (snell_hit64){t, .primitive = i / 2} : best;
        }
    }
    return best;
}

static void check_hit(double t, uint32_t geometry, uint32_t primitive, snell_hit64 expected) {
    assert_same_bits(t, expected.t);
    assert_int_equal(t < INFINITY ? geometry * SPHERES + primitive : SNELL_NONE,
                     expected.primitive);
}

static void check_crossings(const snell_scene *scene, snell_ray64 line,
                            const rational_chord chords[SHAPES], tally *seen) {
    line.tmin = -INFINITY;
    snell_crossing_list *list = NULL;
    assert_done(snell_list_crossings64(scene, &line, &list, 1, NULL));
    size_t count = 0;
    for (size_t i = 0; i < SHAPES; i++) {
        count += chords[i].crosses ? !!isfinite(chords[i].t[0]) + !!isfinite(chords[i].t[1]) : 0;
        *(i < SPHERES ? &seen->tangents : &seen->touches) += chords[i].touches;
    }
    assert_int_equal(list->starts[1], count);
    for (const snell_crossing *found = list->crossings; found < list->crossings + count; found++) {
        const rational_chord *chord = &chords[found->geometry * SPHERES + found->primitive];
        assert_true(chord->crosses);
        assert_same_bits(found->t, chord->t[found->side == SNELL_BACK]);
    }
    snell_crossing_list_destroy(list);
}

/* The whole ray, and then intervals that are only its hit, end just before it, and start just after
 * it. */
static void check_ray(const solids *own, const snell_scene *scene, snell_ray64 ray, bool rounds,
                      tally *seen) {
    for (int axis = 0; rounds && axis < 3; axis++) {
        ray.origin[axis] = nearest_float(ray.origin[axis]);
        ray.direction[axis] = nearest_float(ray.direction[axis]);
    }
    if (!ray_is_good(&ray)) {
        return;
    }
    rational_chord chords[SHAPES];
    cut_all(own, &ray, chords);
    check_crossings(scene, ray, chords, seen);
    bool is_held = false;
    bool contains = false;
    for (size_t i = 0; i < SHAPES; i++) {
        is_held |= chords[i].holds_origin;
    }
    assert_done(snell_contains(scene, ray.origin, &contains, 1, NULL));
    assert_int_equal(contains, is_held);
    const double t = nearest_end(chords, &ray, rounds, seen).t;
    const double before = rounds ? nextafterf((float)t, -INFINITY) : nextafter(t, -INFINITY);
    const double after = rounds ? nextafterf((float)t, INFINITY) : nextafter(t, INFINITY);
    const double intervals[4][2] = {{0, INFINITY}, {t, t}, {-INFINITY, before}, {after, INFINITY}};
    seen->hits += t < INFINITY;
    for (int i = 0; i < (t < INFINITY ? 4 : 1); i++) {
        ray.tmin = intervals[i][0];
        ray.tmax = intervals[i][1];
        const snell_hit64 expected = nearest_end(chords, &ray, rounds, &(tally){0});
        if (rounds) {
            snell_ray narrow = {.tmin = (float)ray.tmin, .tmax = (float)ray.tmax};
            vec3_to_floats(vec3_from_doubles(ray.origin), narrow.origin);
            vec3_to_floats(vec3_from_doubles(ray.direction), narrow.direction);
            snell_hit hit;
            assert_done(snell_trace(scene, &narrow, &hit, 1, NULL));
            check_hit(hit.t, hit.geometry, hit.primitive, expected);
        } else {
            const snell_hit64 hit = trace_one(scene, ray, NULL);
            check_hit(hit.t, hit.geometry, hit.primitive, expected);
        }
    }
}

static void check_solids(const solids *own, size_t step, tally *seen) {
    snell_builder *builder = new_builder();
    assert_done(snell_add_spheres(
        builder, &(snell_sphere_set){own->spheres, SPHERES, .type = SNELL_DOUBLE}, NULL));
    assert_done(
        snell_add_boxes(builder, &(snell_box_set){own->boxes, BOXES, .type = SNELL_DOUBLE}, NULL));
    if (own->matrix) {
        snell_scene *part = build_scene(builder, NULL);
        snell_builder_destroy(builder);
        builder = new_builder();
        assert_done(snell_add_instance(builder, part, own->matrix, NULL));
        snell_scene_destroy(part);
    }
    snell_scene *scene = build_scene(builder, NULL);
    for (size_t i = 0; i < RAYS; i += step) {
        check_ray(own, scene, own->rays[i], false, seen);
        check_ray(own, scene, own->rays[i], true, seen);
    }
    check_every_build(builder, own->rays, RAYS / step / 2, NULL, "spheres and boxes");
    snell_scene_destroy(scene);
    snell_builder_destroy(builder);
}

static void hits_and_crossings_are_exact(void **state) {
    (void)state;
    tally seen = {0};
    for (uint64_t round = 0; round < seed_count() * COUNT(MATRICES) * COUNT(CHANGES); round++) {
        rng random = {round};
        const size_t matrix = round % COUNT(MATRICES);
        const size_t change = round / COUNT(MATRICES) % COUNT(CHANGES);
        solids own = {.matrix = matrix ? MATRICES[matrix] : NULL};
        make_solids(&random, CHANGES[change], &own);
        const bool has_long_numbers = change > 2 || matrix == COUNT(MATRICES) - 1;
        check_solids(&own, has_long_numbers ? 31 : 3, &seen);
    }
    assert_true(seen.hits > 1000 && seen.tangents > 100 && seen.touches > 100 && seen.ties > 20);
}

/* At its edges and corners, and within its faces too. */
static void a_box_is_crossed_as_its_triangles_are(void **state) {
    (void)state;
    soup shapes[2] = {make_cube()};
    add_box(&shapes[1], (vec3){0, 0, 0}, (vec3){2, 2, 2});
    snell_scene *scenes[2] = {scene_of(shapes[0], NULL), scene_of(shapes[1], NULL)};
    rng random = {1};
    for (int i = 0; i < 20000; i++) {
        const vec3 origin = random_lattice_point(&random, 3);
        const snell_ray ray = make_ray(origin, random_lattice_point(&random, 2));
        uint32_t counts[2];
        assert_done(snell_count_crossings(scenes[0], &ray, &counts[0], 1, NULL));
        assert_done(snell_count_crossings(scenes[1], &ray, &counts[1], 1, NULL));
        assert_int_equal(counts[0], counts[1]);
    }
    snell_scene_destroy(scenes[0]);
    snell_scene_destroy(scenes[1]);
}

static snell_scene *sphere_scene(double x, double radius) {
    snell_builder *builder = new_builder();
    const double sphere[4] = {x, 0, 0, radius};
    assert_done(
        snell_add_spheres(builder, &(snell_sphere_set){sphere, 1, .type = SNELL_DOUBLE}, NULL));
    snell_scene *scene = build_scene(builder, NULL);
    snell_builder_destroy(builder);
    return scene;
}

/* As doubles, 0.3^2 + 0.4^2 exceeds 0.25. */
static void a_spheres_outline_is_exact(void **state) {
    (void)state;
    const vec3 down = {0, 0, -1};
    snell_scene *scene = sphere_scene(0, 0.5);
    assert_same_bits(trace_one(scene, ray_between((vec3){.3, .4, 5}, down), NULL).t, INFINITY);
    assert_same_bits(trace_one(scene, ray_between((vec3){.5, 0, 5}, down), NULL).t, 5);
    assert_same_bits(trace_one(scene, ray_between((vec3){.5, 1e-300, 5}, down), NULL).t, INFINITY);
    snell_scene_destroy(scene);
}

/* Each root lies half way between two doubles, or a hair beyond that. */
static void a_root_between_two_doubles_rounds_to_even(void **state) {
    (void)state;
    snell_scene *scene = sphere_scene(2, 1);
    const vec3 along = {1, 0, 0};
    assert_same_bits(trace_one(scene, ray_between((vec3){-0x1p-53, 0, 0}, along), NULL).t, 1);
    assert_same_bits(trace_one(scene, ray_between((vec3){-0x3p-53, 0, 0}, along), NULL).t,
                     1 + 0x1p-51);
    assert_same_bits(trace_one(scene, ray_between((vec3){-0x1p-53, 1e-200, 0}, along), NULL).t,
                     1 + 0x1p-52);
    snell_scene_destroy(scene);
}

/* The longest numbers that exact arithmetic must hold. */
static void a_vast_matrix_on_tiny_shapes_is_exact(void **state) {
    (void)state;
    const double least = 0x1p-1074;
    const double matrix[12] = {0x1p1020, least, least, least, least,    0x1p1020,
                               least,    least, least, least, 0x1p1020, least};
    solids own = {.matrix = matrix};
    make_solids(&(rng){1}, (wide_form){0x1p-1000, {least, least, least}, 1}, &own);
    for (size_t i = 0; i < RAYS; i++) {
        double *direction = own.rays[i].direction;
        for (int axis = 0; axis < 3; axis++) {
            direction[axis] = direction[axis] == 0 ? least : direction[axis];
        }
    }
    tally seen = {0};
    check_solids(&own, 15, &seen);
    assert_true(seen.hits > 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hits_and_crossings_are_exact),
        cmocka_unit_test(a_box_is_crossed_as_its_triangles_are),
        cmocka_unit_test(a_spheres_outline_is_exact),
        cmocka_unit_test(a_root_between_two_doubles_rounds_to_even),
        cmocka_unit_test(a_vast_matrix_on_tiny_shapes_is_exact),
    };
    return run_test_array(tests);
}
