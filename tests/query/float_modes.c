/* The caller's floating-point mode changes no answer, traps nothing, and is left as it was. */
#define _GNU_SOURCE /* NOLINT: the C library's own switch for feenableexcept */
#include "paths.h"

#include <fenv.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#include <xmmintrin.h>

enum { FLUSH_TO_ZERO = 0x8000, DENORMALS_ARE_ZERO = 0x40, DENORMAL_MASK = 0x100, FLAGS = 0x3f };

static unsigned read_controls(void) {
    return _mm_getcsr() & ~(unsigned)FLAGS;
}

static void toggle_controls(unsigned bits) {
    _mm_setcsr((_mm_getcsr() ^ bits) & ~(unsigned)FLAGS);
}
#else
enum { FLUSH_TO_ZERO = 1 << 24, DENORMALS_ARE_ZERO = 0, DENORMAL_MASK = 0 };

static unsigned read_controls(void) {
    uint64_t controls;
    __asm__ volatile("mrs %0, fpcr" : "=r"(controls));
    return (unsigned)controls;
}

static void toggle_controls(unsigned bits) {
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)(read_controls() ^ bits)));
}
#endif

typedef struct mode {
    int rounding, traps;
    unsigned toggled;
} mode;

/* All that the library says about one ray. It has no padding, so it compares as bytes. */
typedef struct outcome {
    snell_surface surface;
    snell_hit alone;
    snell_ray spawned;
    float on_triangle[3], on_sphere[2], on_box[2];
    uint32_t occluded;
} outcome;

static void query_one(const trial *test, const snell_scene *scene, size_t index, outcome *out) {
    const snell_ray *ray = &test->rays[index];
    const soup *shapes = &test->shapes;
    snell_trace(scene, ray, &out->alone, 1, NULL);
    snell_find_surfaces(scene, ray, &out->alone, &out->surface, 1, NULL);
    if (out->alone.primitive != SNELL_NONE) {
        out->spawned = snell_spawn_ray(&out->surface, ray->direction);
    }
    const triangle *shape = &shapes->triangles[index % shapes->triangle_count];
    snell_intersect_triangle(ray, shape->corners[0], shape->corners[1], shape->corners[2],
                             &out->on_triangle[0], &out->on_triangle[1], &out->on_triangle[2]);
    snell_intersect_sphere(ray, &shapes->spheres[index % shapes->sphere_count], out->on_sphere);
    snell_intersect_box(ray, &shapes->boxes[index % shapes->box_count], out->on_box);
}

typedef struct record {
    snell_scene_info info;
    snell_hit *hits;
    outcome *outcomes;
} record;

/* Does no arithmetic of its own while the mode is set. */
static record run_in_mode(const trial *test, const snell_build_options *options, mode chosen) {
    record all = {.hits = must_allocate(test->count, sizeof *all.hits),
                  .outcomes = must_allocate(test->count, sizeof *all.outcomes)};
    bool *occluded = must_allocate(test->count, sizeof *occluded);
    const snell_query query = {.threads = 3};
    fesetround(chosen.rounding);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(chosen.traps);
    toggle_controls(chosen.toggled);
    unsigned controls = read_controls();

    snell_scene *scene = NULL;
    snell_status status = build_soup(&test->shapes, options, &scene);
    all.info = snell_describe(scene);
    snell_trace(scene, test->rays, all.hits, test->count, &query);
    snell_occluded(scene, test->rays, occluded, test->count, &query);
    for (size_t i = 0; i < test->count; i++) {
        query_one(test, scene, i, &all.outcomes[i]);
        all.outcomes[i].occluded = occluded[i];
    }
    snell_scene_destroy(scene);
    snell_status refusal = build_soup(
        &(soup){.spheres = &(snell_sphere){{0, 0, 0}, 3e18F}, .sphere_count = 1}, options, &scene);

    unsigned controls_after = read_controls();
    fesetenv(FE_DFL_ENV);
    assert_int_equal(controls_after, controls);
    assert_int_equal(status, SNELL_OK);
    assert_int_equal(refusal, SNELL_OVER_LIMIT);
    free(occluded);
    return all;
}

static void check_mode(mode chosen) {
    static const soup_place PLACES[] = {PLACE_RESCALED, PLACE_DENORMAL, PLACE_AT_LIMIT,
                                        PLACE_PER_SHAPE};
    snell_build_options builds[MAX_BUILDS];
    size_t build_count = list_builds(true, builds);
    for (size_t i = 0; i < build_count; i++) {
        soup_place place = PLACES[(i + i / COUNT(PLACES)) % COUNT(PLACES)];
        trial test = start_hard_trial(i, FORM_MIXED, place, 40, (size_t)4 * RUN_LENGTH);
        test.shapes.triangles[1].corners[1][1] = __builtin_nansf("");
        test.rays[1].direction[1] = __builtin_nansf("");
        record plain = run_in_mode(&test, &builds[i], (mode){.rounding = FE_TONEAREST});
        record other = run_in_mode(&test, &builds[i], chosen);
        memcpy(test.expected, plain.hits, test.count * sizeof *plain.hits);
        check_answers(&test, other.hits, NULL, "another floating-point mode");
        assert_memory_equal(other.outcomes, plain.outcomes, test.count * sizeof(outcome));
        assert_memory_equal(&other.info, &plain.info, sizeof plain.info);
        free(plain.hits);
        free(plain.outcomes);
        free(other.hits);
        free(other.outcomes);
        end_trial(&test);
    }
}

static void directed_rounding(void **state) {
    (void)state;
    check_mode((mode){.rounding = FE_UPWARD});
    check_mode((mode){.rounding = FE_DOWNWARD});
    check_mode((mode){.rounding = FE_TOWARDZERO});
}

static void denormals_flushed(void **state) {
    (void)state;
    check_mode((mode){FE_TONEAREST, 0, FLUSH_TO_ZERO});
    check_mode((mode){FE_TONEAREST, 0, FLUSH_TO_ZERO | DENORMALS_ARE_ZERO});
}

static void every_exception_unmasked(void **state) {
    (void)state;
    check_mode((mode){FE_TONEAREST, FE_ALL_EXCEPT, DENORMAL_MASK});
}

/* Enough work for threads, which inherit the mode of the one that starts them. */
static void threads_under_another_mode(void **state) {
    (void)state;
    trial test = start_large_trial(0, PLACE_RESCALED, 60000, 40000);
    snell_scene *scene = must_build(&test.shapes, NULL);
    assert_done(snell_trace(scene, test.rays, test.expected, test.count, NULL));
    snell_scene_destroy(scene);
    snell_hit *hits = must_allocate(test.count, sizeof *hits);
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    build_soup(&test.shapes, &(snell_build_options){.threads = 3}, &scene);
    snell_trace(scene, test.rays, hits, test.count, &(snell_query){.threads = 3});
    fesetenv(FE_DFL_ENV);
    check_answers(&test, hits, NULL, "threads that round upward");
    free(hits);
    snell_scene_destroy(scene);
    end_trial(&test);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(directed_rounding),
        cmocka_unit_test(denormals_flushed),
        cmocka_unit_test(every_exception_unmasked),
        cmocka_unit_test(threads_under_another_mode),
    };
    return run_test_array(tests);
}
