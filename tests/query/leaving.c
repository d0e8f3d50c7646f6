/* Rays that leave a surface stay on their side of it, and see whatever is next. */
#include "rooms.h"
#include "solids.h"

#include <float.h>

static double distance(vec3 a, vec3 b) {
    return vec3_length(vec3_sub(a, b));
}

/* The even-odd rule is exact. */
static size_t count_wrong_sides(const room *own, const room_paths *paths) {
    double origins[2][ROOM_PATHS][3];
    bool inside[2][ROOM_PATHS];
    for (size_t i = 0; i < ROOM_PATHS; i++) {
        vec3_to_doubles(origin_beside(own, &paths->surfaces[i], SNELL_FRONT), origins[0][i]);
        vec3_to_doubles(origin_beside(own, &paths->surfaces[i], SNELL_BACK), origins[1][i]);
    }
    assert_done(snell_contains(own->scene, (double *)origins, (bool *)inside,
                               (size_t)2 * ROOM_PATHS, &(snell_query){.inside = SNELL_EVEN_ODD}));
    size_t wrong = 0;
    for (size_t i = 0; i < ROOM_PATHS; i++) {
        wrong += inside[0][i] || !inside[1][i];
    }
    return wrong;
}

static void nothing_escapes_in_ten_bounces(void **state) {
    (void)state;
    size_t failures = 0;
    for (uint64_t round = 0; round < seed_count() * 2 * ROOM_SOLIDS * ROOM_PLACES; round++) {
        rng random = {round};
        const room_solid solid = (room_solid)(round / 2 % ROOM_SOLIDS);
        const room_place place = (room_place)(round / 2 / ROOM_SOLIDS % ROOM_PLACES);
        room own;
        assert_done(open_room(&random, solid, place, round % 2, &own));
        room_paths paths = {0};
        size_t escapes = 0;
        size_t wrong = 0;
        for (int bounce = 0; bounce <= ROOM_BOUNCES; bounce++) {
            escapes += bounce_in_room(&own, &random, &paths);
            wrong += bounce % 5 == 0 ? count_wrong_sides(&own, &paths) : 0;
        }
        if (escapes + wrong > 0) {
            print_error("%s, %s, in %s: %zu escapes, %zu origins on the wrong side\n",
                        room_solid_names[solid], room_place_names[place],
                        own.is_double ? "doubles" : "floats", escapes, wrong);
            failures++;
        }
        snell_scene_destroy(own.scene);
    }
    assert_int_equal(failures, 0);
}

/* Rays that start on the surface itself show that escapes are counted. */
static void the_rooms_would_show_an_escape(void **state) {
    (void)state;
    rng random = {1};
    room own;
    assert_done(open_room(&random, ROOM_WEDGE, ROOM_TURNED, false, &own));
    room_paths paths = {0};
    assert_int_equal(bounce_in_room(&own, &random, &paths), 0);
    for (size_t i = 0; i < ROOM_PATHS; i++) {
        paths.surfaces[i].clearance = FLT_MIN;
    }
    assert_true(bounce_in_room(&own, &random, &paths) > ROOM_PATHS / 8);
    snell_scene_destroy(own.scene);
}

static double least_half_sine(const room *own, const uint32_t corners[3]) {
    double least = 1;
    for (int i = 0; i < 3; i++) {
        const vec3 tip = own->corners[corners[i]];
        least = lesser(least,
                       distance(vec3_normalize(vec3_sub(own->corners[corners[(i + 1) % 3]], tip)),
                                vec3_normalize(vec3_sub(own->corners[corners[(i + 2) % 3]], tip))) /
                           2);
    }
    return least;
}

/* The point is where the ray says, however near an edge. */
static void points_stay_and_positions_move_within_their_bound(void **state) {
    (void)state;
    size_t moved = 0;
    for (uint64_t round = 0; round < (uint64_t)ROOM_SOLIDS * ROOM_PLACES; round++) {
        rng random = {round};
        room own;
        const room_solid solid = (room_solid)(round % ROOM_SOLIDS);
        assert_done(open_room(&random, solid, (room_place)(round / ROOM_SOLIDS), false, &own));
        room_paths paths = {0};
        bounce_in_room(&own, &random, &paths);
        for (size_t i = 0; i < ROOM_PATHS; i += 4) {
            const snell_ray ray = make_ray(vec3_from_doubles(paths.rays[i].origin),
                                           vec3_from_doubles(paths.rays[i].direction));
            const snell_ray64 wide =
                ray_between(vec3_from_floats(ray.origin), vec3_from_floats(ray.direction));
            const snell_hit64 exact = trace_one(own.scene, wide, NULL);
            const vec3 expected = vec3_along(vec3_from_doubles(wide.origin),
                                             vec3_from_doubles(wide.direction), exact.t);
            const snell_hit hit = {(float)exact.t, 0, 0, exact.primitive, 0, exact.instance};
            double points[2][3];
            float normal[3];
            double wide_normal[3];
            snell_surface surface;
            assert_done(snell_find_hit_points(own.scene, &ray, &hit, points[0], normal, 1, NULL));
            assert_done(
                snell_find_hit_points64(own.scene, &wide, &exact, points[1], wide_normal, 1, NULL));
            assert_done(snell_find_surfaces(own.scene, &ray, &hit, &surface, 1, NULL));
            const double size = vec3_max_norm(expected);
            assert_near(distance(vec3_from_doubles(points[0]), expected), 0, 1e-11 * (size + 1));
            assert_near(distance(vec3_from_doubles(points[1]), expected), 0, 1e-11 * (size + 1));
            assert_near(vec3_length(vec3_from_doubles(wide_normal)), 1, 1e-15);
            assert_memory_equal(normal, surface.normal, sizeof normal);
            const double move = distance(vec3_from_doubles(surface.position), expected);
            const uint32_t first = hit.instance == 1 ? own.triangle_count / 2 : 0;
            double sine = 1; /* of a mesh's own triangle, or else of the sharpest in the cube */
            for (uint32_t j = 0; j < own.triangle_count; j++) {
                const bool counts = solid >= ROOM_BOX || j == first + hit.primitive;
                sine = counts ? lesser(sine, least_half_sine(&own, own.triangles[j])) : sine;
            }
            assert_near(move, 0, 0x1p-15 * (size + 0x1p-10) / sine);
            moved += move > 0x1p-24 * size;
        }
        snell_scene_destroy(own.scene);
    }
    assert_true(moved > 1000);
}

static snell_surface surface_of(const snell_scene *scene, snell_ray ray, snell_hit *hit) {
    snell_surface surface;
    assert_done(snell_trace(scene, &ray, hit, 1, NULL));
    assert_done(snell_find_surfaces(scene, &ray, hit, &surface, 1, NULL));
    return surface;
}

static void a_ray_from_a_concave_edge_stays_inside(void **state) {
    (void)state;
    const vec3 corners[4] = {{0, 0, 0}, {0, 1, 0}, {1, 0, 0}, {0, 0, 1}};
    soup faces = {0};
    for (int i = 0; i < 4; i++) {
        add_triangle(&faces, corners[i], corners[(i + 1) % 4], corners[(i + 2) % 4]);
    }
    snell_scene *scene = scene_of(faces, NULL);
    snell_hit hit;
    const snell_surface floor =
        surface_of(scene, make_ray((vec3){.25, .25, .25}, (vec3){.25, .25, -.25}), &hit);
    assert_same_bits(hit.t, 1);
    assert_int_equal(hit.primitive, 0);
    surface_of(scene, snell_spawn_ray(&floor, (float[]){1, 1, 1}), &hit);
    assert_int_equal(hit.primitive, 1);
    assert_true(hit.t > 0 && hit.t < 1e-5);
    snell_scene_destroy(scene);
}

/* A ray passes the sheet at `first`, meets the one four numbers beyond it, and comes back. */
static void check_gap(double first, double way, bool is_double, bool as_boxes) {
    double second = first;
    for (int i = 0; i < 4; i++) {
        second = is_double ? nextafter(second, way * INFINITY)
                           : nextafterf((float)second, (float)way * INFINITY);
    }
    const double sheets[2][9] = {{-8, -9, first, 9, -7, first, 0.5, 9, first},
                                 {-8, -9, second, 9, -7, second, 0.5, 9, second}};
    const double boxes[2][6] = {{-8, -9, first, 9, 9, first}, {-8, -9, second, 9, 9, second}};
    float narrow[18];
    for (int i = 0; i < 18; i++) {
        narrow[i] = (float)sheets[i / 9][i % 9];
    }
    snell_builder *builder = new_builder();
    if (as_boxes) {
        assert_done(
            snell_add_boxes(builder, &(snell_box_set){boxes, 2, .type = SNELL_DOUBLE}, NULL));
    } else {
        add_triangles(builder, is_double ? (const void *)sheets : narrow,
                      is_double ? SNELL_DOUBLE : SNELL_FLOAT, 2);
    }
    snell_scene *scene = build_scene(builder, NULL);
    snell_ray64 wide =
        ray_between((vec3){.3, .7, first - way * fabs(first) / 2}, (vec3){0, 0, way});
    snell_ray ray = make_ray(vec3_from_doubles(wide.origin), (vec3){0, 0, way});
    for (uint32_t step = 0; step < 3; step++) {
        const double next = step ? -way : way;
        snell_surface surface;
        if (is_double) {
            const snell_hit64 hit = trace_one(scene, wide, NULL);
            assert_int_equal(hit.primitive, step % 2);
            assert_done(snell_find_surfaces64(scene, &wide, &hit, &surface, 1, NULL));
            wide = snell_spawn_ray64(&surface, (double[3]){0, 0, next});
        } else {
            snell_hit hit;
            surface = surface_of(scene, ray, &hit);
            assert_int_equal(hit.primitive, step % 2);
            ray = snell_spawn_ray(&surface, (float[3]){0, 0, (float)next});
        }
    }
    snell_scene_destroy(scene);
    snell_builder_destroy(builder);
}

static void a_wall_four_numbers_away_is_seen(void **state) {
    (void)state;
    rng random = {1};
    for (int i = 0; i < 1600; i++) {
        const bool is_double = i & 1;
        const double known[] = {5, 4, 1, is_double ? 8 - 0x1p-48 : 8 - 0x1p-19, 2000};
        double height = i / 16 < 5 ? known[i / 16] : exp2(random_between(&random, -6, 20));
        height = is_double ? height : nearest_float(height);
        check_gap(i & 2 ? height : -height, i & 4 ? 1 : -1, is_double, i & 8);
    }
}

/* Tilted sheets a millionth of their size apart. */
static void a_wall_a_millionth_behind_is_seen(void **state) {
    (void)state;
    rng random = {1};
    for (int i = 0; i < 300; i++) {
        const vec3 normal = random_direction(&random);
        const vec3 side = vec3_normalize(vec3_cross(normal, random_direction(&random)));
        const vec3 other = vec3_cross(normal, side);
        const vec3 corner = vec3_along(vec3_along(vec3_scale(normal, 0.7), side, -.5), other, -.5);
        soup sheets = {0};
        add_parallelogram(&sheets, corner, side, other);
        add_parallelogram(&sheets, vec3_along(corner, normal, 1e-6), side, other);
        snell_scene *scene = scene_of(sheets, NULL);
        snell_hit hit;
        const snell_ray ray = make_ray(random_in_cube(&random, 0.2), normal);
        const snell_surface surface = surface_of(scene, ray, &hit);
        assert_in_range(hit.primitive, 0, 1);
        surface_of(scene, snell_spawn_ray(&surface, ray.direction), &hit);
        assert_in_range(hit.primitive, 2, 3);
        snell_scene_destroy(scene);
    }
}

/* Where no other face is near, a hit in a sliver's tip is not carried far along it. */
static void a_sliver_in_a_flat_wall_keeps_its_hits_near(void **state) {
    (void)state;
    soup wall = {0};
    add_parallelogram(&wall, (vec3){0, 0, 100}, (vec3){1, 0, 0}, (vec3){0, 0.02, 0});
    snell_scene *scene = scene_of(wall, NULL);
    snell_hit hit;
    const vec3 tip = {1e-3, 1e-5, 100};
    const snell_surface surface =
        surface_of(scene, make_ray((vec3){tip.x, tip.y, 0}, (vec3){0, 0, 1}), &hit);
    assert_near(distance(vec3_from_doubles(surface.position), tip), 0, 1e-3);
    snell_scene_destroy(scene);
}

static void sensors_in_corners_are_inside(void **state) {
    (void)state;
    for (uint64_t round = 0; round < (uint64_t)2 * ROOM_BOX; round++) {
        room own;
        assert_done(
            open_room(&(rng){round}, (room_solid)(round / 2), ROOM_TURNED, round % 2, &own));
        for (uint32_t i = 0; i < 3 * own.triangle_count; i++) {
            const snell_site site = {(float)(i % 3 == 1), (float)(i % 3 == 2), i / 3, 0,
                                     SNELL_NONE,          SNELL_BACK};
            double origin[3];
            float narrow[3];
            assert_done(snell_safe_origins64(own.scene, &site, origin, NULL, 1, NULL));
            assert_done(snell_safe_origins(own.scene, &site, narrow, NULL, 1, NULL));
            if (!own.is_double) {
                vec3_to_doubles(vec3_from_floats(narrow), origin);
            }
            bool inside = false;
            assert_done(snell_contains(own.scene, origin, &inside, 1,
                                       &(snell_query){.inside = SNELL_EVEN_ODD}));
            assert_true(inside);
        }
        snell_scene_destroy(own.scene);
    }
}

static void a_dropped_triangle_marks_only_its_own_row(void **state) {
    (void)state;
    soup shapes = {0};
    add_triangle(&shapes, (vec3){0, 0, 0}, (vec3){1, 1, 1}, (vec3){2, 2, 2});
    add_triangle(&shapes, (vec3){0, 0, 1}, (vec3){1, 0, 1}, (vec3){0, 1, 1});
    snell_scene *scene = scene_of(shapes, NULL);
    snell_site sites[2] = {{.25F, .25F, 0, 0, SNELL_NONE, SNELL_FRONT},
                           {.25F, .25F, 1, 0, SNELL_NONE, SNELL_FRONT}};
    double origins[6];
    double normals[6];
    assert_done(snell_safe_origins64(scene, sites, origins, normals, 2, NULL));
    for (int axis = 0; axis < 3; axis++) {
        assert_true(isnan(origins[axis]) && isnan(normals[axis]));
        assert_near(origins[3 + axis], axis == 2 ? 1 : .25, 1e-11);
        assert_near(normals[3 + axis], axis == 2, 0);
    }
    double unblocked[2];
    const snell_exposure sky = {origins, normals, 2, (double[3]){0, 0, 1}, .direction_count = 1};
    assert_done(snell_find_exposure(scene, &sky, unblocked, NULL, NULL));
    assert_memory_equal(unblocked, ((double[2]){0, 1}), sizeof unblocked);
    sites[1].primitive = 2;
    assert_fails(snell_safe_origins64(scene, sites, origins, normals, 2, NULL), SNELL_BAD_ARGUMENT,
                 "site 1");
    snell_scene_destroy(scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_escapes_in_ten_bounces),
        cmocka_unit_test(the_rooms_would_show_an_escape),
        cmocka_unit_test(points_stay_and_positions_move_within_their_bound),
        cmocka_unit_test(a_ray_from_a_concave_edge_stays_inside),
        cmocka_unit_test(a_wall_four_numbers_away_is_seen),
        cmocka_unit_test(a_wall_a_millionth_behind_is_seen),
        cmocka_unit_test(a_sliver_in_a_flat_wall_keeps_its_hits_near),
        cmocka_unit_test(sensors_in_corners_are_inside),
        cmocka_unit_test(a_dropped_triangle_marks_only_its_own_row),
    };
    return run_test_array(tests);
}
