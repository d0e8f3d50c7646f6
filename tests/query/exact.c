/* Every path equals the oracle, bit for bit, on hard rays in hard scenes at every scale. */
#include "paths.h"

#include <float.h>

static coverage seen;
static uint64_t packet_rays, other_rays;

static void check_form(soup_form form) {
    for (uint64_t seed = 0; seed < seed_count(); seed++) {
        for (soup_place place = 0; place < PLACE_COUNT; place++) {
            size_t size = 12 + (seed * 37 + form * 53 + place * 29) % 80;
            /* Where scales are mixed, most pairs need exact arithmetic, which is slow. */
            size = place >= PLACE_STRETCHED ? 9 + size / 4 : size;
            trial test = start_hard_trial(seed, form, place, size, 6 * RUN_LENGTH + seed % 19);
            expect_oracle(&test, &seen);
            snl_counters counters = check_every_path(&test, true);
            packet_rays += counters.packet_rays;
            other_rays += counters.stream_rays + counters.single_rays;
            end_trial(&test);
        }
    }
}

#define TEST_FORM(name, form)                                                                      \
    static void name(void **state) {                                                               \
        (void)state;                                                                               \
        check_form(form);                                                                          \
    }

TEST_FORM(scattered_triangles, FORM_SCATTER)
TEST_FORM(lattices, FORM_LATTICE)
TEST_FORM(voxels, FORM_VOXELS)
TEST_FORM(coincident_faces, FORM_COINCIDENT)
TEST_FORM(slivers, FORM_SLIVERS)
TEST_FORM(closed_surfaces, FORM_GLOBE)
TEST_FORM(terraces, FORM_TERRACE)
TEST_FORM(spheres, FORM_SPHERES)
TEST_FORM(mixed_shapes, FORM_MIXED)

/* Guards the generators: it fails if the rays above stop being hard, or packets stop running. */
static void those_rays_were_hard(void **state) {
    (void)state;
    print_message("%zu rays: %zu hits, %zu on an edge, %zu half-way, %zu tied, %zu in a plane, "
                  "%zu at an end, %zu behind, %zu denormal; %.0f%% in packets when asked\n",
                  seen.rays, seen.hits, seen.on_edge, seen.half_way, seen.tied, seen.in_a_plane,
                  seen.at_interval_end, seen.behind, seen.denormal,
                  100.0 * (double)packet_rays / (double)(packet_rays + other_rays));
    assert_in_range(seen.hits, seen.rays / 4, seen.rays - seen.rays / 4);
    assert_true(seen.on_edge > seen.rays / 50);
    assert_true(seen.tied > seen.rays / 50);
    assert_true(seen.in_a_plane > seen.rays / 50);
    assert_true(seen.at_interval_end > seen.rays / 50);
    assert_true(seen.behind > seen.rays / 200);
    assert_true(seen.denormal > seen.rays / 1000);
    assert_true(seen.half_way > 0);
    assert_true(packet_rays > other_rays / 8);
}

/* The plane x + y + z = 2^exponent (1 + step 2^-23), met along z from an origin whose x is half a
 * float's spacing at t, and whose y tips the balance by far less than a double can hold. */
static void check_half_way(int exponent, int step) {
    double level = ldexp(1 + step * 0x1p-23, exponent);
    soup shapes = {0};
    add_triangle(&shapes, (vec3){level, 0, 0}, (vec3){0, level, 0}, (vec3){0, 0, level});
    add_triangle(&shapes, (vec3){-level, level, level}, (vec3){level, -level, level},
                 (vec3){level, level, -level});
    add_triangle(&shapes, (vec3){0, -level, 2 * level}, (vec3){-level, 2 * level, 0},
                 (vec3){2 * level, 0, -level});
    trial test = start_trial("half-way", shapes, RUN_LENGTH);
    rng random = {(uint64_t)step};
    for (size_t i = 0; i < test.count; i++) {
        double half_spacings = 2 * random_integer(&random, -3, 2) + 1;
        double tip = random_integer(&random, -1, 1);
        tip *= random_power_of_two(&random, exponent - 100, exponent - 45);
        test.rays[i] =
            make_ray((vec3){ldexp(half_spacings, exponent - 24), tip, 0}, (vec3){0, 0, 1});
    }
    coverage here = {0};
    expect_oracle(&test, &here);
    assert_true(here.half_way > test.count / 16);
    check_every_path(&test, true);
    end_trial(&test);
}

static void t_half_way_between_floats(void **state) {
    (void)state;
    static const int EXPONENTS[] = {-120, -60, -8, 0, 9, 57};
    static const int STEPS[] = {0, 1, 2, 0x555555, 0x7fffff};
    for (size_t i = 0; i < COUNT(EXPONENTS) * COUNT(STEPS); i++) {
        check_half_way(EXPONENTS[i / COUNT(STEPS)], STEPS[i % COUNT(STEPS)]);
    }
}

/* The same on tilted triangles of a lattice, at their corners and edges too. */
static void t_half_way_on_a_lattice(void **state) {
    (void)state;
    coverage here = {0};
    for (uint64_t seed = 0; seed < 4 * seed_count(); seed++) {
        trial test = start_hard_trial(seed, FORM_LATTICE, PLACE_AS_MADE, 10, 2048);
        rng random = {seed};
        for (size_t i = 0; i < test.count; i++) {
            vec3 target = pick_point(&random, &test.shapes.triangles[i / RUN_LENGTH]);
            vec3 origin = vec3_scale(random_lattice_point(&random, 12), 0x1p-24);
            origin.z = random_one_in(&random, 2) ? 0 : origin.z * 0x1p-50;
            test.rays[i] = make_ray(origin, target);
        }
        expect_oracle(&test, &here);
        check_every_path(&test, true);
        end_trial(&test);
    }
    assert_true(here.half_way > here.rays / 200);
}

/* Walls at z = +-level, met from z near zero with the given speed along z. */
static coverage check_extreme_t(double level, double offset, double speed) {
    soup shapes = {0};
    for (int side = -1; side <= 1; side += 2) {
        add_parallelogram(&shapes, (vec3){-1, -1, side * level}, (vec3){2, 0, 0}, (vec3){0, 2, 0});
    }
    trial test = start_trial("extreme t", shapes, RUN_LENGTH);
    rng random = {1};
    for (size_t i = 0; i < test.count; i++) {
        double start = offset * random_integer(&random, -8, 8);
        test.rays[i] = make_ray((vec3){0.5, 0.25 * (double)(i % 3), start}, (vec3){0, 0, speed});
        test.rays[i].tmin = i < test.count / 2 ? 0 : -INFINITY;
    }
    coverage here = {0};
    expect_oracle(&test, &here);
    check_every_path(&test, true);
    end_trial(&test);
    return here;
}

static void t_at_the_ends_of_the_floats(void **state) {
    (void)state;
    coverage overflowing = check_extreme_t(ldexp(FLT_MAX, -100), 0x1p2, 0x1p-100);
    assert_in_range(overflowing.hits, 1, overflowing.rays - 1);
    coverage underflowing = check_extreme_t(0x1p-110, 0x1p-111, 0x1p40);
    assert_true(underflowing.denormal > 0 && underflowing.half_way > 0);
    assert_true(check_extreme_t(FLT_TRUE_MIN, FLT_TRUE_MIN, 1e18).tied > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scattered_triangles),
        cmocka_unit_test(lattices),
        cmocka_unit_test(voxels),
        cmocka_unit_test(coincident_faces),
        cmocka_unit_test(slivers),
        cmocka_unit_test(closed_surfaces),
        cmocka_unit_test(terraces),
        cmocka_unit_test(spheres),
        cmocka_unit_test(mixed_shapes),
        cmocka_unit_test(those_rays_were_hard),
        cmocka_unit_test(t_half_way_between_floats),
        cmocka_unit_test(t_half_way_on_a_lattice),
        cmocka_unit_test(t_at_the_ends_of_the_floats),
    };
    return run_test_array(tests);
}
