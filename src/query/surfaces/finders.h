/* What each file in this folder compiles from find.h, which is for scenes of floats without
 * instances, and from shaded.h. */
#ifndef SNELL_QUERY_SURFACES_FINDERS_H
#define SNELL_QUERY_SURFACES_FINDERS_H

#include "query/shade.h"
#include "simd/processor.h"

enum { SNL_SURFACE_BLOCK = 256 };

/* The first two take 1 to SNL_SURFACE_BLOCK hits. */
typedef struct snl_surface_finder {
    /* The place of the first that is neither a miss nor the scene's own, or else `count`. */
    size_t (*find_stranger)(const snell_scene *scene, const snell_hit *hits, size_t count);
    /* There must be no such hit. */
    void (*find_surfaces)(const snell_scene *scene, const snell_ray *rays, const snell_hit *hits,
                          snell_surface *surfaces, size_t count);
    /* A bit for each direction. */
    uint64_t (*find_shaded)(const snl_shade *shade, const snl_window *window);
} snl_surface_finder;

extern const snl_surface_finder snl_surface_finder_portable, snl_surface_finder_avx2,
    snl_surface_finder_avx512, snl_surface_finder_neon;

#define SNL_FINDER_OF(isa) (&snl_surface_finder_##isa)

static inline const snl_surface_finder *surface_finder(snell_isa isa) {
    return SNL_BY_ISA(isa, SNL_FINDER_OF);
}

#endif
