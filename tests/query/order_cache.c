/* Rays that are sent one to a call, whose traversal remembers the last ones' order of children. */
#include "bvh/traverse/single/order_cache.h"
#include "paths.h"

#include <stdlib.h>

enum { CACHES = COUNT(snl_order_caches), WIDTH = 96, RAYS = WIDTH * WIDTH };

static size_t count_owned_caches(void) {
    size_t owned = 0;
    for (size_t i = 0; i < CACHES; i++) {
        owned += snl_order_caches[i].owner != 0;
    }
    return owned;
}

static void free_all_caches(void) {
    for (size_t i = 0; i < CACHES; i++) {
        snl_order_caches[i].owner = 0;
    }
}

/* Makes every remembered order the worst one. Returns how many had several children. */
static size_t reverse_orders(void) {
    size_t reversed = 0;
    for (snl_order_cache *cache = snl_order_caches; cache < snl_order_caches + CACHES; cache++) {
        for (size_t i = 0; cache->owner && i < COUNT(cache->orders); i++) {
            const child_order old = cache->orders[i];
            const unsigned count = count_bits(old >> ENTERED_SHIFT);
            child_order order = old >> ENTERED_SHIFT << ENTERED_SHIFT;
            for (unsigned rank = 0; rank < count; rank++) {
                order |= (old >> 3 * rank & 7) << 3 * (count - 1 - rank);
            }
            cache->orders[i] = order;
            reversed += count > 1;
        }
    }
    return reversed;
}

static trial start_picture(uint64_t seed, soup_form form) {
    rng random = {seed};
    trial test = start_trial("a picture", make_hard_soup(&random, form, PLACE_AS_MADE, 600), RAYS);
    make_picture_rays(&random, &test.shapes, seed % 2, WIDTH, test.rays, RAYS);
    return test;
}

static void no_order_changes_an_answer(void **state) {
    (void)state;
    static const soup_form FORMS[] = {FORM_VOXELS, FORM_COINCIDENT, FORM_MIXED, FORM_GLOBE};
    snell_hit *hits = must_allocate(RAYS, sizeof *hits);
    bool *occluded = must_allocate(RAYS, sizeof *occluded);
    size_t reversed = 0;
    /* Each scene starts with the entries that the one before left. */
    for (size_t i = 0; i < COUNT(FORMS) * seed_count(); i++) {
        trial test = start_picture(i, FORMS[i % COUNT(FORMS)]);
        expect_brute_force(&test);
        snell_scene *scene = must_build(&test.shapes, NULL);
        for (size_t ray = 0; ray < RAYS; ray++) {
            assert_done(snell_trace(scene, test.rays + ray, hits + ray, 1, NULL));
            assert_done(snell_occluded(scene, test.rays + ray, occluded + ray, 1, NULL));
            reversed += ray % 16 == 0 ? reverse_orders() : 0;
        }
        check_answers(&test, hits, occluded, "one ray a call");
        snell_scene_destroy(scene);
        end_trial(&test);
    }
    assert_true(reversed > RAYS);
    free(hits);
    free(occluded);
}

/* The share of the rays that leave their caller with a cache. */
static double share_with_cache(const snell_scene *scene, const snell_ray *rays) {
    free_all_caches();
    size_t cached = 0;
    for (size_t ray = 0; ray < (size_t)4 * RAYS; ray++) {
        snell_hit hit;
        assert_done(snell_trace(scene, rays + ray % RAYS, &hit, 1, NULL));
        cached += count_owned_caches();
    }
    return (double)cached / (4 * RAYS);
}

static void only_coherent_rays_keep_a_cache(void **state) {
    (void)state;
    trial test = start_picture(0, FORM_GLOBE);
    snell_scene *scene = must_build(&test.shapes, NULL);
    assert_true(share_with_cache(scene, test.rays) > 0.8);
    rng random = {1};
    for (size_t ray = 0; ray < RAYS; ray++) {
        const triangle *target =
            &test.shapes.triangles[random_below(&random, test.shapes.triangle_count)];
        test.rays[ray] = make_ray((vec3){0, 0, 0}, pick_point(&random, target));
    }
    assert_true(share_with_cache(scene, test.rays) < 0.2);
    snell_scene_destroy(scene);
    end_trial(&test);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_order_changes_an_answer),
        cmocka_unit_test(only_coherent_rays_keep_a_cache),
    };
    return run_test_array(tests);
}
