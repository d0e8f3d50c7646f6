#include "subject.h"

#include "base/platform.h"
#include "utility.h"

static snell_status add_model(snell_builder *builder, const model *geometry) {
    if (geometry->spheres) {
        snell_sphere_set set = {.spheres = geometry->spheres, .count = geometry->primitives};
        return snell_add_spheres(builder, &set, NULL);
    }
    snell_mesh mesh = {.vertices = geometry->vertices,
                       .vertex_count = geometry->vertex_count,
                       .indices = (const uint32_t *)geometry->triangles,
                       .triangle_count = geometry->primitives};
    return snell_add_mesh(builder, &mesh, NULL);
}

snell_build_options subject_options(const settings *chosen, snell_quality quality) {
    return (snell_build_options){.quality = quality,
                                 .isa = chosen->hold_to_avx2 ? SNELL_ISA_AVX2 : SNELL_ISA_BEST,
                                 .threads = 1};
}

snell_scene *subject_make(const model *geometry, snell_build_options options,
                          const snell_scene *old, double *seconds) {
    snell_builder *builder = NULL;
    snell_scene *scene = NULL;
    double start = snl_seconds();
    require_ok(snell_builder_create(&builder));
    require_ok(add_model(builder, geometry));
    require_ok(old ? snell_refit(old, builder, &options, &scene)
                   : snell_build(builder, &options, &scene));
    snell_builder_destroy(builder);
    if (seconds) {
        *seconds = snl_seconds() - start;
    }
    return scene;
}

snell_scene *subject_build(const settings *chosen, const model *geometry, snell_quality quality,
                           unsigned threads, double *seconds) {
    snell_build_options options = subject_options(chosen, quality);
    options.threads = threads;
    return subject_make(geometry, options, NULL, seconds);
}

answers allocate_answers(const ray_set *set) {
    if (set->occlusion) {
        return (answers){.occluded = allocate(set->count, sizeof(bool))};
    }
    return (answers){.hits = allocate(set->count, sizeof(snell_hit))};
}

void free_answers(answers *found) {
    release(found->hits);
    release(found->occluded);
}

double subject_trace(const snell_scene *scene, const ray_set *set, unsigned threads,
                     answers *found) {
    snell_query query = {.threads = threads};
    double start = snl_seconds();
    if (set->one_at_a_time) {
        for (size_t i = 0; i < set->count; i++) {
            snell_trace(scene, &set->rays[i], &found->hits[i], 1, NULL);
        }
    } else if (set->occlusion) {
        require_ok(snell_occluded(scene, set->rays, found->occluded, set->count, &query));
    } else {
        require_ok(snell_trace(scene, set->rays, found->hits, set->count, &query));
    }
    return snl_seconds() - start;
}

double subject_trace_with(const snell_scene *scene, const ray_set *set, snl_kernel kernel,
                          answers *found, snl_tally *tally) {
    double start = snl_seconds();
    if (set->one_at_a_time) {
        for (size_t i = 0; i < set->count; i++) {
            snl_query_with_kernel(scene, &set->rays[i], &found->hits[i], NULL, 1, kernel, tally);
        }
    } else {
        snl_query_with_kernel(scene, set->rays, found->hits, found->occluded, set->count, kernel,
                              tally);
    }
    return snl_seconds() - start;
}
