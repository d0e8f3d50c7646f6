/* What each file in this folder compiles from find.h, for scenes of floats without instances. */
#ifndef SNELL_QUERY_SURFACES_FINDERS_H
#define SNELL_QUERY_SURFACES_FINDERS_H

#include "accel/scene.h"
#include "simd/processor.h"

enum { SNL_SURFACE_BLOCK = 256 };

/* Both take 1 to SNL_SURFACE_BLOCK hits. */
typedef struct snl_surface_finder {
    /* The place of the first that is neither a miss nor the scene's own, or else `count`. */
    size_t (*find_stranger)(const snell_scene *scene, const snell_hit *hits, size_t count);
    /* There must be no such hit. */
    void (*find_surfaces)(const snell_scene *scene, const snell_ray *rays, const snell_hit *hits,
                          snell_surface *surfaces, size_t count);
} snl_surface_finder;

extern const snl_surface_finder snl_surface_finder_portable, snl_surface_finder_avx2,
    snl_surface_finder_avx512, snl_surface_finder_neon;

#define SNL_FINDER_OF(isa) (&snl_surface_finder_##isa)

static inline const snl_surface_finder *surface_finder(snell_isa isa) {
    return SNL_BY_ISA(isa, SNL_FINDER_OF);
}

#endif
