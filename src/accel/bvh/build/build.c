/* The choice of a builder for the scene's instruction set. */
#include "accel/bvh/build/build.h"

#include "accel/bvh/kernels.h"

bool snl_build_bvh(snell_scene *scene, const snl_source *source, snell_quality quality,
                   const snl_workers *workers) {
    scene->kernels = bvh_kernels(scene->isa);
#if defined(__x86_64__)
    if (scene->isa == SNELL_ISA_AVX2 || scene->isa == SNELL_ISA_AVX512) {
        return snl_build_tree_avx2(scene, source, quality, workers);
    }
#endif
    return snl_build_tree_baseline(scene, source, quality, workers);
}
