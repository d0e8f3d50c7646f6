/* Building, describing and destroying scenes. */
#include "accel/brute/brute.h"
#include "accel/bvh/bvh.h"
#include "base/float_mode.h"
#include "base/platform.h"
#include "query/builder.h"
#include "query/checks.h"
#include "simd/processor.h"

#include <stdlib.h>

/* Fewer take less time than starting a thread does. */
enum { PRIMITIVES_PER_WORKER = 8192 };

static snell_status check_options(const snell_build_options *options) {
    static const char *const structures[] = {"SNELL_SAH", "SNELL_MEDIAN", "SNELL_KD_TREE",
                                             "SNELL_GRID", "SNELL_BRUTE_FORCE"};
    static const char *const isas[] = {"", "portable", "AVX2", "AVX-512", "NEON"};
    if ((unsigned)options->structure > SNELL_BRUTE_FORCE) {
        return SNL_FAIL(SNELL_UNSUPPORTED, "%d is no snell_structure", (int)options->structure);
    }
    if (options->structure != SNELL_SAH && options->structure != SNELL_BRUTE_FORCE) {
        return SNL_FAIL(SNELL_UNSUPPORTED,
                        "this version lacks the structure %s; it has SNELL_SAH and "
                        "SNELL_BRUTE_FORCE",
                        structures[options->structure]);
    }
    if ((unsigned)options->quality > SNELL_FAST_TRACE) {
        return SNL_FAIL(SNELL_UNSUPPORTED, "%d is no snell_quality", (int)options->quality);
    }
    if ((unsigned)options->isa > SNELL_ISA_NEON) {
        return SNL_FAIL(SNELL_UNSUPPORTED, "%d is no snell_isa", (int)options->isa);
    }
    if (options->isa != SNELL_ISA_BEST && !snl_processor_runs(options->isa)) {
        return SNL_FAIL(SNELL_UNSUPPORTED, "this processor lacks the %s instruction set",
                        isas[options->isa]);
    }
    return CHECK_UNUSED_FIELDS(options, 0, "snell_build_options");
}

typedef struct structure_job {
    snell_scene *scene;
    const snl_source *source;
    snell_quality quality;
    bool built;
} structure_job;

static void build_structure(void *context, const snl_workers *crew) {
    structure_job *job = context;
    job->built = job->scene->structure == SNELL_BRUTE_FORCE
                     ? snl_build_brute_force(job->scene, job->source, crew)
                     : snl_build_bvh(job->scene, job->source, job->quality, crew);
}

SNL_OUT_OF_LINE bool fill_scene(snell_scene *scene, const snl_source *source,
                                const snell_build_options *options) {
    size_t id_bytes = (source->ids.geometry_count + (size_t)1) * sizeof *source->ids.first;
    *scene = (snell_scene){.ids = {source->ids.geometry_count, malloc(id_bytes)},
                           .reach = 1,
                           .bytes = sizeof *scene + id_bytes,
                           .structure = options->structure,
                           .isa = options->isa == SNELL_ISA_BEST ? snl_best_isa() : options->isa};
    if (!scene->ids.first) {
        return false;
    }
    memcpy(scene->ids.first, source->ids.first, id_bytes);
    const snl_workers workers =
        snl_choose_workers(options->threads, id_count(&source->ids) / PRIMITIVES_PER_WORKER,
                           options->run_tasks, options->pool);
    structure_job job = {scene, source, options->quality, false};
    snl_run_with_crew(&workers, build_structure, &job);
    if (job.built && scene->primitives > 0) {
        quad sizes = quad_max(quad_abs(scene->bounds.lower), quad_abs(scene->bounds.upper));
        scene->reach = quad_max_xyz(quad_max(sizes, quad_splat(1)))[0];
    }
    return job.built;
}

snell_status snell_build(const snell_builder *builder, const snell_build_options *options,
                         snell_scene **scene) {
    static const snell_build_options defaults = {0};
    options = options ? options : &defaults;
    if (!builder || !scene) {
        return check_given(NULL, builder ? "scene" : "builder");
    }
    snell_status status = check_options(options);
    if (status != SNELL_OK) {
        return status;
    }
    snell_scene *made = snl_allocate_aligned(1, sizeof *made);
    snl_float_mode mode = snl_enter_standard_floats();
    bool built = made && fill_scene(made, &builder->source, options);
    snl_leave_standard_floats(mode);
    if (!built) {
        snell_scene_destroy(made);
        return SNL_FAIL(SNELL_OUT_OF_MEMORY,
                        "there is no memory to build a scene of %lu primitives",
                        (unsigned long)id_count(&builder->source.ids));
    }
    *scene = made;
    return SNELL_OK;
}

void snell_scene_destroy(snell_scene *scene) {
    if (scene) {
        snl_free_leaves(&scene->leaves);
        snl_free_aligned(scene->nodes);
        free(scene->ids.first);
        snl_free_aligned(scene);
    }
}

SNL_OUT_OF_LINE void copy_bounds(const snell_scene *scene, snell_scene_info *info) {
    for (int axis = 0; axis < 3 && scene->primitives > 0; axis++) {
        info->lower[axis] = scene->bounds.lower[axis] + 0.0;
        info->upper[axis] = scene->bounds.upper[axis] + 0.0;
    }
}

snell_scene_info snell_describe(const snell_scene *scene) {
    snell_scene_info info = {0};
    if (scene) {
        info.primitives = scene->primitives;
        info.dropped = id_count(&scene->ids) - scene->primitives;
        info.bytes = scene->bytes;
        info.structure = scene->structure;
        info.isa = scene->isa;
        snl_float_mode mode = snl_enter_standard_floats();
        copy_bounds(scene, &info);
        snl_leave_standard_floats(mode);
    }
    return info;
}

#define TEXT(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)

const char *snell_version(void) {
    return VERSION_TEXT(SNELL_VERSION_MAJOR, SNELL_VERSION_MINOR, SNELL_VERSION_PATCH);
}
