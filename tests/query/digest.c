/* Prints a digest of the answers to seeded hard rays, one line a scene, after checking that every
 * kernel and build of one instruction set gives the same. It needs only the C library, so it runs
 * under emulators, and its output must not differ between processors or compilers.
 *
 * Usage: digest portable|avx2|avx512|neon SCENES */
#include "hard_rays.h"
#include "traversals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RAY_COUNT = 4 * RUN_LENGTH + 7, PICTURE_WIDTH = 37, EXIT_SKIPPED = 77 };

static snell_ray rays[RAY_COUNT];
static snl_counters counters;

/* FNV-1a. */
static uint64_t add_bytes(uint64_t digest, const void *bytes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        digest = (digest ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3U;
    }
    return digest;
}

typedef struct answers {
    snell_hit hits[RAY_COUNT];
    bool occluded[RAY_COUNT];
} answers;

static void answer(const snell_scene *scene, snl_traversal kernel, answers *found) {
    memset(found, 0xa5, sizeof *found);
    trace_with(scene, rays, found->hits, NULL, RAY_COUNT, kernel, &counters);
    trace_with(scene, rays, NULL, found->occluded, RAY_COUNT, kernel, &counters);
}

static bool agrees(const snell_scene *scene, snl_traversal kernel, const answers *expected) {
    static answers found;
    answer(scene, kernel, &found);
    for (size_t i = 0; i < RAY_COUNT; i++) {
        if (memcmp((void *)&found.hits[i], (const void *)&expected->hits[i], sizeof(snell_hit)) !=
                0 ||
            found.occluded[i] != expected->occluded[i]) {
            printf("ray %zu, kernel %d: t %a, primitive %d, occluded %d; brute force has %a, %d\n",
                   i, (int)kernel, found.hits[i].t, (int)found.hits[i].primitive, found.occluded[i],
                   expected->hits[i].t, (int)expected->hits[i].primitive);
            return false;
        }
    }
    return true;
}

static snell_scene *build(const soup *shapes, snell_build_options options) {
    snell_scene *scene = NULL;
    options.threads = 1;
    snell_status status = build_soup(shapes, &options, &scene);
    if (status != SNELL_OK) {
        puts(snell_last_error());
        exit(status == SNELL_UNSUPPORTED ? EXIT_SKIPPED : EXIT_FAILURE);
    }
    return scene;
}

/* Of the general queries, on one of the structures in turn. */
static uint64_t digest_further_queries(const soup *shapes, snell_isa isa, unsigned index) {
    enum { COUNT = RUN_LENGTH + 9 };
    static struct {
        snell_hit64 hits[COUNT];
        snell_nearest nearest[COUNT];
        double distances[COUNT], exposure[COUNT];
        uint32_t counts[COUNT];
    } found;
    static snell_ray64 wide[COUNT];
    static double points[COUNT][3];
    for (size_t i = 0; i < (size_t)8 * COUNT; i++) {
        ((double *)wide)[i] = ((const float *)rays)[i] * (index % 3 ? 1 : 1 + 0x1p-40);
        memcpy(points[i / 8], wide[i / 8].origin, sizeof *points);
    }
    snell_scene *scene =
        build(shapes,
              (snell_build_options){(snell_structure)(index % 2 ? 0 : index / 2 % 4), .isa = isa});
    const snell_query query = {.threads = 1, .inside = (snell_inside_rule)(index % 3)};
    const snell_exposure exposure = {*points, NULL, 8, (double[]){1, 2, 3, 0, 0, -1},
                                     .direction_count = 2};
    if (snell_trace64(scene, wide, found.hits, COUNT, &query) ||
        snell_count_crossings64(scene, wide, found.counts, COUNT, &query) ||
        snell_find_nearest(scene, *points, found.nearest, COUNT, &query) ||
        snell_signed_distance(scene, *points, found.distances, COUNT, &query) ||
        snell_find_exposure(scene, &exposure, found.exposure, NULL, &query)) {
        exit(EXIT_FAILURE);
    }
    snell_scene_destroy(scene);
    return add_bytes(0, &found, sizeof found);
}

static bool digest_scene(snell_isa isa, unsigned index) {
    rng random = {index};
    /* Half stay at ordinary scales, where the vector code decides the most. */
    unsigned place = index % 2 ? index / 2 % 2 : (index / 2 + index / 18) % PLACE_COUNT;
    soup shapes = make_hard_soup(&random, (soup_form)(index % FORM_COUNT), (soup_place)place,
                                 index % 2 ? 150 : 30);
    if (index % 8 == 7) {
        make_picture_rays(&random, &shapes, index % 16 == 7, PICTURE_WIDTH, rays, RAY_COUNT);
    } else {
        make_hard_rays(&random, &shapes, rays, RAY_COUNT);
    }
    static answers expected;
    static snell_surface surfaces[RAY_COUNT];
    snell_scene *scene =
        build(&shapes, (snell_build_options){.structure = SNELL_BRUTE_FORCE, .isa = isa});
    answer(scene, SNL_BEST_TRAVERSAL, &expected);
    bool sound =
        snell_find_surfaces(scene, rays, expected.hits, surfaces, RAY_COUNT, NULL) == SNELL_OK;
    snell_scene_destroy(scene);

    /* Every quality meets every kernel in the course of three scenes. */
    for (unsigned quality = SNELL_BALANCED; quality <= SNELL_FAST_TRACE; quality++) {
        scene = build(&shapes, (snell_build_options){.quality = quality, .isa = isa});
        sound &= agrees(scene, SNL_SINGLE_RAYS + (quality + index + index / 9) % 3, &expected);
        sound &= quality != SNELL_BALANCED || agrees(scene, SNL_BEST_TRAVERSAL, &expected);
        snell_scene_destroy(scene);
    }
    const uint64_t further = digest_further_queries(&shapes, isa, index);
    free_soup(&shapes);
    const uint64_t start = 0xcbf29ce484222325U;
    printf("scene %u: rays %016llx, answers %016llx, surfaces %016llx, further %016llx\n", index,
           (unsigned long long)add_bytes(start, rays, sizeof rays),
           (unsigned long long)add_bytes(start, &expected, sizeof expected),
           (unsigned long long)add_bytes(start, surfaces, sizeof surfaces),
           (unsigned long long)further);
    return sound;
}

int main(int count, char **words) {
    static const char *const NAMES[] = {"", "portable", "avx2", "avx512", "neon"};
    snell_isa isa = SNELL_ISA_NEON;
    while (count == 3 && isa > SNELL_ISA_BEST && strcmp(words[1], NAMES[isa]) != 0) {
        isa--;
    }
    if (count != 3 || isa == SNELL_ISA_BEST) {
        puts("Usage: digest portable|avx2|avx512|neon SCENES");
        return 2;
    }
    bool sound = true;
    for (unsigned index = 0; index < strtoul(words[2], NULL, 10); index++) {
        sound &= digest_scene(isa, index);
    }
    if (!sound || !counters.single_rays || !counters.stream_rays || !counters.packet_rays) {
        puts(sound ? "A kernel never ran." : "The kernels disagree.");
        return EXIT_FAILURE;
    }
    puts("All kernels agree.");
    return EXIT_SUCCESS;
}
