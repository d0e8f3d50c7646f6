/* Memory and threads: none for a small batch, none left behind, and a clean failure without them.
 * The linker's --wrap sends the library's calls through the functions here. */
#include "paths.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

static atomic_long requests, live_blocks, live_bytes, failing_request = -1;
static atomic_long system_calls, live_threads;
static atomic_bool threads_fail;

static bool must_fail(void) {
    return atomic_fetch_add(&requests, 1) == failing_request;
}

static void *count_block(void *memory, long sign) {
    if (memory) {
        live_blocks += sign;
        live_bytes += sign * (long)malloc_usable_size(memory);
    }
    return memory;
}

/* Declares real_NAME and starts the definition of wrapped_NAME, under the linker's names. */
#define WRAP(type, name, ...)                                                                      \
    type real_##name(__VA_ARGS__) __asm__("__real_" #name);                                        \
    type wrapped_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                     \
    type wrapped_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size) {
    return must_fail() ? NULL : count_block(real_malloc(size), 1);
}

WRAP(void *, calloc, size_t count, size_t size) {
    return must_fail() ? NULL : count_block(real_calloc(count, size), 1);
}

WRAP(void *, realloc, void *memory, size_t size) {
    return must_fail() ? NULL : count_block(real_realloc(count_block(memory, -1), size), 1);
}

WRAP(int, posix_memalign, void **memory, size_t alignment, size_t size) {
    int error = must_fail() ? ENOMEM : real_posix_memalign(memory, alignment, size);
    count_block(error ? NULL : *memory, 1);
    return error;
}

WRAP(void, free, void *memory) {
    real_free(count_block(memory, -1));
}

WRAP(int, sched_getaffinity, pid_t process, size_t size, void *cores) {
    system_calls++;
    return real_sched_getaffinity(process, size, cores);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
     void *(*start)(void *), void *argument) {
    system_calls++;
    int error = threads_fail ? EAGAIN : real_pthread_create(thread, attributes, start, argument);
    live_threads += error == 0;
    return error;
}

WRAP(int, pthread_join, pthread_t thread, void **result) {
    live_threads--;
    return real_pthread_join(thread, result);
}

static void small_batches_need_neither(void **state) {
    (void)state;
    enum { LARGEST = 4 * RUN_LENGTH };
    trial test = start_hard_trial(0, FORM_MIXED, PLACE_AS_MADE, 200, LARGEST);
    snell_scene *scene = must_build(&test.shapes, NULL);
    static bool occluded[LARGEST];
    static snell_surface surfaces[LARGEST];
    assert_true(requests > 0);
    requests = system_calls = 0;
    for (size_t count = 1; count <= LARGEST; count *= 2) {
        assert_done(snell_trace(scene, test.rays, test.expected, count, NULL));
        assert_done(snell_occluded(scene, test.rays, occluded, count, NULL));
        assert_done(snell_find_surfaces(scene, test.rays, test.expected, surfaces, count, NULL));
    }
    assert_int_equal(requests, 0);
    assert_int_equal(system_calls, 0);
    snell_scene_destroy(scene);
    end_trial(&test);
}

/* A build may also do without the memory, so long as it then answers rightly. */
static void fail_each_request(const trial *test, snell_build_options options) {
    long blocks = live_blocks;
    size_t failures = 0;
    for (long failing = 0;; failing++) {
        snell_scene *scene = NULL;
        requests = 0;
        failing_request = failing;
        snell_status status = build_soup(&test->shapes, &options, &scene);
        failing_request = -1;
        bool reached = requests > failing;
        if (status == SNELL_OK) {
            check_queries(test, scene, NULL);
            snell_scene_destroy(scene);
        } else {
            assert_int_equal(status, SNELL_OUT_OF_MEMORY);
            assert_contains(snell_last_error(), "memory");
            assert_true(reached);
            assert_null(scene);
            failures++;
        }
        assert_int_equal(live_blocks, blocks);
        assert_int_equal(live_threads, 0);
        if (!reached) {
            break;
        }
    }
    assert_true(failures >= 3);
}

static void every_allocation_fails_in_turn(void **state) {
    (void)state;
    trial test = start_hard_trial(0, FORM_MIXED, PLACE_AS_MADE, 1000, 64);
    expect_brute_force(&test);
    fail_each_request(&test, (snell_build_options){.structure = SNELL_BRUTE_FORCE});
    for (snell_quality quality = SNELL_BALANCED; quality <= SNELL_FAST_TRACE; quality++) {
        fail_each_request(&test, (snell_build_options){.quality = quality});
    }
    end_trial(&test);
    test = start_hard_trial(0, FORM_MIXED, PLACE_AS_MADE, 100, 64);
    expect_brute_force(&test);
    for (snell_structure structure = SNELL_SAH; structure <= SNELL_GRID; structure++) {
        fail_each_request(&test, (snell_build_options){structure, .branches = structure ? 0 : 2});
    }
    end_trial(&test);
}

static void allocations_fail_on_other_threads(void **state) {
    (void)state;
    trial test = start_large_trial(0, PLACE_AS_MADE, 20000, 64);
    expect_brute_force(&test);
    for (snell_quality quality = SNELL_BALANCED; quality <= SNELL_FAST_TRACE; quality++) {
        system_calls = 0;
        fail_each_request(&test, (snell_build_options){.quality = quality, .threads = 2});
        assert_true(system_calls > 0);
    }
    end_trial(&test);
}

static void work_goes_on_without_threads(void **state) {
    (void)state;
    trial test = start_large_trial(0, PLACE_AS_MADE, 50000, 50000);
    system_calls = 0;
    snell_scene *scene = must_build(&test.shapes, &(snell_build_options){.threads = 1});
    snell_trace(scene, test.rays, test.expected, test.count, &(snell_query){.threads = 1});
    snell_scene_destroy(scene);
    assert_int_equal(system_calls, 0);
    for (int fail = 0; fail <= 1; fail++) {
        threads_fail = fail;
        scene = must_build(&test.shapes, &(snell_build_options){.threads = 4});
        assert_true(system_calls > 0);
        system_calls = 0;
        check_queries(&test, scene, &(snell_query){.threads = 4});
        assert_true(system_calls > 0);
        assert_int_equal(live_threads, 0);
        snell_scene_destroy(scene);
    }
    threads_fail = false;
    end_trial(&test);
}

static void scenes_own_up_to_their_bytes(void **state) {
    (void)state;
    rng random = {1};
    soup shapes = make_hard_soup(&random, FORM_GLOBE, PLACE_AS_MADE, 30000);
    add_sphere(&shapes, (vec3){0, 0, 0}, 1);
    for (snell_quality quality = SNELL_BALANCED; quality <= SNELL_FAST_TRACE; quality++) {
        long before = live_bytes;
        snell_scene *scene = must_build(&shapes, &(snell_build_options){.quality = quality});
        double held = (double)(live_bytes - before);
        assert_near((double)snell_describe(scene).bytes, held, 0.01 * held);
        snell_scene_destroy(scene);
    }
    free_soup(&shapes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_batches_need_neither),
        cmocka_unit_test(every_allocation_fails_in_turn),
        cmocka_unit_test(allocations_fail_on_other_threads),
        cmocka_unit_test(work_goes_on_without_threads),
        cmocka_unit_test(scenes_own_up_to_their_bytes),
    };
    return run_test_array(tests);
}
